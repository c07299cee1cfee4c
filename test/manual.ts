import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { COMMANDS } from '../src/operations/registry.ts';

export const read = (path) => readFileSync(path, 'utf8');
const pagesIn = (folder) => readdirSync(folder).flatMap((name) => (name.endsWith('.md') ? join(folder, name) : []));
export const PAGES = [...pagesIn('.'), ...pagesIn('docs')];

const FENCED = /^```(\w*)\n([^]*?)^```$/gm;
export const proseOf = (page) => read(page).replace(FENCED, '');
export const blocks = (...languages) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(FENCED)].flatMap(([, language, text]) => (languages.includes(language) ? text : [])),
  );
const SPANS = PAGES.flatMap((page) =>
  [...proseOf(page).matchAll(/`([^`]+)`/g)].map(([, text]) => text.replaceAll('\n', ' ')),
);
const LINES = blocks('sh', '').flatMap((text) => text.replace(/ +#.*/g, '').split(/\n| && /));

/** The snippets that start so. One with a placeholder is a command's form, not an example. */
export function examples(start) {
  const found = [...SPANS, ...LINES].filter((text) => start.test(text) && !/<\w|\[|=\w+…|=N\b/.test(text));
  if (found.length === 0) throw new Error(`The manual has no example like ${start}.`);
  return [...new Set(found)];
}

export const TERMINAL = /^(docker compose run --rm )?steward /;

export const EXAMPLES = {
  slack: examples(/^\/kafka /),
  terminal: examples(TERMINAL),
  either: examples(new RegExp(`^(${COMMANDS.map(({ name }) => name).join('|')}) (?!--)`)),
};
