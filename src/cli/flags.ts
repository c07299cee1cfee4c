import { parseArgs } from 'node:util';
import { Refusal } from '../domain/errors.ts';
import { didYouMean } from '../domain/names.ts';
import { glossary, line, type Part } from '../domain/view.ts';
import { joinArguments } from '../operations/grammar/words.ts';

const FLAGS = {
  yes: { type: 'boolean', short: 'y', help: 'approve without a prompt' },
  confirm: { type: 'string', form: 'TEXT', help: 'approve a plan that deletes data, with the text that it asks for' },
  'dry-run': { type: 'boolean', help: 'plan only' },
  out: { type: 'string', form: 'FILE', help: 'write the plan or the snapshot as kafka-reassign-partitions JSON' },
  from: { type: 'string', form: 'FILE', help: 'plan against a cluster file, with no Kafka; implies --dry-run' },
  json: { type: 'boolean', help: 'one JSON document on stdout' },
  'bootstrap-server': { type: 'string', form: 'HOST:PORT', help: "as in Kafka's own tools" },
  'command-config': { type: 'string', form: 'FILE', help: "a client.properties, as in Kafka's own tools" },
  config: { type: 'string', form: 'FILE', help: 'default steward.yaml, if present' },
  version: { type: 'boolean', help: "print Steward's version" },
  help: { type: 'boolean', short: 'h', help: 'the same as the help command' },
} as const;

export type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>['values'];

export function readArguments(args: string[]): { flags: Flags; words: string } {
  // Read as a word of the reason, a pasted —dry-run would let the change run.
  const dashed = args.find((arg) => /^[—–−‐‑]+-?[a-z][\w-]*(=|$)/i.test(arg));
  if (dashed) throw new Refusal(`${dashed} starts with a dash. A flag starts with two hyphens.`);
  const { tokens } = parseArgs({ args, options: FLAGS, strict: false, tokens: true });
  for (const token of tokens) {
    if (token.kind !== 'option' || Object.hasOwn(FLAGS, token.name)) continue;
    const near = didYouMean(
      token.rawName,
      Object.keys(FLAGS).map((name) => `--${name}`),
    );
    throw new Refusal(
      `There is no flag ${token.rawName}.${near || " A command's own options are written as name=value."}`,
    );
  }
  try {
    const { values: flags, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
    if (flags.version) return { flags, words: 'version' };
    const words = joinArguments(flags.help ? ['help', ...positionals.slice(0, 1)] : positionals);
    return { flags: flags.from === undefined ? flags : { ...flags, 'dry-run': true }, words };
  } catch (error) {
    throw new Refusal((error as Error).message);
  }
}

export const terminalHelp = (): Part[] => [
  line({ strong: 'In a terminal' }),
  ...glossary([
    ['serve', 'runs the Slack bot and the worker'],
    ...Object.entries(FLAGS).map(
      ([name, flag]) => [`--${name}${'form' in flag ? ` ${flag.form}` : ''}`, flag.help] as const,
    ),
  ]),
];
