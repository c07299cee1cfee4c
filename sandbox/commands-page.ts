// The tables of docs/commands.md, from the definitions that the parser and `help` use.
import { groupBy, isEqual, uniqWith } from 'es-toolkit';
import { terminalHelp } from '../src/cli/flags.ts';
import { present } from '../src/domain/errors.ts';
import { ALL } from '../src/domain/pacing.ts';
import { DEFAULTS, type Defaults } from '../src/domain/policy.ts';
import { spanText } from '../src/domain/view.ts';
import { rate } from '../src/domain/wording.ts';
import type { Command } from '../src/operations/command.ts';
import { formOf, usageOf } from '../src/operations/grammar/grammar.ts';
import { OPTIONS } from '../src/operations/grammar/options.ts';
import { COMMANDS } from '../src/operations/registry.ts';

type Row = readonly string[];

export const COMMANDS_PAGE = 'docs/commands.md';

const code = (text: string) => `\`${text}\``;
const namesOf = (commands: readonly { name: string }[]) => commands.map(({ name }) => code(name)).join(', ');

/** Outside code, Markdown would take `<user>` for a tag. */
const escaped = (cell: string) => cell.replace(cell.startsWith('`') ? /\|/g : /[|<]/g, '\\$&');

function table(heading: Row, rows: readonly Row[]): string {
  const line = (cells: Row) => `| ${cells.map(escaped).join(' | ')} |`;
  return [line(heading), `|${'---|'.repeat(heading.length)}`, ...rows.map(line)].join('\n');
}

const commands = (...types: Command['type'][]) =>
  table(
    ['Command', 'Does'],
    COMMANDS.filter(({ type }) => types.includes(type)).map((command) => [
      code(usageOf(command)),
      `${command.summary}${command.terminalOnly ? '. Terminal only' : ''}`,
    ]),
  );

function ownOptions(): string {
  const options = COMMANDS.flatMap(({ name, fields }) =>
    Object.entries(fields)
      .filter(([, field]) => !field.positional && field !== OPTIONS.cluster)
      .map(([key, field]) => ({ name, cells: [code(formOf(key, field)), field.help] })),
  );
  const shared = Object.values(groupBy(options, ({ cells }) => cells.join()));
  return table(
    ['Of', 'Option', 'Meaning'],
    shared.map((same) => [namesOf(same), ...present(same[0]).cells]),
  );
}

function defaults(): string {
  const changes = COMMANDS.flatMap((command) =>
    command.type === 'change' ? { name: command.name, values: { ...DEFAULTS, ...command.defaults } } : [],
  );
  const topics = (count: number) => (count === ALL ? 'all' : String(count));
  const cells = ({ throttle, parallel, canary, batch, pauseMs }: Defaults) => [
    throttle === null ? 'off' : rate(throttle).replace(' ', ''),
    ...[parallel, canary, batch].map(topics),
    `${pauseMs / 1000}s`,
  ];
  return table(
    ['Default for', ...['throttle=', 'parallel=', 'canary=', 'batch=', 'pause='].map(code)],
    uniqWith([DEFAULTS, ...changes.map(({ values }) => values)], isEqual).map((values) => [
      values === DEFAULTS ? 'most changes' : namesOf(changes.filter((change) => isEqual(change.values, values))),
      ...cells(values).map(code),
    ]),
  );
}

/** After its heading, each line of the terminal's help is an indent, a term and its meaning. */
const terminal = () =>
  terminalHelp()
    .slice(1)
    .flatMap((part) => ('line' in part ? [part.line.map((span) => spanText(span).trim())] : []))
    .map(([, term = '', meaning = '']) => [code(term), meaning]);

const TABLES = {
  changes: commands('change', 'rerun'),
  steering: commands('steer', 'tend'),
  looking: commands('look'),
  'common-options': table(
    ['Option', 'Meaning'],
    Object.entries(OPTIONS).map(([key, field]) => [code(formOf(key, field)), field.help]),
  ),
  defaults: defaults(),
  'own-options': ownOptions(),
  terminal: table(['Only in a terminal', 'Meaning'], terminal()),
};

/** The page, with each table written afresh between its markers. */
export function withTables(page: string): string {
  return Object.entries(TABLES).reduce((text, [name, content]) => {
    const [start, end] = [`<!-- npm run generate: ${name} -->`, '<!-- end -->'];
    const marked = new RegExp(`${start}[^]*?${end}`);
    if (!marked.test(text)) throw new Error(`${COMMANDS_PAGE} lacks ${start}, or the ${end} after it.`);
    return text.replace(marked, () => [start, content, end].join('\n\n'));
  }, page);
}
