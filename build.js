import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import Module from 'node:module';
import { arch, platform, version } from 'node:process';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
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
  'string-natural-compare',
];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const { HELP_PAGES } = await tsImport('./src/cli/help-pages.ts', import.meta.url);

/** Puts other text in place of the files whose paths match. */
const replace = (filter, contents) => ({ name: 'replace', setup: (on) => on.onLoad({ filter }, () => ({ contents })) });

const bundle = (entryPoints, ...plugins) =>
  build({
    entryPoints,
    outdir: 'dist',
    bundle: true,
    // Node starts sooner with CommonJS, and Node 20 takes compiled code for nothing else.
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.filename': '__filename' },
    // Less to parse, with the names that a stack trace needs.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    platform: 'node',
    target: 'node20',
    external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
    metafile: true,
    plugins,
  });

// Compiled code suits only the Node that made it. Any other compiles the source as usual.
const builtWith = [version, platform, arch].join();
const LOAD_PROGRAM = `
  const { readFileSync } = require('node:fs');
  const filename = require('node:path').join(__dirname, 'program.js');
  const suits = [process.version, process.platform, process.arch].join() === '${builtWith}';
  const cachedData = suits ? readFileSync(filename + '.v8') : undefined;
  const source = require('node:module').wrap(readFileSync(filename, 'utf8'));
  const script = new (require('node:vm').Script)(source, { filename, cachedData });
  const program = { exports: {} };
  script.runInThisContext()(program.exports, require, program, filename, __dirname);
  export const { runProgram } = program.exports;`;

rmSync('dist', { recursive: true, force: true });
const [{ metafile }] = await Promise.all([
  bundle(
    ['src/program.ts', 'src/planning-thread.ts'],
    // Steward declares its own requests, and uses those of kafkajs only to log in.
    replace(/kafkajs.src.protocol.requests.([^s]|sy)\w+.index\.js$/, ''),
  ),
  bundle(
    ['src/main.ts'],
    replace(/src.cli.help-pages\.ts$/, `export const HELP_PAGES = ${JSON.stringify(HELP_PAGES)};`),
    replace(/src.program\.ts$/, LOAD_PROGRAM),
  ),
]);
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');

// V8 would compile each function at its first call, which is a third of a short command's time.
setFlagsFromString('--no-lazy');
const compiled = new Script(Module.wrap(readFileSync('dist/program.js', 'utf8')), { filename: 'dist/program.js' });
setFlagsFromString('--lazy');
writeFileSync('dist/program.js.v8', compiled.createCachedData());

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const licences = [...new Set(folders)].map((folder) => {
  const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
  return `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
});
writeFileSync('dist/LICENSES.txt', licences.join('\n\n'));
