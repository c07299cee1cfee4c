import { readFileSync } from 'node:fs';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { createWorld, HOUR, redisUrl } from '../engine/world.ts';

/** Every key that format 1 wrote for a few jobs in every state. It must never be written again: add a file instead. */
const STORED = JSON.parse(readFileSync(new URL('format-1.json', import.meta.url), 'utf8'));
const stored = (key, field) => JSON.parse(STORED[key][field]);

async function restoredWorld(prefix) {
  const redis = new Redis(redisUrl());
  onTestFinished(() => redis.disconnect());
  for (const [name, value] of Object.entries(STORED)) {
    const key = `${prefix}:${name}`;
    if (typeof value === 'string') await redis.set(key, value);
    else if (Array.isArray(value)) await redis.rpush(key, ...value);
    else if (value.scored) await redis.zadd(key, ...value.scored);
    else await redis.hset(key, value);
  }
  return { redis, ...(await createWorld({ prefix })) };
}

it('records of format 1 open whole', async () => {
  const { store, ask } = await restoredWorld('whole');
  const parsed = (texts) => Object.values(texts).map((text) => JSON.parse(text));
  for (let id = 1; id <= Number(STORED['last-job']); id++) {
    expect(await store.job(id)).toEqual(stored(`job:${id}`, 'record'));
    expect(await store.plan(id)).toEqual({
      ...stored(`job:${id}`, 'outline'),
      tasks: parsed(STORED[`job:${id}:tasks`]),
    });
    expect(await store.events(id)).toEqual(parsed(STORED[`job:${id}:events`]));
    expect(await store.snapshot(id)).toEqual(STORED[`job:${id}`].snapshot && stored(`job:${id}`, 'snapshot'));
    expect((await ask(`status ${id}`)).text).toContain(`job ${id}`);
  }
  const ledger = parsed(STORED['cluster:model:ledger']);
  expect(await store.ledger('model')).toEqual(expect.arrayContaining(ledger));
  expect(await store.abandoned('model')).toEqual(stored('cluster:model', 'abandoned'));
  expect(await store.watch('model')).toEqual(stored('cluster:model', 'watch'));
  expect((await store.open('model')).map(({ state }) => state)).toEqual(['running']);
  expect((await ask('history grown')).view.data.map(({ job }) => job)).toEqual([2, 1]);
});

it('a record from a newer release is refused rather than misread', async () => {
  const { store, redis } = await restoredWorld('newer');
  await redis.hset('newer:job:1', 'record', JSON.stringify({ ...stored('job:1', 'record'), format: 2 }));
  await expect(store.job(1)).rejects.toThrow('from a newer Steward');
});

it('records of format 1 are pruned, but for unfinished jobs and one whose throttle is still owed', async () => {
  const { store, redis } = await restoredWorld('pruned');
  expect(await store.prune({ clusterId: 'model', now: Date.UTC(2040, 0), keepMs: 400 * 24 * HOUR })).toBe(4);
  const left = (await redis.keys('pruned:*')).map((key) => key.replace('pruned:', ''));
  const gone = /^(job:[1-4]\b|watch:model:events)/;
  expect(left.sort()).toEqual([...Object.keys(STORED).filter((key) => !gone.test(key)), 'swept'].sort());
  expect(await redis.zrange('pruned:changes', 0, '-1')).toEqual(['alone 5']);
  expect(await store.delivery({ clusterId: 'model' })).toEqual({
    ...JSON.parse(STORED['watch:model:delivery']),
    cursor: 0,
  });
});
