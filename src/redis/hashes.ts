import { chunk } from 'es-toolkit';
import type { Command } from './atomic.ts';

/** A script can pass a command only some thousands of arguments. */
export const FIELDS_IN_A_COMMAND = 1000;

type Records = ReadonlyMap<string, unknown>;

/** The fields that are new or would be stored differently, with their texts, and those that have gone. */
export function difference(before: Records, after: Records) {
  const changed = [...after].flatMap(([name, record]): [string, string][] => {
    const text = JSON.stringify(record);
    return text === JSON.stringify(before.get(name)) ? [] : [[name, text]];
  });
  return { changed, dropped: [...before.keys()].filter((name) => !after.has(name)) };
}

export const hashWrites = (key: string, { changed, dropped }: ReturnType<typeof difference>): Command[] => [
  ...chunk(changed, FIELDS_IN_A_COMMAND).map((some) => ['HSET', key, ...some.flat()]),
  ...chunk(dropped, FIELDS_IN_A_COMMAND).map((some) => ['HDEL', key, ...some]),
];
