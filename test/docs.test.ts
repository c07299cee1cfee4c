import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { ClusterEntry } from '../src/config/schema.ts';
import { BLOCKERS } from '../src/domain/findings.ts';
import { OPTIONS } from '../src/operations/options.ts';
import { COMMANDS } from '../src/operations/registry.ts';

const read = (path) => readFileSync(path, 'utf8');
const missingFrom = (path, texts) => texts.filter((text) => !read(path).includes(text));

it('the manual has every command, option and key', () => {
  const names = [...COMMANDS.map(({ name }) => `\`${name}`), ...Object.keys(OPTIONS).map((key) => `\`${key}=\``)];
  expect(missingFrom('docs/commands.md', names)).toEqual([]);
  expect(
    missingFrom(
      'docs/roles.md',
      missingFrom(
        'docs/configuration.md',
        Object.keys(ClusterEntry.shape).map((key) => `| \`${key}\` |`),
      ),
    ),
  ).toEqual([]);
});

it('the manual has every blocker, and is right about which can be waived', () => {
  const rows = [...read('docs/commands.md').matchAll(/^\| `([a-z-]+)` \|[^|]+\| (yes )?\|$/gm)];
  expect(Object.fromEntries(rows.map(([, code, yes]) => [code, Boolean(yes)]))).toEqual(
    Object.fromEntries(Object.entries(BLOCKERS).map(([code, { waivable = false }]) => [code, waivable])),
  );
});

it("the manual's links lead somewhere", () => {
  const pages = [
    'README.md',
    ...readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const targets = pages.flatMap((page) =>
    [...read(page).matchAll(/]\(([^)#:]+)[^):]*\)/g)].map(([, path]) => join(dirname(page), path)),
  );
  expect(targets.length).toBeGreaterThan(5);
  expect(targets.filter((path) => !existsSync(path))).toEqual([]);
});
