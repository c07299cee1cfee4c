import { range } from 'es-toolkit';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished } from 'vitest';
import { LISTS, RATES } from '../../src/domain/throttle.ts';
import { migrationWorld } from './migration.ts';
import { Crash, createWorld, GB, MB, MINUTE, redisUrl, ring, SECOND } from './world.ts';

const NAMES = ['a', 'b', 'c'];
const three = (replicas, bytes = 2 * MB) => NAMES.map((name) => ({ name, assignment: ring(2, replicas), bytes }));

/** One for each kind of step, and one for the revert that they share. `begin` returns the approved job. */
const SCENARIOS = {
  reassign: {
    topics: three(2),
    begin(world) {
      world.cluster.brokers.get(2).settings[RATES.leader] = '70000000';
      world.cluster.topics.get('b').settings[LISTS.leader] = '5:5';
      return world.start('scale * replicas=3');
    },
  },
  'add partitions and await readers': {
    topics: three(2),
    begin(world) {
      world.cluster.groups.set('stopped', { committed: NAMES.map((topic) => ({ topic, partition: 0, offset: '9' })) });
      return world.start('scale * partitions=3');
    },
  },
  elect: {
    topics: three(3),
    async begin(world) {
      await world.run('scale * replicas=2');
      for (const name of NAMES) world.cluster.reassign(name, 0, world.cluster.replicas(name)[0].slice(1));
      return world.start('undo 1');
    },
  },
  abort: {
    topics: three(2),
    begin(world) {
      for (const name of NAMES) {
        world.cluster.reassign(name, 0, [1, 2, 3]);
        world.cluster.lag(name, 0, 3);
      }
      return world.start('abort *');
    },
  },
  configure: {
    topics: three(2),
    begin(world) {
      for (const name of NAMES) world.cluster.topics.get(name).settings[LISTS.leader] = '*';
      world.cluster.brokers.get(2).settings[RATES.leader] = '70000000';
      return world.start('unthrottle');
    },
  },
  delete: { topics: three(2), begin: (world) => world.start('delete * accept=recent-writes grace=10s') },
  purge: { topics: three(2), begin: (world) => world.start('purge * before=500 grace=10s') },
  'shorter retention': { topics: three(2), begin: (world) => world.start('config * retention.ms=1d grace=10s') },
  create: { topics: [], done: 1, begin: (world) => world.start('create a partitions=3 replicas=2') },
  offsets: {
    topics: three(2),
    begin(world) {
      world.cluster.groups.set('stopped', { committed: NAMES.map((topic) => ({ topic, partition: 0, offset: '9' })) });
      return world.start('offsets stopped * to=latest');
    },
  },
  migrate: {
    create: (options) =>
      migrationWorld({ ...options, settings: { 'retention.ms': '1000', 'max.message.bytes': '2000' } }),
    done: 1,
    begin(world) {
      world.write(20);
      return world.start('shrink orders partitions=2 soak=0 accept=skew');
    },
  },
  revert: {
    topics: three(2, 400 * MB),
    async begin(world) {
      const id = await world.start('scale * replicas=3 parallel=all canary=0 throttle=20MB/s');
      await world.runUntil(() => world.cluster.moving().length === 3);
      await world.ask(`cancel ${id}`);
      return id;
    },
  },
};

async function play({ topics, begin, create = (options) => createWorld({ topics, ...options }) }, crashAfter) {
  const world = await create({ staleMs: 30 });
  world.cluster.advance(SECOND);
  const job = await begin(world);
  let writes = 0;
  // A new epoch changes nothing that outlasts the next one.
  world.afterWrite = (call) => {
    if (call !== 'newEpoch' && ++writes === crashAfter) throw new Crash();
  };
  const { state, tally } = await world.finish(job, 2 * MINUTE);
  const { cluster } = world;
  const kafka = {
    partitions: [...cluster.partitions()].map(([, { replicas, leader, log }]) => ({
      replicas,
      leader,
      start: log.start,
    })),
    settings: cluster.allSettings(),
    groups: [...cluster.groups],
    harms: cluster.harms,
  };
  const said = {
    summary: (await world.summary(job)).replace(/\d+s|[\d.]+ .?B/g, ''),
    card: (await world.card(job)).split('\n')[2].slice(0, 7),
  };
  await world.close();
  return { writes, outcome: { state, tally, kafka, said } };
}

it.each(Object.keys(SCENARIOS))(
  '%s ends the same after a crash that follows any one write',
  async (name) => {
    const calm = await play(SCENARIOS[name]);
    expect(calm.outcome.tally[name === 'revert' ? 'cancelled' : 'done']).toBeGreaterThanOrEqual(
      SCENARIOS[name].done ?? 3,
    );
    for (const crashAfter of range(1, calm.writes + 1)) {
      expect((await play(SCENARIOS[name], crashAfter)).outcome, `after write ${crashAfter}`).toEqual(calm.outcome);
    }
  },
  180_000,
);

describe('a worker that is frozen, replaced and woken', () => {
  /** Runs a worker until it is about to make that write, and returns what wakes it. */
  async function freezeBefore(world, frozenCall) {
    let thaw;
    let frozen = false;
    const gate = new Promise((resolve) => (thaw = resolve));
    const worker = world.spawn({ beforeWrite: (call) => call === frozenCall && !frozen && (frozen = true) && gate });
    const turns = (async () => {
      while ((await worker.turn()) !== 'fenced') if (!frozen) world.cluster.advance(100);
    })();
    await expect.poll(() => frozen, { interval: 5 }).toBe(true);
    return () => (thaw(), turns);
  }

  it.each(['configure', 'reassign'])('leaves no throttle after its late %s, long after the job ended', async (call) => {
    const world = await createWorld({ topics: three(2) });
    await world.start('scale * replicas=3');
    const thaw = await freezeBefore(world, call);
    await world.finish();
    await world.runFor(MINUTE);
    const layout = NAMES.map(world.cluster.replicas);
    await thaw();
    await world.runFor(10 * SECOND);
    expect([world.cluster.allSettings(), NAMES.map(world.cluster.replicas)]).toEqual([{}, layout]);
  });

  it('leaves none when it wakes in the middle of a later wave at another rate', async () => {
    const world = await createWorld({ topics: three(2, 4 * GB) });
    await world.start('scale * replicas=3');
    const thaw = await freezeBefore(world, 'configure');
    await world.ask('throttle 1 80MB/s');
    await world.untilMoving('c');
    await thaw();
    expect((await world.finish()).tally.done).toBe(3);
    expect(world.cluster.allSettings()).toEqual({});
  });
});

it('leaves no throttle when a Redis failover loses the writes that recorded it', async () => {
  const world = await createWorld({ topics: three(2, GB), prefix: 'failover' });
  const redis = new Redis(redisUrl());
  onTestFinished(() => redis.disconnect());
  await world.start('scale * replicas=3');
  const keys = await redis.keys('failover:*');
  const replica = await Promise.all(keys.map((key) => redis.dumpBuffer(key)));

  await world.untilMoving('a');
  expect(world.cluster.allSettings()).not.toEqual({});
  await redis.del(await redis.keys('failover:*'));
  await Promise.all(keys.map((key, index) => redis.restore(key, 0, replica[index])));

  await world.finish();
  await world.runFor(MINUTE);
  expect([world.cluster.allSettings(), world.cluster.harms]).toEqual([{}, []]);
});
