import { range } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { RATES } from '../../src/domain/throttle.ts';
import { APPROVER, createWorld, dead, GB, HOUR, MINUTE, noRacks, ring, SECOND, topic } from './world.ts';

const MIN2 = { settings: { 'min.insync.replicas': '2' } };
const first = (world, name) => world.cluster.topics.get(name).partitions[0];
const throttled = (world, name, id) =>
  world.cluster.rateOn('follower', world.cluster.topics.get(name), 0, id) !== undefined;

describe('data and throttles', () => {
  it('setting aside keeps the in-sync copy that holds a partition at min ISR', async () => {
    const world = await createWorld({ racks: noRacks(3), topics: [topic('t', [[1, 2]], 2 * GB, MIN2)] });
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    world.cluster.kill(2);
    await world.runFor(5 * MINUTE);
    expect(first(world, 't').isr).toEqual([1, 3]);
    await world.runFor(30 * MINUTE);
    expect(first(world, 't').isr).toEqual([1, 3]);
  });

  it('a move left running by a cancel keeps its throttle', async () => {
    const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 9 * GB)] });
    await world.start('scale t replicas=2');
    await world.untilMoving('t');
    dead(world, 1);
    await world.ask('cancel 1');
    await world.runFor(MINUTE);
    world.cluster.start(1);
    await world.runFor(20 * SECOND);
    expect([world.cluster.moving(), throttled(world, 't', 2)]).toEqual([['t'], true]);
    expect(await world.summary()).toContain('t is still moving, and the throttle stays until that ends');
    await world.runUntil(async () => !(await world.store.hasWork('model')));
    expect([world.cluster.moving(), world.cluster.allSettings()]).toEqual([[], {}]);
  });

  it('a move whose cancel Kafka did not take for 40 s keeps its throttle', async () => {
    const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 9 * GB)] });
    await world.start('scale t replicas=2');
    await world.untilMoving('t');
    world.options.refuse = (call) => (call === 'reassign' ? 'UNREACHABLE' : undefined);
    await world.ask('cancel 1');
    await world.runFor(45 * SECOND);
    world.options.refuse = undefined;
    await world.runFor(20 * SECOND);
    expect([world.cluster.moving(), throttled(world, 't', 2)]).toEqual([['t'], true]);
    expect(await world.summary()).toContain('t is still moving, and the throttle stays until that ends');
    await world.runUntil(async () => !(await world.store.hasWork('model')));
    expect([world.cluster.moving(), world.cluster.allSettings()]).toEqual([[], {}]);
  });

  it('a cancel is not sent on evidence from before a slow read', async () => {
    const settings = { 'unclean.leader.election.enable': 'true' };
    const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 90 * GB, { settings })] });
    await world.start('scale t replicas=2');
    await world.untilMoving('t');
    await world.ask('cancel 1');
    const read = world.kafka.settings;
    world.kafka.settings = async (...args) => {
      const answer = await read(...args);
      if (world.cluster.brokers.get(1).up) dead(world, 1);
      return answer;
    };
    await world.runFor(2 * MINUTE);
    expect(world.cluster.harms).toEqual([]);
  });

  it('a rate of ours is restored after six writes that did not land', async () => {
    const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 9 * GB)] });
    await world.start('scale t replicas=2');
    await world.untilMoving('t');
    await world.runFor(5 * SECOND);
    world.options.refuse = (call) => (call === 'configure' ? 'UNREACHABLE' : undefined);
    for (const n of range(1, 8)) {
      world.cluster.topics.get('t').inbound = 2 ** n * 10_000;
      await world.runFor(6 * SECOND);
    }
    world.options.refuse = undefined;
    await world.finish();
    await world.runFor(MINUTE);
    expect(world.cluster.allSettings(), await world.summary()).toEqual({});
  });

  it('a wave that was picked but not sent does not start while paused and past until=', async () => {
    const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 90 * GB)] });
    await world.start('scale t replicas=2 until=1h');
    await world.runUntil(async () => (await world.job()).work.runs[0]?.flights.length > 0);
    expect(world.cluster.moving()).toEqual([]);
    await world.ask('pause 1');
    world.cluster.advance(9 * HOUR);
    await world.runFor(10 * SECOND);
    expect(world.cluster.moving()).toEqual([]);
  });

  it('unthrottle checks again that no move is using the throttle', async () => {
    const settings = { 'follower.replication.throttled.replicas': '*' };
    const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 90 * GB, { settings })] });
    world.cluster.brokers.get(2).settings[RATES.follower] = '1000000';
    await world.ask('unthrottle');
    world.cluster.reassign('t', 0, [1, 2]);
    await world.ask('approve 1', APPROVER);
    await world.runFor(MINUTE);
    expect(throttled(world, 't', 2)).toBe(true);
  });

  it("removing an operator's rate that a move relies on is reported", async () => {
    const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 90 * GB)] });
    const rates = () => ({ [RATES.leader]: '1000000', [RATES.follower]: '1000000' });
    for (const broker of world.cluster.brokers.values()) broker.settings = rates();
    await world.start('scale t replicas=2');
    await world.untilMoving('t');
    await world.runFor(10 * SECOND);
    for (const broker of world.cluster.brokers.values()) broker.settings = {};
    await world.runFor(30 * SECOND);
    expect(world.alerts().length).toBe(1);
  });

  it('a cancel just after growth still gives stopped groups their offsets, and says that they were added', async () => {
    const world = await createWorld({ topics: [topic('t', ring(1, 2))] });
    world.cluster.groups.set('g', { committed: [{ topic: 't', partition: 0, offset: '5' }] });
    await world.start('scale t partitions=2');
    await world.runUntil(async () => world.cluster.replicas('t').length === 2);
    await world.ask('cancel 1');
    await world.finish();
    expect(world.cluster.groups.get('g').committed.map(({ offset }) => offset)).toEqual(['5', '0']);
    expect(await world.summary()).toContain('did partitions 1 → 2');
  });
});

describe('calling a broker empty', () => {
  it('a plan does not say empty while the broker holds a hidden topic', async () => {
    const world = await createWorld({ racks: noRacks(3), topics: [topic('t', [[1, 2]]), topic('hidden', [[3]])] });
    const { layout } = world.kafka;
    world.kafka.layout = async (names) => {
      const seen = await layout(names);
      seen.topics.delete('hidden');
      return seen;
    };
    expect((await world.plan('drain 3')).text).toMatch(/^(?!.*is empty).*Topic hidden is left out or hidden/s);
  });

  it('a drain does not say safe when the disks did not answer', async () => {
    const world = await createWorld({ racks: noRacks(3), topics: [topic('t', [[1, 3]]), topic('hidden', [[3]])] });
    const { layout, logDirs } = world.kafka;
    world.kafka.layout = async (names) => {
      const seen = await layout(names);
      seen.topics.delete('hidden');
      return seen;
    };
    const failure = { code: 'UNREACHABLE', message: 'timed out', transient: true };
    world.kafka.logDirs = async (ids, only) =>
      !only && ids.length === 1 ? new Map([[3, { ok: false, failure }]]) : logDirs(ids, only);
    await world.start('drain 3');
    await world.runFor(2 * MINUTE);
    expect(await world.summary()).toContain('Broker 3 is not known to be empty');
  });

  it('a drain does not say safe while an approved job is about to fill the broker', async () => {
    const world = await createWorld({ racks: noRacks(3), topics: [topic('t', [[1, 3]]), topic('only', [[1]])] });
    world.files.f = JSON.stringify({ version: 1, partitions: [{ topic: 'only', partition: 0, replicas: [3] }] });
    await world.start('drain 3');
    const { job } = await world.ask('apply f', 'cli:me');
    await world.ask(`approve ${job.id}`, APPROVER);
    await world.finish(1);
    expect(await world.summary(1)).toContain('Broker 3 is empty now, but job 2 may put replicas there.');
  });
});
