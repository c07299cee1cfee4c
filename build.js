import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { tsImport } from 'tsx/esm/api';

// Every command needs these, and loading their hundreds of files one by one would be most of a short one's time.
const BUNDLED = [
  'zod',
  'es-toolkit',
  'luxon',
  'yaml',
  'pino',
  'kafkajs',
  'pretty-ms',
  'pretty-bytes',
  'parse-duration',
  'fastest-levenshtein',
  'bytes-iec',
];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const { HELP_PAGES } = await tsImport('./src/cli/help-pages.ts', import.meta.url);
const helpPages = `export const HELP_PAGES = ${JSON.stringify(HELP_PAGES)};`;

rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['src/main.ts', 'src/planning-thread.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  // Less to parse, with the names that a stack trace needs.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  platform: 'node',
  target: 'node20',
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  // CommonJS packages require Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  metafile: true,
  plugins: [
    { name: 'help', setup: (build) => build.onLoad({ filter: /help-pages\.ts$/ }, () => ({ contents: helpPages })) },
  ],
});

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const licences = [...new Set(folders)].map((folder) => {
  const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
  return `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
});
writeFileSync('dist/LICENSES.txt', licences.join('\n\n'));
