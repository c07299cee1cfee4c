import { present, Refusal, rewording } from '../../domain/errors.ts';
import { didYouMean } from '../../domain/names.ts';
import { clip, fullStop } from '../../domain/wording.ts';
import type { Command } from '../command.ts';
import type { Field, Fields } from './fields.ts';
import { OPTIONS } from './options.ts';
import { splitWords, type Word } from './words.ts';

export type Request = { command: Command; args: Record<string, unknown> };

export const takesOptions = ({ type }: Command): boolean => type === 'change' || type === 'rerun';

const fieldsOf = (command: Command): Fields => ({ ...(takesOptions(command) ? OPTIONS : {}), ...command.fields });

export const formOf = (key: string, field: Field<unknown>): string =>
  field.positional || field.takes === 'settings' ? field.form : `${key}=${field.form}`;

export function usageOf({ name, fields }: Command): string {
  const forms = Object.entries(fields).map(([key, field]) =>
    field.optional ? `[${formOf(key, field)}]` : formOf(key, field),
  );
  return [name, ...forms].join(' ');
}

export const exampleOf = ({ name, example }: Command): string => `${name} ${example}`.trim();

export function findCommand(name: string, commands: readonly Command[]): Command {
  const command = commands.find((known) => known.name === name.toLowerCase());
  if (command) return command;
  const names = commands.map((known) => known.name);
  const help = didYouMean(name, names) || ` The commands are ${names.join(', ')}.`;
  throw new Refusal(`There is no command "${clip(name, 40)}".${help}`);
}

export function parse(typed: string, commands: readonly Command[]): Request {
  const [first, ...words] = splitWords(typed);
  const command = findCommand(first?.typed ?? 'help', commands);
  const args = rewording(
    () => readAll(words, fieldsOf(command)),
    (why) => `${why}\nForm: ${usageOf(command)}\nExample: ${exampleOf(command)}`,
  );
  return { command, args };
}

function readAll(words: readonly Word[], fields: Fields): Request['args'] {
  const texts = assign(words, fields);
  const entries = Object.entries(fields).flatMap(([key, field]) => {
    const text = texts.get(key);
    if (text !== undefined) return [[key, read(key, field, text)] as const];
    if (field.optional) return [];
    const swallowed = field.positional && words.some((word) => word.key !== undefined);
    throw new Refusal(`${formOf(key, field)} is missing${swallowed ? ', and must come before any key=value' : ''}.`);
  });
  return Object.fromEntries(entries);
}

function read(key: string, field: Field<unknown>, text: string): unknown {
  const word = field.positional || field.takes === 'settings' ? text.replaceAll('\n', ' ') : `${key}=${text}`;
  return rewording(
    () => {
      if (text === '') throw new Refusal(`expected ${field.form}`);
      return field.parse(text);
    },
    (why) => `Cannot use "${clip(word, 120)}": ${fullStop(why)}`,
  );
}

const QUOTE_THE_REASON = ' Put the whole reason in quotes.';

/** Gives each word to a field. `exclude=a b` leaves out both: read the other way, it would change `b`. */
function assign(words: readonly Word[], fields: Fields): Map<string, string> {
  const keys = Object.keys(fields).filter((key) => !fields[key]?.positional && key !== 'settings');
  const positions = Object.keys(fields).filter((key) => fields[key]?.positional);
  const texts = new Map<string, string>();

  for (const word of words) refuseFlag(word, keys, fields);

  const rest = [...words];
  while (rest.length > 0) {
    const first = present(rest[0]);
    const hint = [...texts.keys()].at(-1) === 'reason' ? QUOTE_THE_REASON : '';
    if (fields.settings && isSetting(first.key)) {
      const value = textOf(rest.splice(0, lengthOfValue(rest, fields.settings)), fields.settings);
      texts.set('settings', `${texts.get('settings') ?? ''}\n${first.key}=${value}`.trim());
      continue;
    }
    const key = first.key ?? positions.shift();
    if (key === undefined) throw new Refusal(`"${clip(first.text, 40)}" is one word too many.${hint}`);
    if (first.key !== undefined && !keys.includes(key)) {
      const near =
        didYouMean(key, keys) || (fields.settings ? " A setting has Kafka's name, such as retention.ms." : '');
      throw new Refusal(`There is no option "${clip(key, 40)}".${near}${hint}`);
    }

    const field = present(fields[key]);
    const run = rest.splice(0, lengthOfValue(rest, field));
    // In `reason=never use throttle=off`, nobody can tell where the reason ends.
    if (key === 'reason' && run.length > 1 && rest[0]) {
      throw new Refusal(`"${clip(rest[0].typed.trim(), 40)}" may be part of the reason.${QUOTE_THE_REASON}`);
    }
    // In `rebalance reason=skew biz-*`, reading the topics as the reason would change every topic.
    if (key === 'reason' && positions.includes('topics') && run.slice(1).some((word) => word.text.includes('*'))) {
      throw new Refusal(`Topics must come before any key=value. If that glob is not meant as one:${QUOTE_THE_REASON}`);
    }
    const text = textOf(run, field);
    if (texts.has(key) && (field.takes !== 'list' || text === '')) throw new Refusal(`${key}= is given twice.`);
    texts.set(key, `${texts.get(key) ?? ''} ${text}`.trim());
  }
  return texts;
}

const isSetting = (key: string | undefined): key is string => key?.includes('.') === true || key === 'preallocate';

/** How many of the words, counting from the first, make one value. */
function lengthOfValue(words: readonly Word[], { takes }: Field<unknown>): number {
  const { text, quoted } = present(words[0]);
  const nextKey = words.findIndex((word, index) => index > 0 && word.key !== undefined);
  const most = nextKey < 0 ? words.length : nextKey;
  if (takes === 'list' || takes === 'settings' || (takes === 'phrase' && !quoted)) return most;
  return takes === 'amount' && /^(?!0$)[\d.,]+$/.test(text) ? Math.min(2, most) : 1;
}

/** After a phrase's first word, quotes and commas are just text. */
function textOf(run: readonly Word[], { takes }: Field<unknown>): string {
  const pieces = run.map(({ text, quoted, typed }, index) => {
    if (takes === 'phrase' && index > 0) return typed;
    if (quoted || !/^["']/.test(text)) return ` ${text}`;
    throw new Refusal(`The quote that starts ${clip(text, 40)} is not closed at the end of a word.`);
  });
  return pieces.join('').trim();
}

function refuseFlag({ key, text, quoted }: Word, keys: readonly string[], fields: Fields): void {
  const flag = /^(?:--?|[—–])([a-z]+)(?:=|$)/i.exec(text)?.[1]?.toLowerCase();
  if (key !== undefined || quoted || flag === undefined || !keys.includes(flag)) return;
  throw new Refusal(`Write ${formOf(flag, present(fields[flag]))}, not "${clip(text, 40)}".`);
}
