import { range } from 'es-toolkit';
import { ascending } from '../../domain/cluster.ts';
import { Refusal } from '../../domain/errors.ts';
import { LIMITS } from '../../domain/limits.ts';
import { isGlob, isPattern } from '../../domain/names.ts';
import { ALL } from '../../domain/pacing.ts';
import { parseDuration, parseRate, parseWhole } from '../../domain/units.ts';
import { clip } from '../../domain/wording.ts';

/** One thing that a command can be told. `parse` refuses with a phrase, and the grammar says where it applies. */
export type Field<Value> = {
  /** How help writes its value. */
  form: string;
  help: string;
  parse(text: string): Value;
  /**
   * A `list` takes every word up to the next `key=`, and so does a `phrase` that is not in quotes. An `amount` takes a
   * unit typed after its number. `settings` takes every `key=value` whose key is one of Kafka's.
   */
  takes: 'one' | 'list' | 'phrase' | 'amount' | 'settings';
  /** Given by position rather than as `key=`. */
  positional?: true;
  optional?: true;
};

export type Fields = Record<string, Field<unknown>>;

export type Args<Declared extends Fields> = { [Key in keyof Declared]: ReturnType<Declared[Key]['parse']> };

export const optional = <Value>(field: Field<Value>): Field<Value | undefined> => ({ ...field, optional: true });

export const positional = <Value>(field: Field<Value>): Field<Value> => ({ ...field, positional: true });

export const items = (text: string): string[] => text.split(/[\s,]+/).filter((item) => item !== '');

export const word = (form: string, help: string): Field<string> => ({
  form,
  help,
  takes: 'one',
  parse: (text) => text,
});

export const phrase = (form: string, help: string): Field<string> => ({ ...word(form, help), takes: 'phrase' });

export const whole = (help: string, least: number, most: number): Field<number> => ({
  form: 'N',
  help,
  takes: 'one',
  parse: (text) => parseWhole(text, least, most),
});

export const topicCount = (help: string, least: number): Field<number> => ({
  ...whole(help, least, ALL),
  form: 'N|all',
  parse: (text) => (/^all$/i.test(text) ? ALL : parseWhole(text, least, ALL)),
});

export const rate = (help: string): Field<number | null> => ({
  form: '<rate>',
  help,
  takes: 'amount',
  parse: parseRate,
});

export const duration = (help: string): Field<number> => ({
  form: '<duration>',
  help,
  takes: 'amount',
  parse: parseDuration,
});

export const patterns = (help: string): Field<string[]> => ({
  form: '<topics>',
  help,
  takes: 'list',
  parse(text) {
    const found = items(text);
    if (found.length === 0) throw new Refusal('expected <topics>');
    const wrong = found.find((pattern) => !isPattern(pattern));
    if (wrong === undefined) return found;
    throw new Refusal(
      `"${clip(wrong, 40)}" is no topic name or glob. A name has up to 249 letters, digits, dots, underscores and hyphens, and a glob adds * and ?.`,
    );
  },
});

export const topics = positional(patterns('names or globs (* and ?), separated by spaces or commas'));

export const jobNumber: Field<number> = {
  form: '<job>',
  help: "the job's number",
  takes: 'one',
  parse: (text) => parseWhole(text.replace(/^#/, ''), 1, Number.MAX_SAFE_INTEGER),
};

export const job = positional(jobNumber);

export const cluster = optional(word('<name>', "the cluster, where it is not the channel's or the only one"));

export const brokers = (help: string): Field<number[]> => ({
  form: '<brokers>',
  help,
  takes: 'list',
  parse(text) {
    const ids = items(text).map((id) => parseWhole(id, 0, 2 ** 31 - 1));
    if (ids.length === 0) throw new Refusal('expected <brokers>');
    return ascending(ids);
  },
});

export const toggle = (form: string, help: string): Field<boolean> => ({
  form,
  help,
  takes: 'one',
  parse(text) {
    if (!/^(yes|true|on|no|false|off)$/i.test(text)) throw new Refusal('expected yes or no, or on or off');
    return /^(yes|true|on)$/i.test(text);
  },
});

export const urgent = optional(
  toggle('yes', 'with a reason: goes first, ignores the change window, and pauses other jobs'),
);

export const grace = optional(
  duration('the wait before any data is deleted, in which it can be cancelled; 10m unless given'),
);

export const unused = optional(duration('only topics with no live reader, and no write for this long'));

export const only = optional<number[]>({
  form: '<partitions>',
  help: 'only these partitions, such as 0,3 or 0-5',
  takes: 'list',
  parse(text) {
    const numbers = items(text).flatMap((item) => {
      const [first = 0, last = first] = item
        .split(/(?<=\d)-(?=\d+$)/)
        .map((end) => parseWhole(end, 0, LIMITS.partitionsInTopic));
      if (last < first) throw new Refusal('a range goes upwards');
      return range(first, last + 1);
    });
    if (numbers.length === 0) throw new Refusal('expected <partitions>');
    return ascending(numbers);
  },
});

export const newTopic: Field<string> = {
  ...word('<topic>', "the new topic's name"),
  parse(text) {
    if (isPattern(text) && !isGlob(text) && !/^\.\.?$/.test(text)) return text;
    throw new Refusal('a name has up to 249 letters, digits, dots, underscores and hyphens');
  },
};
