import { range } from 'es-toolkit';
import { expect, it } from 'vitest';
import { Unreachable } from '../../src/domain/errors.ts';
import { RATES } from '../../src/domain/throttle.ts';
import { APPROVER, createWorld, dead, GB, MB, MINUTE, noRacks, ring, SECOND, topic } from './world.ts';

const MIN2 = { settings: { 'min.insync.replicas': '2' } };

it('draining a live and a dead broker together does not wait for the dead one', async () => {
  const world = await createWorld({ racks: noRacks(5), topics: [topic('t', [[4, 5, 1]])] });
  dead(world, 5);
  await world.start('drain 4 5');
  await world.runFor(10 * MINUTE);
  expect((await world.job()).state, await world.card()).toBe('done');
});

it('elect ends while a follower is dead', async () => {
  const world = await createWorld({
    racks: noRacks(3),
    topics: [
      topic(
        't',
        range(4).map(() => [1, 2, 3]),
      ),
    ],
  });
  dead(world, 3);
  await world.start('elect');
  await world.runFor(10 * MINUTE);
  expect((await world.job()).state, await world.card()).toBe('done');
});

it('a job does not start and revert in a loop beside a resting urgent drain', async () => {
  const world = await createWorld({
    racks: noRacks(3),
    topics: [topic('a', [[3]], MB), topic('b', [[3]]), topic('x', [[1, 2]], 200 * MB)],
  });
  await world.ask('scale x replicas=3 throttle=45MB/s');
  await world.start('drain 3 urgent=yes reason=smoke pause=15m');
  await world.runFor(10 * SECOND);
  await world.ask('approve 1', APPROVER);
  let writes = 0;
  world.afterWrite = (call) => call === 'reassign' && writes++;
  await world.runFor(2 * MINUTE);
  expect([writes, await world.card()]).toEqual([0, expect.stringContaining('Waiting for job 2')]);
});

it('a job does not take its own move for new ill health', async () => {
  const world = await createWorld({
    racks: noRacks(3),
    topics: range(6).map((n) => topic(`t${n}`, [[1]], (n + 1) * GB, MIN2)),
  });
  await world.run('scale t* replicas=3 parallel=2 canary=0');
  expect(world.alerts(), world.alerts()[0]).toEqual([]);
});

it('a wave does not wait for ever to measure a leader that reports no sizes', async () => {
  const world = await createWorld({ racks: noRacks(3), topics: [topic('t', [[1, 2]], 2 * GB)] });
  const { logDirs } = world.kafka;
  const failure = { code: 'KAFKA_STORAGE_ERROR', message: 'no', transient: false };
  world.kafka.logDirs = async (ids, only) => (await logDirs(ids, only)).set(1, { ok: false, failure });
  await world.start('scale t replicas=3 accept=disk-unknown');
  await world.runFor(10 * MINUTE);
  expect((await world.job()).state, await world.card()).toBe('done');
});

it('a job that waits for a topic set aside does not hold up unrelated jobs', async () => {
  const world = await createWorld({ racks: noRacks(4), topics: [topic('x', [[1]], 90 * GB), topic('y', [[3]], MB)] });
  await world.ask('scale x replicas=2');
  await world.start('scale x replicas=3');
  await world.untilMoving('x');
  await world.ask('approve 1', APPROVER);
  world.cluster.kill(1);
  await world.runFor(35 * MINUTE);
  await world.start('scale y replicas=2');
  await world.runFor(40 * MINUTE);
  expect((await world.job(3)).state, await world.card(3)).toBe('done');
});

it('bursty writes raise the outrun alert once', async () => {
  const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 90 * GB)] });
  world.cluster.brokers.get(2).settings[RATES.follower] = String(10 * MB);
  await world.start('scale t replicas=2');
  await world.untilMoving('t');
  for (const n of range(20)) {
    world.cluster.topics.get('t').inbound = n % 2 ? 5 * MB : 20 * MB;
    await world.runFor(MINUTE);
  }
  expect(world.alerts().length).toBeLessThanOrEqual(2);
});

it('an upload that keeps failing does not hold back alerts', async () => {
  const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 90 * GB)] });
  world.chat.upload = async () => {
    throw new Unreachable('Slack did not take the message (timeout).');
  };
  await world.start('scale t replicas=2');
  await world.untilMoving('t');
  world.cluster.kill(2);
  await world.runFor(10 * MINUTE);
  expect(world.alerts().length).toBe(1);
});

it("a terminal's job that is left with serve alerts somebody", async () => {
  const world = await createWorld({ racks: noRacks(2), topics: [topic('t', [[1]], 90 * GB)] });
  await world.service.ask('scale t replicas=2 at=1m', { actor: 'cli:me' });
  await world.service.shown(1);
  await world.service.ask('approve 1', { actor: 'cli:me' });
  await world.untilMoving('t');
  world.cluster.kill(2);
  await world.runFor(10 * MINUTE);
  expect([(await world.job()).alerts.length, world.alerts().length]).toEqual([1, 1]);
});

it('the canary of a growth is the smallest topic that holds data', async () => {
  const world = await createWorld({
    topics: [topic('a-huge', ring(2, 2), 900 * GB), topic('b-small', ring(2, 2), MB)],
  });
  expect((await world.plan('scale * partitions=4')).names[0]).toBe('b-small');
});

it('a drain takes the last live copy before a healthy canary and its pause', async () => {
  const world = await createWorld({ topics: [topic('a', [[1, 2, 3, 6]], MB), topic('b', [[1, 6]], GB)] });
  dead(world, 6);
  expect((await world.plan('drain 6 urgent=yes reason=fire pause=15m')).names[0]).toBe('b');
});
