import type { Redis } from 'ioredis';
import type * as z from 'zod';
import { Bulletin, KnownTopic, NO_ROUND, Reading, Round, Snooze, Suspect } from '../domain/watch.ts';
import type { RoundSave, WatchStore } from '../engine/ports.ts';
import type { History } from '../operations/ports.ts';
import { atomically, type Command } from './atomic.ts';
import { decode, readField } from './decode.ts';
import { difference, hashWrites } from './hashes.ts';
import { markUnsent } from './job-writes.ts';
import type { Keys, WatchPart } from './keys.ts';

export function watchStore(redis: Redis, keys: Keys): WatchStore & Pick<History, 'vanished'> {
  async function all<T>(clusterId: string, part: WatchPart, schema: z.ZodType<T>): Promise<Map<string, T>> {
    const texts = await redis.hgetall(keys.watch(clusterId, part));
    return new Map(Object.entries(texts).map(([name, text]) => [name, decode(schema, text)]));
  }
  const one = <T>(clusterId: string, part: WatchPart, name: string | number, schema: z.ZodType<T>) =>
    readField(redis, keys.watch(clusterId, part), String(name), schema);
  const lastRound = async (clusterId: string) => (await one(clusterId, 'round', 'record', Round)) ?? NO_ROUND;

  return {
    lastRound,

    // The round comes first: should another be saved meanwhile, the save that follows this read fails.
    async memory(clusterId) {
      const round = await lastRound(clusterId);
      const [topics, readings, suspects, bulletins] = await Promise.all([
        all(clusterId, 'topics', KnownTopic),
        all(clusterId, 'readings', Reading),
        all(clusterId, 'suspects', Suspect),
        all(clusterId, 'alerts', Bulletin),
      ]);
      return { round, topics, readings, suspects, bulletins };
    },

    async saveRound(save) {
      const key = keys.watch(save.clusterId, 'round');
      const { number } = save.before.round;
      if (number === 0) await redis.hsetnx(key, 'number', 0);
      return !(await atomically(redis, [[key, 'number', String(number)]], roundWrites(keys, save)));
    },

    async bulletin(clusterId, alert) {
      const [bulletin, snooze] = await Promise.all([
        one(clusterId, 'alerts', alert, Bulletin),
        one(clusterId, 'snoozes', alert, Snooze),
      ]);
      return bulletin && { ...bulletin, snooze };
    },

    bulletins: async (clusterId) => [...(await all(clusterId, 'alerts', Bulletin)).values()],

    snoozes: async (clusterId) => [...(await all(clusterId, 'snoozes', Snooze)).values()],

    async snooze(clusterId, snooze) {
      const { alert } = snooze;
      const write = ['HSET', keys.watch(clusterId, 'snoozes'), alert, JSON.stringify(snooze)];
      await atomically(redis, [], [write, markUnsent(keys, { clusterId, alert })]);
    },

    vanished: async (clusterId) =>
      [...(await all(clusterId, 'topics', KnownTopic)).values()].flatMap(({ name, goneAt }) =>
        goneAt === undefined ? [] : { topic: name, at: goneAt },
      ),
  };
}

/** Only what has changed is written. */
function roundWrites(keys: Keys, { clusterId, before, after, spent }: RoundSave): Command[] {
  const key = (part: WatchPart) => keys.watch(clusterId, part);
  const alerts = difference(before.bulletins, after.bulletins);
  const redrawn = [...alerts.changed.map(([alert]) => Number(alert)), ...spent.map(({ alert }) => alert)];
  return [
    ['HSET', key('round'), 'number', after.round.number, 'record', JSON.stringify(after.round)],
    ...(['topics', 'readings', 'suspects'] as const).flatMap((part) =>
      hashWrites(key(part), difference(before[part], after[part])),
    ),
    ...hashWrites(key('alerts'), alerts),
    ...spent.map(({ alert }) => ['HDEL', key('snoozes'), alert]),
    ...redrawn.map((alert) => markUnsent(keys, { clusterId, alert })),
    ...alerts.dropped.map((alert) => ['DEL', keys.delivery({ clusterId, alert: Number(alert) })]),
  ];
}
