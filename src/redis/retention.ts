import { range } from 'es-toolkit';
import type { Redis } from 'ioredis';
import { DEEDS_KEPT_MS } from '../domain/deed.ts';
import { Job } from '../domain/job.ts';
import { DAY_MS, HOUR_MS } from '../domain/spans.ts';
import { Delivery, type Store } from '../engine/ports.ts';
import { atomically, type Command } from './atomic.ts';
import { decode } from './decode.ts';
import { readHistory } from './history.ts';
import type { Keys } from './keys.ts';
import { laneKeys } from './lanes.ts';

const UNAPPROVED_KEPT_MS = 7 * DAY_MS;
/** However short the setting, a job's summary must still be posted and read. */
const LEAST_KEPT_MS = HOUR_MS;
const JOBS_AT_ONCE = 100;

/** Of the jobs that it `covers`, those that ended before `horizon` are to go. */
type Sweep = { name: string; horizon: number; covers: (job: Job) => boolean };

// While a feed is not marked unsent, the notifier has finished with it.
const DROP_DELIVERED = `
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 or redis.call('GET', KEYS[2]) ~= ARGV[2] then return end
redis.call('SET', KEYS[2], ARGV[3])
redis.call('UNLINK', KEYS[3])`;

/**
 * Jobs are numbered in the order in which they were asked for, so age needs no index: a sweep reads on from the first
 * job that it has not yet dealt with, and stops at one that is too young.
 */
export function retention(redis: Redis, keys: Keys): Pick<Store, 'prune'> {
  const { history } = readHistory(redis, keys);

  async function* jobsFrom(first: number): AsyncGenerator<Job> {
    const end = Number(await redis.get(keys.lastJob)) + 1;
    for (const start of range(first, end, JOBS_AT_ONCE)) {
      const ids = range(start, Math.min(end, start + JOBS_AT_ONCE));
      for (const text of await Promise.all(ids.map((id) => redis.hget(keys.job(id), 'record')))) {
        if (text !== null) yield decode(Job, text);
      }
    }
  }

  const holdsThrottles = async ({ id, clusterId }: Job) =>
    (await history.ledger(clusterId)).some(({ job, restoredAt }) => job === id && restoredAt === undefined);

  async function sweep({ name, horizon, covers }: Sweep, stop?: AbortSignal): Promise<number> {
    let next = Number((await redis.hget(keys.swept, name)) ?? 1);
    let leftOne = false;
    let removed = 0;
    for await (const job of jobsFrom(next)) {
      if (job.askedAt >= horizon || stop?.aborted) break;
      if (covers(job)) {
        if ((job.endedAt ?? Infinity) >= horizon || (await holdsThrottles(job))) leftOne = true;
        else if (!(await atomically(redis, [[keys.job(job.id), 'version', String(job.version)]], removal(keys, job))))
          removed++;
      }
      if (!leftOne) next = job.id + 1;
    }
    await redis.hset(keys.swept, name, next);
    return removed;
  }

  async function dropDelivered(feed: { clusterId: string }): Promise<void> {
    const stored = await redis.get(keys.delivery(feed));
    if (stored === null) return;
    const rewound = JSON.stringify({ ...decode(Delivery, stored), cursor: 0 });
    const touched = [keys.unsent, keys.delivery(feed), keys.events(feed)];
    await redis.eval(DROP_DELIVERED, touched.length, ...touched, JSON.stringify(feed), stored, rewound);
  }

  return {
    async prune({ clusterId, now, keepMs }, stop) {
      await redis.zremrangebyscore(keys.deeds(clusterId), '-inf', now - DEEDS_KEPT_MS);
      await dropDelivered({ clusterId });
      const old = { name: 'all', horizon: now - Math.max(keepMs, LEAST_KEPT_MS), covers: () => true };
      const unapproved = {
        name: 'unapproved',
        horizon: now - UNAPPROVED_KEPT_MS,
        covers: ({ approvedAt }: Job) => approvedAt === undefined,
      };
      return (await sweep(old, stop)) + (await sweep(unapproved, stop));
    },
  };
}

/** A job left the other indexes as it ended. The counter stays, so no number is used twice. */
const removal = (keys: Keys, { id: job }: Job): Command[] => [
  [
    'UNLINK',
    keys.job(job),
    keys.tasks(job),
    keys.shelves(job),
    ...Object.values(laneKeys(keys, job)),
    keys.events({ job }),
    keys.delivery({ job }),
  ],
  ['ZREMRANGEBYSCORE', keys.changes, job, job],
  ['HDEL', keys.unsent, JSON.stringify({ job })],
];
