import { range } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { LISTS, RATES } from '../../src/domain/throttle.ts';
import { createWorld, GB, MB, MINUTE, SECOND } from './world.ts';

const one = (more = {}) => [{ name: 't', assignment: [[1, 2]], bytes: 3 * GB, ...more }];
const abc = [...'abc'];
const rateOf = (world, id, side) => Number(world.cluster.brokers.get(id).settings[RATES[side]]);

describe('throttles end as they were found', () => {
  const endings = {
    success: async () => {},
    cancel: (world) => world.ask('cancel 1'),
    skip: (world) => world.ask('skip 1 t'),
    'a cancel from outside': async (world) => world.cluster.reassign('t', 0, null),
    'a pause during the last wave': async (world) => {
      await world.ask('pause 1');
      await world.runFor(5 * MINUTE);
    },
  };
  const found = {
    nothing: () => {},
    "an operator's rate and * list": ({ cluster }) => {
      cluster.brokers.get(2).settings[RATES.leader] = '900000000';
      cluster.brokers.get(3).settings[RATES.follower] = '30000000';
      cluster.topics.get('t').settings[LISTS.leader] = '*';
    },
    "an operator's list": ({ cluster }) => (cluster.topics.get('t').settings[LISTS.follower] = '7:1, 0:3'),
    'a cluster-wide default': ({ cluster }) => (cluster.defaultSettings[RATES.follower] = '40000000'),
  };
  const cases = Object.keys(endings).flatMap((ending) =>
    Object.keys(found).flatMap((start) => [0, 400].map((staleMs) => [ending, start, staleMs])),
  );

  it.each(cases)('after %s, having found %s, with reads %i ms stale', async (ending, start, staleMs) => {
    const settings = { 'cleanup.policy': 'compact', 'retention.ms': '1234' };
    const world = await createWorld({ racks: abc, topics: one({ settings }), staleMs });
    found[start](world);
    world.cluster.advance(SECOND);
    const before = world.cluster.allSettings();
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    await world.runFor(3 * SECOND);
    expect(world.cluster.rateOn('follower', world.cluster.topics.get('t'), 0, 3)).toBeLessThanOrEqual(50 * MB);
    await endings[ending](world);
    await world.finish();
    expect(world.cluster.allSettings()).toEqual(before);
    await world.runFor(10 * SECOND);
    expect(await world.store.hasWork('model')).toBe(false);
  });

  it('on a broker that returns from the dead after the job has ended', async () => {
    const world = await createWorld({ racks: abc, topics: one() });
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    world.cluster.kill(3);
    await world.runFor(10 * SECOND);
    await world.ask('cancel 1');
    await world.finish();
    expect(await world.summary()).toContain('The throttle on broker 3 cannot be restored yet');
    expect(Object.keys(world.cluster.allSettings())).toEqual(['3']);
    await world.runFor(10 * MINUTE);
    world.cluster.start(3);
    await world.runFor(10 * SECOND);
    expect(world.cluster.allSettings()).toEqual({});
  });

  it('except that a value which someone sets meanwhile is theirs to keep', async () => {
    const world = await createWorld({ racks: abc, topics: one() });
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    world.cluster.brokers.get(1).settings[RATES.leader] = '45000000';
    world.cluster.topics.get('t').settings[LISTS.leader] += ',9:9';
    await world.finish();
    expect(world.cluster.allSettings()).toEqual({ 1: { [RATES.leader]: '45000000' }, t: { [LISTS.leader]: '9:9' } });
  });

  it('and an equal rate that someone sets long afterwards is left alone', async () => {
    const world = await createWorld({ racks: abc, topics: one({ bytes: MB }) });
    await world.start('scale t replicas=3');
    await world.runUntil(async () => (await world.job()).state === 'done');
    world.cluster.advance(10 * MINUTE);
    world.cluster.brokers.get(1).settings[RATES.leader] = '50000000';
    await world.runFor(10 * SECOND);
    expect(rateOf(world, 1, 'leader')).toBe(50 * MB);
  });
});

describe('the rate', () => {
  it("stays on a shared broker until that broker's last move ends", async () => {
    const topics = [
      { name: 'small', assignment: [[1, 2]], bytes: 100 * MB },
      { name: 'large', assignment: [[2, 1]], bytes: 3 * GB },
    ];
    const world = await createWorld({ racks: abc, topics });
    await world.start('scale * replicas=3 parallel=2 canary=0');
    await world.runUntil(() => world.cluster.moving().length === 2);
    await world.runUntil(async () => (await world.job()).tally.done === 1);
    await world.runFor(10 * SECOND);
    expect([world.cluster.moving(), rateOf(world, 3, 'follower'), world.cluster.topics.get('small').settings]).toEqual([
      ['large'],
      50 * MB,
      {},
    ]);
  });

  it("is set on top of the partitions' traffic, before the wave goes out", async () => {
    const world = await createWorld({ racks: abc, topics: one({ inbound: 80 * MB }) });
    let rates;
    world.beforeWrite = (call) =>
      call === 'reassign' &&
      (rates = [rateOf(world, 1, 'leader'), rateOf(world, 2, 'leader'), rateOf(world, 3, 'follower')]);
    await world.run('scale t replicas=3');
    expect(rates.map((rate) => Math.round(rate / MB))).toEqual([50 + 2 * 80, 50, 50 + 80]);
    expect(world.alerts()).toEqual([]);
  });

  it('follows the traffic when that rises', async () => {
    const world = await createWorld({ racks: abc, topics: one() });
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    world.cluster.topics.get('t').inbound = 70 * MB;
    await world.runFor(15 * SECOND);
    expect(Math.round(rateOf(world, 3, 'follower') / MB)).toBeGreaterThan(100);
  });

  it('that someone else has set is announced, and never raised', async () => {
    const world = await createWorld({ racks: abc, topics: one() });
    world.cluster.brokers.get(3).settings[RATES.follower] = '10000000';
    await world.start('scale t replicas=3');
    expect(await world.card()).toContain('Broker 3 already has a replication rate, as low as 10 MB/s');
    await world.untilMoving('t');
    await world.ask('throttle 1 90MB/s');
    await world.runFor(10 * SECOND);
    expect([rateOf(world, 3, 'follower'), rateOf(world, 1, 'leader')]).toEqual([10 * MB, 90 * MB]);
  });

  it("above the cluster's limit needs an approver", async () => {
    const world = await createWorld({ racks: abc, topics: one() });
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    for (const rate of ['101MB/s', 'off'])
      await expect(world.ask(`throttle 1 ${rate}`)).rejects.toThrow('A rate above 100 MB/s needs an approver');
    await world.ask('throttle 1 off', 'UAPPROVER');
    await world.step();
    expect([world.cluster.moving(), world.cluster.allSettings()]).toEqual([['t'], {}]);
  });
});

it('reports a throttle that is stripped, puts it back, and starts nothing unthrottled', async () => {
  const world = await createWorld({
    racks: abc,
    topics: [...one(), { name: 'u', assignment: [[1, 2]], bytes: 4 * GB }],
  });
  const starts = [];
  world.beforeWrite = (call, items) =>
    call === 'reassign' &&
    starts.push(world.cluster.rateOn('follower', world.cluster.topics.get(items[0].topic), 0, 3));
  await world.start('scale * replicas=3');
  await world.untilMoving('t');
  for (const owner of [world.cluster.topics.get('t'), ...world.cluster.brokers.values()]) owner.settings = {};
  expect(await world.runUntil(() => world.alerts().length > 0)).toBeLessThan(15 * SECOND);
  expect(world.alerts()[0]).toContain('Someone removed or changed the throttle on broker 1, broker 2, broker 3 and t');
  await world.finish();
  expect([starts, world.alerts().length, world.cluster.allSettings()]).toEqual([[50 * MB, 50 * MB], 1, {}]);
});

it.each([
  ['a minute of copying', 300, 100 * MB],
  ['what a setting can hold', 3000, 1000],
])('sends a large topic in waves of %s, and lists only the current one', async (_, partitions, size) => {
  const assignment = range(partitions).map((n) => range(3).map((k) => 1001 + ((n + k) % 3)));
  const world = await createWorld({
    racks: Array(4).fill(undefined),
    firstId: 1001,
    topics: [{ name: 't', assignment, bytes: partitions * size }],
  });
  const waves = [];
  world.afterWrite = (call, items) => {
    if (call !== 'reassign') return;
    const list = world.cluster.topics.get('t').settings[LISTS.follower];
    waves.push({ size: items.length, listed: list === items.map(({ partition }) => `${partition}:1004`).join() });
  };
  expect((await world.run('scale t replicas=4')).tally.done).toBe(1);
  expect(waves.length).toBeGreaterThan(3);
  expect(waves.filter((wave) => !wave.listed || wave.size * size > 3 * GB)).toEqual([]);
});
