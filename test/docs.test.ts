import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { COMMANDS_PAGE, withTables } from '../sandbox/commands-page.ts';
import { readArguments } from '../src/cli/flags.ts';
import { checkServable, loadConfig } from '../src/config/config.ts';
import { readConfigFile } from '../src/config/file.ts';
import { ClusterEntry, ConfigFile } from '../src/config/schema.ts';
import { parseClusterFile } from '../src/domain/cluster-file.ts';
import { BLOCKERS } from '../src/domain/findings.ts';
import { parse } from '../src/operations/grammar/grammar.ts';
import { COMMANDS } from '../src/operations/registry.ts';
import { blocks, EXAMPLES, examples, PAGES, proseOf, read, TERMINAL } from './manual.ts';

describe('the reference', () => {
  it('has current tables of commands, options and flags: npm run generate writes them', () => {
    expect(read(COMMANDS_PAGE)).toBe(withTables(read(COMMANDS_PAGE)));
  });

  it('has every key of steward.yaml', () => {
    const text = read('docs/configuration.md') + read('docs/roles.md');
    const keys = Object.keys({ ...ConfigFile.shape, ...ClusterEntry.shape });
    expect(keys.filter((key) => !new RegExp(`^\\| \`${key}[\`.]`, 'm').test(text))).toEqual([]);
  });

  it('has every blocker, and is right about which can be waived', () => {
    const rows = [...read(COMMANDS_PAGE).matchAll(/^\| `([a-z-]+)` \|[^|]+\| (yes )?\|$/gm)];
    expect(Object.fromEntries(rows.map(([, code, yes]) => [code, Boolean(yes)]))).toEqual(
      Object.fromEntries(Object.entries(BLOCKERS).map(([code, { waivable = false }]) => [code, waivable])),
    );
  });
});

describe('an example', () => {
  const dir = mkdtempSync(join(tmpdir(), 'steward-docs-'));
  afterAll(() => rmSync(dir, { recursive: true }));

  it.each(EXAMPLES.slack)('for Slack is understood: %s', (text) => {
    expect(parse(text.replace('/kafka ', ''), COMMANDS).command.terminalOnly).toBeUndefined();
  });

  it.each(EXAMPLES.terminal)('for a terminal is understood: %s', (text) => {
    const typed = text.replace(TERMINAL, '').replace(/ > \S+$/, '');
    expect(typed.replace(/'[^']*'/g, ''), 'a shell would expand this').not.toMatch(/[*?]/);
    const { words } = readArguments(typed.match(/('[^']*'|\S)+/g).map((word) => word.replaceAll("'", '')));
    if (words !== 'serve') expect(() => parse(words, COMMANDS)).not.toThrow();
  });

  it.each(EXAMPLES.either)('for either is understood: %s', (text) => expect(() => parse(text, COMMANDS)).not.toThrow());

  it('of a time that must have passed is in the past', () => {
    const dates = examples(/\b(since|before)=\d{4}-/).map((text) => /(?:since|before)=(\S+)/.exec(text)[1]);
    expect(dates.filter((date) => !(Date.parse(date) < Date.now()))).toEqual([]);
  });

  it.each(blocks('yaml'))('of steward.yaml is accepted: %#', (text) => {
    const inCluster = /^\w+/.exec(text)[0] in ClusterEntry.shape;
    const file = join(dir, 'steward.yaml');
    writeFileSync(file, inCluster ? `clusters:\n  a:\n${`brokers: a:1\n${text}`.replace(/^/gm, '    ')}` : text);
    const env = Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, 'set']));
    expect(() => readConfigFile(file, env)).not.toThrow();
  });

  it('of the variables is enough to serve', () => {
    const words = examples(/^export /).flatMap((text) => text.split(' ').slice(1));
    const env = Object.fromEntries(words.map((word) => word.split('=')));
    const config = join(dir, 'empty.yaml');
    writeFileSync(config, '');
    expect(() => checkServable(loadConfig({ config }, env))).not.toThrow();
  });

  it('of JSON is JSON, and one of a cluster file is accepted', () => {
    const [file] = blocks('json').filter((text) => JSON.parse(text).partitions);
    expect(() => parseClusterFile('cluster.json', file)).not.toThrow();
  });
});

describe('what the manual names exists:', () => {
  it('scripts', () => {
    const { scripts } = JSON.parse(read('package.json'));
    const named = examples(/\bnpm run /).map((text) => /npm run (\S+)/.exec(text)[1]);
    expect(named.filter((name) => !(name in scripts))).toEqual([]);
  });

  it('files', () => {
    expect(examples(/^(src|test|sandbox|bench|docs|\.ci)\/[\w./-]*$/).filter((path) => !existsSync(path))).toEqual([]);
  });

  it('pages and their headings', () => {
    const anchorsOf = (page) =>
      [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const links = PAGES.flatMap((page) =>
      [...proseOf(page).matchAll(/]\(([^)#:]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
        page,
        target: path ? join(dirname(page), path) : page,
        anchor,
      })),
    );
    const leads = ({ target, anchor }) => existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
    expect(links.filter(({ anchor }) => anchor).length).toBeGreaterThan(5);
    expect(links.filter((link) => !leads(link))).toEqual([]);
  });
});
