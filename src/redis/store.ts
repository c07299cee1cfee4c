import { mapValues } from 'es-toolkit';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import { present, Refusal } from '../domain/errors.ts';
import { Job, Run } from '../domain/job.ts';
import type { RedisAccess } from '../domain/redis.ts';
import { Abandoned } from '../domain/throttle.ts';
import { UNVERIFIED, Verification } from '../domain/verification.ts';
import { type Presence, type Store, Watch } from '../engine/ports.ts';
import { type Plan, Task } from '../steps/plan.ts';
import { atomically, type Guard } from './atomic.ts';
import { auditRelay } from './audit.ts';
import { connect, explain } from './connection.ts';
import { DamagedRecord, decode, readField } from './decode.ts';
import { checkDurability } from './durability.ts';
import { feedStore } from './feeds.ts';
import { hashWrites } from './hashes.ts';
import { readHistory } from './history.ts';
import { jobWrites, versionGuard } from './job-writes.ts';
import { type Keys, keysUnder } from './keys.ts';
import { laneStore } from './lanes.ts';
import { passWrites } from './pass-writes.ts';
import { retention } from './retention.ts';
import { watchStore } from './watch.ts';

const ALIVE_MS = 4000;
const REQUEST_REMEMBERED_SECONDS = 3600;

export type RedisStore = Store & { checkDurability(): Promise<string[]>; close(): void };

export async function openStore(access: RedisAccess): Promise<RedisStore> {
  const redis = await connect(access);
  const store = { ...createStore(redis, keysUnder(access.prefix)), checkDurability: () => checkDurability(redis) };
  const explained = mapValues(
    store,
    (method: (...args: never[]) => Promise<unknown>) =>
      (...args: never[]) =>
        method(...args).catch((error: unknown) => {
          throw error instanceof Refusal || error instanceof DamagedRecord ? error : explain(access, error);
        }),
  );
  return { ...(explained as typeof store), close: () => redis.disconnect() };
}

function createStore(redis: Redis, keys: Keys): Store {
  const { history, jobs, feedEvents } = readHistory(redis, keys);
  return {
    ...history,
    ...laneStore(redis, keys),
    ...auditRelay(redis, keys),
    ...watchStore(redis, keys),
    ...retention(redis, keys),
    ...presence(redis, keys),
    ...feedStore(redis, keys),
    feedEvents,

    create: (draft, plan, request) => createJob(redis, keys, draft, plan, request),

    save: async (change) =>
      (await atomically(redis, [versionGuard(keys, change)], jobWrites(keys, change))) ? 'conflict' : 'saved',

    async savePass(save) {
      const fence: Guard = [keys.cluster(save.clusterId), 'epoch', String(save.epoch)];
      const versions = (save.changes ?? []).map((change) => versionGuard(keys, change));
      const failed = await atomically(redis, [fence, ...versions], passWrites(keys, save));
      if (failed === undefined) return 'saved';
      return failed === fence ? 'fenced' : 'conflict';
    },

    newEpoch: (clusterId) => redis.hincrby(keys.cluster(clusterId), 'epoch', 1),

    async tasks(job, indexes) {
      const texts = indexes.length > 0 ? await redis.call('HMGET', [keys.tasks(job), ...indexes]) : [];
      return new Map((texts as string[]).map((text, at) => [present(indexes[at]), decode(Task, text)]));
    },

    verification: async (job) => (await readField(redis, keys.job(job), 'verification', Verification)) ?? UNVERIFIED,
    saveVerification: (job, verification) => redis.hset(keys.job(job), 'verification', JSON.stringify(verification)),

    shelved: async (job, places) =>
      (await redis.hmget(keys.shelves(job), ...places)).map((text) => decode(Run, text ?? 'null')),

    open: async (clusterId) => jobs(await redis.zrange(keys.open(clusterId), 0, '-1')),

    hasWork: async (clusterId) => (await redis.exists(keys.open(clusterId), keys.ledger(clusterId))) > 0,

    awaitingApproval: async (expiringBy) =>
      jobs(await redis.zrangebyscore(keys.expiring, '-inf', expiringBy ?? '+inf')),

    abandoned: async (clusterId) =>
      (await readField(redis, keys.cluster(clusterId), 'abandoned', z.array(Abandoned))) ?? [],
    watch: (clusterId) => readField(redis, keys.cluster(clusterId), 'watch', Watch),
  };
}

const presence = (redis: Redis, keys: Keys): Presence => ({
  announce: (name) => redis.set(keys.alive(name), 1, 'PX', ALIVE_MS),
  withdraw: (name) => redis.del(keys.alive(name)),
  isAlive: async (name) => (await redis.exists(keys.alive(name))) === 1,
});

async function createJob(
  redis: Redis,
  keys: Keys,
  draft: Omit<Job, 'id'>,
  { tasks, ...outline }: Plan,
  request?: string,
) {
  const fresh =
    request === undefined || (await redis.set(keys.request(request), 1, 'EX', REQUEST_REMEMBERED_SECONDS, 'NX'));
  if (!fresh) return undefined;
  const job = { ...draft, id: await redis.incr(keys.lastJob) };
  await atomically(
    redis,
    [],
    [
      ['HSET', keys.job(job.id), 'outline', JSON.stringify(outline)],
      ...hashWrites(keys.tasks(job.id), {
        changed: tasks.map((task, index) => [String(index), JSON.stringify(task)]),
        dropped: [],
      }),
      ...jobWrites(keys, { job, events: [] }),
    ],
  );
  return job;
}
