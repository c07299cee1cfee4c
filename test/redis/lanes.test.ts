import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'es-toolkit';
import { pino } from 'pino';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startRedis } from '../../sandbox/redis.ts';
import { startForwarder } from '../../src/engine/forwarder.ts';
import { connect } from '../../src/redis/connection.ts';
import { keysUnder } from '../../src/redis/keys.ts';
import { laneKeys, laneStore } from '../../src/redis/lanes.ts';
import { openStints } from '../../src/redis/stints.ts';

const server = await startRedis({ durable: false });
const redis = await connect({ url: server.url });
afterAll(() => {
  redis.disconnect();
  return server.stop();
});

function fresh() {
  const keys = keysUnder(randomUUID());
  return { store: laneStore(redis, keys), keys: laneKeys(keys, 1) };
}

const laneAt = (position, partition = 0) => ({
  partition,
  latest: { position: `${position}`, readTo: `${position}`, targets: { 0: `${position}` } },
  records: position,
  bytes: position,
  producers: ['1'],
  committedAt: 0,
});

it('keeps few checkpoints, with the first and the newest, and gaps that are small for their age', async () => {
  const { store, keys } = fresh();
  const { claim } = await store.claimLane({ job: 1, partition: 0 });
  await Promise.all(range(5001).map((serial) => store.saveLane(claim, { lane: laneAt(serial), serial })));
  const kept = (await store.checkpoints(1, 0)).map(({ position }) => Number(position));
  expect(kept[0]).toBe(0);
  expect(kept.slice(-64)).toEqual(range(4937, 5001));
  expect(kept.length).toBeLessThan(300);
  for (const at of range(1, kept.length))
    expect(kept[at] - kept[at - 1]).toBeLessThanOrEqual(1 + (5000 - kept[at - 1]) / 32);
  // Besides the claim and the latest number, nothing is stored that is not read.
  expect(await redis.hlen(keys.checkpoints)).toBe(kept.length + 2);
});

it('saves nothing for a stint that has been replaced', async () => {
  const { store } = fresh();
  const stale = await store.claimLane({ job: 1, partition: 0 });
  const current = await store.claimLane({ job: 1, partition: 0 });
  expect(await store.saveLane(current.claim, { lane: laneAt(9), serial: 0 })).toBe(true);
  expect(await store.saveLane(stale.claim, { lane: laneAt(3), serial: 0 })).toBe(false);
  expect(await store.lanes(1)).toEqual([laneAt(9)]);
  expect(await store.checkpoints(1, 0)).toEqual([laneAt(9).latest]);
});

describe('a throttle', () => {
  /** Makes the last earning that long ago. */
  const age = (keys, seconds) => redis.hincrbyfloat(keys.allowance, 'at', -seconds);

  it('allows its rate on top of what live writes cost', async () => {
    const { store, keys } = fresh();
    expect(await store.earn(1, 1000, 500)).toBe(1000);
    await store.spend(1, 11_000, 110);
    expect(await store.allowance(1)).toBe(-10_000);
    await age(keys, 1);
    const allowance = await store.earn(1, 1000, 500 + 300);
    expect(allowance).toBeGreaterThanOrEqual(-10_000 + 1000 + 300 * 100);
    expect(allowance).toBeLessThanOrEqual(-10_000 + 5000 + 300 * 100);
  });

  it('saves up neither quiet seconds, nor the writes of a pause, nor an earlier rate', async () => {
    const { store, keys } = fresh();
    await store.earn(1, 1e6, 0);
    await store.spend(1, 100, 1);
    for (const _ of range(5)) await age(keys, 2).then(() => store.earn(1, 1e6, 0));
    expect(await store.allowance(1)).toBe(2e6);
    await age(keys, 3600);
    expect(await store.earn(1, 1000, 1e9)).toBe(1000);
  });
});

describe('a tick', () => {
  const log = pino({ level: 'silent' });
  const side = (topic, partitions) => ({ topic, id: topic, partitions });
  const plan = { source: side('old', 6), target: side('new', 2), copy: true };
  const jobOf = (state, forwarding, more) => ({
    id: 1,
    state,
    throttle: null,
    work: { runs: [{ forwarding }], aside: [] },
    ...more,
  });

  it('opens nothing and asks Kafka nothing unless an attended job wants copies', async () => {
    const jobs = [
      jobOf('running'),
      jobOf('cancelling', plan),
      jobOf('running', { ...plan, copy: false }),
      jobOf('running', plan, { id: 2 }),
    ];
    const forwarder = startForwarder({ store: { open: async () => jobs }, isAttended: async ({ id }) => id === 1 });
    await expect(forwarder.tick()).resolves.toBeUndefined();
  });

  it('gives a stint to the lanes that are new, behind, troubled or long uncommitted', async () => {
    const { store } = fresh();
    const lanes = [
      laneAt(5, 0),
      laneAt(4, 1),
      { ...laneAt(5, 2), trouble: 'x' },
      { ...laneAt(4, 3), fault: 'x' },
      { ...laneAt(5, 4), committedAt: -600_000 },
    ];
    const added = [];
    const job = jobOf('running', plan);
    const forwarder = startForwarder({
      store: { ...store, open: async () => [job], lanes: async () => lanes },
      kafka: {
        layout: async (names) => ({ topics: new Map(names.map((name) => [name, { id: name }])) }),
        offsets: async (partitions) => partitions.map((it) => ({ ...it, offset: '5' })),
      },
      openStints: async () => ({ add: (stints) => added.push(stints.map(({ partition }) => partition).sort()) }),
      isAttended: async () => true,
      now: () => 0,
    });
    await forwarder.tick();
    job.state = 'paused';
    await forwarder.tick();
    Object.assign(job, { state: 'running', throttle: 10 });
    await store.earn(1, 10, 30);
    await store.spend(1, 1e6, 1);
    await forwarder.tick();
    expect(added).toEqual([
      [1, 2, 4, 5],
      [2, 4, 5],
      [2, 4, 5],
    ]);
  });

  it('runs several lanes at once across processes, and each lane one stint at a time', async () => {
    const access = { url: server.url, prefix: randomUUID() };
    const [running, turns] = [[], Array(8).fill(0)];
    let [release, overlaps] = [undefined, 0];
    const released = new Promise((resolve) => (release = resolve));
    async function run({ partition }) {
      overlaps += running.includes(partition);
      running.push(partition);
      await released.then(() => sleep(1));
      running.splice(running.indexOf(partition), 1);
      return ++turns[partition] < 3;
    }
    const queues = [1, 2].map(() => openStints(access, log, 'cluster', run));
    onTestFinished(() => Promise.all(queues.map((queue) => queue.close())));
    for (const queue of queues) queue.add(range(8).map((partition) => ({ job: 1, partition })));
    await vi.waitFor(() => expect(running).toHaveLength(8), 20_000);
    release();
    await vi.waitFor(() => expect(turns).toEqual(Array(8).fill(3)), 20_000);
    expect(overlaps).toBe(0);
  });
});
