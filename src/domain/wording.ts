import { upperFirst } from 'es-toolkit';
import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';

export const bytes = (amount: number): string => prettyBytes(Math.round(amount));

export const rate = (bytesPerSecond: number): string => `${bytes(bytesPerSecond)}/s`;

export const duration = (ms: number): string =>
  prettyMs(Math.max(1000, Math.round(ms / 1000) * 1000), { unitCount: 2, hideYear: true });

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** Not `toLocaleString`, whose first call takes a twentieth of a short command's time. */
export const figure = (whole: number | undefined): string => whole?.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ',') ?? '?';

export const count = (amount: number, noun: string, plural = `${noun}s`): string =>
  `${figure(amount)} ${amount === 1 ? noun : plural}`;

/** "a, b and c", cut short so that a sentence stays readable however many there are. */
export function list(items: readonly (string | number)[], most = 6): string {
  const words = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} and ${String(words.at(-1))}`;
}

/** "broker 3", or "brokers 3 and 4". */
export const named = (noun: string, items: readonly (string | number)[], most?: number): string =>
  `${noun}${items.length === 1 ? '' : 's'} ${list(items, most)}`;

/** The form of a verb that agrees with a list. */
export const agree = (items: readonly unknown[], one: string, many: string): string =>
  items.length === 1 ? one : many;

/** Ascending numbers as runs: "0-3", "7". */
export function ranges(numbers: readonly number[]): string[] {
  const runs: { first: number; last: number }[] = [];
  for (const number of numbers) {
    const run = runs.at(-1);
    if (run?.last === number - 1) run.last = number;
    else runs.push({ first: number, last: number });
  }
  return runs.map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`));
}

export const partitionsNamed = (numbers: readonly number[], most?: number): string =>
  `${agree(numbers, 'partition', 'partitions')} ${list(ranges(numbers), most)}`;

export const replicaList = (replicas: readonly number[]): string => `[${replicas.join(',')}]`;

export const clip = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, '')}…` : text;

/** For text that may start with a name, whose case must stay as it is. */
export const fullStop = (text: string): string => (/[.?!]$/.test(text) ? text : `${text}.`);

export const sentence = (text: string): string => fullStop(upperFirst(text));
