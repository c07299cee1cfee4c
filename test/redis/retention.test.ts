import { randomUUID } from 'node:crypto';
import { range } from 'es-toolkit';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Unreachable } from '../../src/domain/errors.ts';
import { attend } from '../../src/engine/attend.ts';
import { openQueues } from '../../src/redis/queues.ts';
import { APPROVER, createWorld, dead, GB, HOUR, MB, MINUTE, redisUrl, ring, topic } from '../engine/world.ts';

const DAY = 24 * HOUR;
const log = pino({ level: 'silent' });

async function keeping(topics = [topic('t', ring(1, 2), MB)]) {
  const prefix = randomUUID();
  const world = await createWorld({ prefix, topics });
  const redis = new Redis(redisUrl());
  onTestFinished(() => redis.disconnect());
  const keys = async () => (await redis.keys(`${prefix}:*`)).map((key) => key.slice(prefix.length + 1)).sort();
  const prune = (days, keepMs = 400 * DAY) =>
    world.store.prune({ clusterId: 'model', now: world.cluster.now + days * DAY, keepMs });
  return { world, prefix, redis, keys, prune };
}

it('after the period only a fixed set of keys is left, and no number is used again', async () => {
  const many = range(30).map((n) => topic(`m${n}`, [[1, 2]], GB));
  const { world, keys, prune } = await keeping([topic('t', [[3, 4]], MB), ...many]);
  await world.run('config t retention.ms=9999999999');
  await world.start('scale m* replicas=3 batch=all canary=0');
  await world.untilMoving('m0');
  dead(world, 1);
  await world.runUntil(async () => (await keys()).includes('job:2:shelves'));
  await world.ask('cancel 2', APPROVER);
  world.cluster.start(1);
  await world.finish(2);
  await world.runFor(MINUTE);
  await world.ask('scale t replicas=3');
  world.chat.fault = new Unreachable('Slack is away');
  await world.ask('cancel 3');
  expect(await keys()).toEqual(expect.arrayContaining(['changes', 'unsent', 'cluster:model:deeds', 'job:1:delivery']));

  expect(await prune(6)).toBe(0);
  expect(await prune(8)).toBe(1);
  expect(await prune(399)).toBe(0);
  expect(await world.store.snapshot(1)).toBeDefined();
  expect(await prune(401)).toBe(2);
  expect(await keys()).toEqual(['cluster:model', 'last-job', 'swept']);

  world.chat.fault = undefined;
  await expect(world.ask('undo 1')).rejects.toThrow('Job 1 is no longer kept');
  await expect(world.ask('status 4')).rejects.toThrow('There is no job 4');
  expect((await world.ask('history')).view.data).toEqual([]);
  expect((await world.ask('scale t replicas=3')).job.id).toBe(4);
});

it('an unfinished job stays whole however old, holds up no later one, and has its full time once it ends', async () => {
  const { world, keys, prune } = await keeping();
  await world.start('scale t replicas=3');
  await world.ask('pause 1');
  await world.run('config t retention.ms=9999999999');
  const ofFirst = async () => (await keys()).filter((key) => key.startsWith('job:1'));
  const before = await ofFirst();
  world.cluster.advance(2 * DAY);
  expect(await prune(0, DAY)).toBe(1);
  expect(await ofFirst()).toEqual(before);

  await world.ask('resume 1', APPROVER);
  await world.finish(1);
  expect(await prune(0.9, DAY)).toBe(0);
  expect(await prune(0, 0)).toBe(0);
  expect(await prune(1.1, DAY)).toBe(1);
  expect(await ofFirst()).toEqual([]);
});

it("alerts about other people's moves stay until Slack has them, and later ones are still posted", async () => {
  const { world, keys, prune } = await keeping();
  const { store, cluster } = world;
  async function alert(key) {
    const events = [{ type: 'alerted', at: cluster.now, alert: { key, message: key, topics: [], offers: [] } }];
    const record = { format: 1, cluster: 'prod', flights: [], paces: {}, alerts: [] };
    await store.savePass({ clusterId: 'model', epoch: await store.newEpoch('model'), watch: { record, events } });
    await prune(0);
    await world.step();
  }
  await alert('first');
  await alert('second');
  await prune(0);
  expect(await keys()).not.toContain('watch:model:events');
  await alert('third');
  expect(world.alerts().map((text) => text.split('\n')[1])).toEqual(['first', 'second', 'third']);
});

it('a terminal prunes where there is no serve', async () => {
  const { world, prefix, keys } = await keeping();
  await world.run('config t retention.ms=9999999999');
  world.cluster.advance(2 * DAY);
  const job = await world.job(await world.start('scale t replicas=3'));
  const queues = openQueues({ url: redisUrl(), prefix }, log);
  const deps = { store: world.store, queues, log, now: () => world.cluster.now, keepHistoryMs: DAY };
  await attend(deps, { kafka: async () => world.kafka }, job, AbortSignal.timeout(200));
  await queues.close();
  expect(await keys()).toContain('job:2');
  expect(await keys()).not.toContain('job:1');
});

it('a queue keeps nothing of its finished jobs, and trims its stream of events', async () => {
  const { prefix, redis, keys } = await keeping();
  const queues = openQueues({ url: redisUrl(), prefix }, log);
  let runs = 0;
  const consumer = queues.consume('q', async () => {
    if (++runs % 2 === 0) throw new Error('failed');
  });
  for (let sent = 0; sent < 4000; sent++) queues.wake('q');
  await vi.waitFor(() => expect(runs).toBe(4000), { timeout: 50_000 });
  await consumer.close();
  await queues.close();
  expect((await keys()).filter((key) => !/^bull:q:(events|id|meta|marker|stalled-check)$/.test(key))).toEqual([]);
  // Each job makes at least four events, and Redis trims by whole blocks.
  expect(await redis.xlen(`${prefix}:bull:q:events`)).toBeLessThan(10_500);
});
