import { Refusal } from '../domain/errors.ts';
import { didYouMean } from '../domain/names.ts';
import { clip } from '../domain/wording.ts';
import type { Command } from './command.ts';
import type { Field, Fields } from './fields.ts';
import { OPTIONS } from './options.ts';
import { splitWords, type Word } from './words.ts';

export type Request = { command: Command; args: Record<string, unknown> };

export const takesOptions = ({ type }: Command): boolean => type === 'change' || type === 'rerun';

const fieldsOf = (command: Command): Fields => ({ ...(takesOptions(command) ? OPTIONS : {}), ...command.fields });

export const formOf = (key: string, field: Field<unknown>): string =>
  field.positional ? field.form : `${key}=${field.form}`;

export function usageOf({ name, fields }: Command): string {
  const forms = Object.entries(fields).map(([key, field]) =>
    field.optional ? `[${formOf(key, field)}]` : formOf(key, field),
  );
  return [name, ...forms].join(' ');
}

export function findCommand(name: string, commands: readonly Command[]): Command {
  const command = commands.find((known) => known.name === name.toLowerCase());
  if (command) return command;
  const names = commands.map((known) => known.name);
  throw new Refusal(
    `There is no command "${clip(name, 40)}".${didYouMean(name, names)} The commands are ${names.join(', ')}.`,
  );
}

export function parse(typed: string, commands: readonly Command[]): Request {
  const [first = { text: 'help' }, ...words] = splitWords(typed);
  const command = findCommand(first.key === undefined ? first.text : `${first.key}=${first.text}`, commands);
  try {
    const fields = fieldsOf(command);
    const texts = assign(words, fields);
    const entries = Object.entries(fields).flatMap(([key, field]) => {
      const text = texts.get(key);
      if (text !== undefined) return [[key, read(key, field, text)] as const];
      if (field.optional) return [];
      throw new Refusal(
        `${formOf(key, field)} is missing${field.positional ? ', and must come before any key=value' : ''}.`,
      );
    });
    return { command, args: Object.fromEntries(entries) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const example = `${command.name} ${command.example}`.trim();
    throw new Refusal(`${error.message}\nForm: ${usageOf(command)}\nExample: ${example}`);
  }
}

function read(key: string, field: Field<unknown>, text: string): unknown {
  try {
    if (text === '') throw new Refusal(`expected ${field.form}`);
    return field.parse(text);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const word = clip(field.positional ? text : `${key}=${text}`, 120);
    throw new Refusal(`Cannot use "${word}": ${error.message}${/[.?]$/.test(error.message) ? '' : '.'}`);
  }
}

/** Gives each word to a field. `exclude=a b` leaves out both: read the other way, it would change `b`. */
function assign(words: readonly Word[], fields: Fields): Map<string, string> {
  const keys = Object.keys(fields).filter((key) => !fields[key]?.positional);
  const positions = Object.keys(fields).filter((key) => fields[key]?.positional);
  const texts = new Map<string, string>();
  const wantsMore = (key: string | undefined) => {
    const takes = fields[key ?? '']?.takes;
    return takes === 'many' || (takes === 'amount' && /^(?!0$)[\d.]+$/.test(texts.get(key ?? '') ?? ''));
  };

  let last: string | undefined;
  for (const { key, text } of words) {
    const flag = /^(?:--?|[—–])([a-z]+)(=.*)?$/i.exec(text)?.[1]?.toLowerCase();
    if (key === undefined && flag !== undefined && keys.includes(flag)) {
      throw new Refusal(`Write ${flag}=${fields[flag]?.form ?? ''}, not "${clip(text, 40)}".`);
    }
    if (key !== undefined && !keys.includes(key)) {
      const hint =
        didYouMean(key, keys) || (last === 'reason' ? ' If it is part of the reason, put that in quotes.' : '');
      throw new Refusal(`There is no option "${clip(key, 40)}".${hint}`);
    }
    if (key !== undefined && texts.has(key) && !wantsMore(key)) throw new Refusal(`${key}= is given twice.`);

    last = key ?? (wantsMore(last) ? last : positions.find((free) => !texts.has(free) || wantsMore(free)));
    if (last === undefined) throw new Refusal(`"${clip(text, 40)}" is one word too many.`);
    texts.set(last, `${texts.get(last) ?? ''} ${text}`.trim());
  }
  return texts;
}
