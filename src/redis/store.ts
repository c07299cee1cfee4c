import { chunk, mapValues } from 'es-toolkit';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import { DEEDS_KEPT_MS, type Deed } from '../domain/deed.ts';
import { present, Refusal } from '../domain/errors.ts';
import { Run } from '../domain/job.ts';
import type { RedisAccess } from '../domain/redis.ts';
import { Abandoned, entryKey } from '../domain/throttle.ts';
import { UNVERIFIED, Verification } from '../domain/verification.ts';
import { Delivery, type Feed, type PassSave, type Store, Watch } from '../engine/ports.ts';
import { Task } from '../steps/plan.ts';
import { atomically, type Command, type Guard } from './atomic.ts';
import { auditRelay } from './audit.ts';
import { connect, explain } from './connection.ts';
import { checkDurability } from './durability.ts';
import { difference, FIELDS_IN_A_COMMAND, hashWrites } from './hashes.ts';
import { DamagedRecord, decode, readHistory } from './history.ts';
import { appendEvents, jobWrites, markUnsent, versionGuard } from './job-writes.ts';
import { type Keys, keysUnder } from './keys.ts';
import { laneStore } from './lanes.ts';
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
  const { history, field, jobs, feedEvents } = readHistory(redis, keys);
  return {
    ...history,
    ...laneStore(redis, keys),
    ...auditRelay(redis, keys),
    ...watchStore(redis, keys),
    ...retention(redis, keys),
    feedEvents,

    async create(draft, { tasks, ...outline }, request) {
      const fresh =
        request === undefined || (await redis.set(keys.request(request), 1, 'EX', REQUEST_REMEMBERED_SECONDS, 'NX'));
      if (!fresh) return undefined;
      const job = { ...draft, id: await redis.incr(keys.lastJob) };
      await atomically(
        redis,
        [],
        [
          ['HSET', keys.job(job.id), 'outline', JSON.stringify(outline)],
          ...tasks.map((task, index) => ['HSET', keys.tasks(job.id), index, JSON.stringify(task)]),
          ...jobWrites(keys, { job, events: [] }),
        ],
      );
      return job;
    },

    save: async (change) =>
      (await atomically(redis, [versionGuard(keys, change)], jobWrites(keys, change))) ? 'conflict' : 'saved',

    async savePass(save) {
      const fence: Guard = [keys.cluster(save.clusterId), 'epoch', String(save.epoch)];
      const versions = (save.changes ?? []).map((change) => versionGuard(keys, change));
      const failed = await atomically(redis, [fence, ...versions], passWrites(keys, save));
      return failed === undefined ? 'saved' : failed === fence ? 'fenced' : 'conflict';
    },

    newEpoch: (clusterId) => redis.hincrby(keys.cluster(clusterId), 'epoch', 1),

    async tasks(job, indexes) {
      const texts = indexes.length > 0 ? await redis.call('HMGET', [keys.tasks(job), ...indexes]) : [];
      return new Map((texts as string[]).map((text, at) => [present(indexes[at]), decode(Task, text)]));
    },

    verification: async (job) => (await field(keys.job(job), 'verification', Verification)) ?? UNVERIFIED,
    saveVerification: (job, verification) => redis.hset(keys.job(job), 'verification', JSON.stringify(verification)),

    shelved: async (job, places) =>
      (await redis.hmget(keys.shelves(job), ...places)).map((text) => decode(Run, text ?? 'null')),

    open: async (clusterId) => jobs(await redis.zrange(keys.open(clusterId), 0, '-1')),

    hasWork: async (clusterId) => (await redis.exists(keys.open(clusterId), keys.ledger(clusterId))) > 0,

    awaitingApproval: async (expiringBy) =>
      jobs(await redis.zrangebyscore(keys.expiring, '-inf', expiringBy ?? '+inf')),

    abandoned: async (clusterId) => (await field(keys.cluster(clusterId), 'abandoned', z.array(Abandoned))) ?? [],
    watch: (clusterId) => field(keys.cluster(clusterId), 'watch', Watch),

    announce: (name) => redis.set(keys.alive(name), 1, 'PX', ALIVE_MS),
    withdraw: (name) => redis.del(keys.alive(name)),
    isAlive: async (name) => (await redis.exists(keys.alive(name))) === 1,

    unsent: async () =>
      Object.entries(await redis.hgetall(keys.unsent)).map(([feed, mark]) => ({
        feed: JSON.parse(feed) as Feed,
        mark,
      })),

    async markSent(feed, mark) {
      const name = JSON.stringify(feed);
      await atomically(redis, [[keys.unsent, name, mark]], [['HDEL', keys.unsent, name]]);
    },

    delivery: async (feed) => decode(Delivery, (await redis.get(keys.delivery(feed))) ?? '{}'),
    saveDelivery: (feed, delivery) => redis.set(keys.delivery(feed), JSON.stringify(delivery)),
  };
}

function passWrites(keys: Keys, save: PassSave): Command[] {
  const { clusterId, changes = [], shelved = [], snapshots, ledger, abandoned, watch } = save;
  const cluster = keys.cluster(clusterId);
  const commands = changes.flatMap((change) => jobWrites(keys, change));
  for (const [job, snapshot] of snapshots ?? [])
    commands.push(['HSET', keys.job(job), 'snapshot', JSON.stringify(snapshot)]);
  for (const { job, place, run } of shelved) commands.push(['HSET', keys.shelves(job), place, JSON.stringify(run)]);
  commands.push(...deedWrites(keys.deeds(clusterId), save.deeds ?? []));
  if (ledger) commands.push(...ledgerWrites(keys.ledger(clusterId), ledger));
  if (abandoned) commands.push(['HSET', cluster, 'abandoned', JSON.stringify(abandoned)]);
  if (watch) commands.push(['HSET', cluster, 'watch', JSON.stringify(watch.record)]);
  if (watch?.events.length) {
    commands.push(...appendEvents(keys, { clusterId }, watch.events), markUnsent(keys, { clusterId }));
  }
  return commands;
}

const deedWrites = (key: string, deeds: readonly Deed[]): Command[] => [
  ...deeds.slice(0, 1).map(({ at }) => ['ZREMRANGEBYSCORE', key, '-inf', at - DEEDS_KEPT_MS]),
  ...chunk(deeds, FIELDS_IN_A_COMMAND).map((some) => [
    'ZADD',
    key,
    ...some.flatMap((deed) => [deed.at, JSON.stringify(deed)]),
  ]),
];

function ledgerWrites(key: string, { before, after }: NonNullable<PassSave['ledger']>): Command[] {
  const byKey = (entries: typeof before) => new Map(entries.map((entry) => [entryKey(entry), entry]));
  return hashWrites(key, difference(byKey(before), byKey(after)));
}
