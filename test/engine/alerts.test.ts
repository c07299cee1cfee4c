import { range } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { Refusal, Unreachable } from '../../src/domain/errors.ts';
import { LISTS, RATES } from '../../src/domain/throttle.ts';
import { APPROVER, createWorld, dead, GB, MB, MINUTE, noRacks, SECOND, topic } from './world.ts';

const abc = [...'abc'];

/** [1,2] on its way to [1,2,3], with ten minutes to go. */
async function midMove({ topics = [], words = 'scale t replicas=3', ...more } = {}) {
  const world = await createWorld({
    racks: abc,
    topics: [{ name: 't', assignment: [[1, 2]], bytes: 30 * GB }, ...topics],
    ...more,
  });
  await world.start(words);
  await world.untilMoving('t');
  await world.runFor(MINUTE);
  return world;
}
const untilAlert = (world) => world.runUntil(() => world.alerts().length > 0);
const copied = (world) => world.cluster.topics.get('t').partitions[0].sizes.get(3);

describe('an alert names the cause', () => {
  it.each([
    [3, 'Broker 3 is down. It is the target for 1 moving partition of t.'],
    [2, 'Broker 2 is down. It is a source for 1 moving partition of t.'],
  ])('when broker %i dies, once, and is marked when it clears', async (broker, message) => {
    const world = await midMove();
    world.cluster.kill(broker);
    world.cluster.advance(3 * SECOND);
    expect(await untilAlert(world)).toBeLessThan(15 * SECOND);
    await world.runFor(20 * MINUTE);
    expect(world.alerts()).toEqual([
      `@UREQUESTER @UAPPROVER Alert: job 1 on prod\n${message}\n[Keep waiting] [Skip t] [Cancel]`,
    ]);
    world.cluster.start(broker);
    expect((await world.finish()).tally.done).toBe(1);
    expect(world.alerts()).toEqual([`Cleared: job 1 on prod\nWas: ${message}`]);
  });

  it.each([
    ['goes offline', { diskOffline: true }, 'Broker 3 has an offline disk (/data), which affects the move of t.'],
    ['fills', { totalBytes: 100 * GB, otherBytes: 99 * GB }, "Broker 3's disk is too full: it has 1 GB free"],
  ])('when a disk %s', async (_, fault, message) => {
    const world = await midMove();
    Object.assign(world.cluster.brokers.get(3), fault);
    expect(await untilAlert(world)).toBeLessThan(15 * SECOND);
    expect(world.alerts()).toEqual([expect.stringContaining(message)]);
  });

  it('but not for an offline disk that the move does not use, as it starts or is reverted', async () => {
    const world = await createWorld({ racks: abc, topics: [{ name: 't', assignment: [[1, 2]], bytes: 30 * GB }] });
    world.cluster.brokers.get(3).moreDirs = [{ path: '/broken', offline: true, sizes: new Map() }];
    await world.start('scale t replicas=3');
    await world.runFor(MINUTE);
    await world.ask('cancel 1');
    expect([(await world.finish()).tally.cancelled, world.alerts()]).toEqual([1, []]);
  });

  it('when writes outrun a rate that someone else has set, with the figures', async () => {
    const world = await midMove();
    world.cluster.brokers.get(3).settings[RATES.follower] = '10000000';
    world.cluster.topics.get('t').inbound = 20 * MB;
    await world.runFor(3 * MINUTE);
    const open = world.alerts().filter((alert) => !alert.startsWith('Cleared'));
    expect(open).toHaveLength(1);
    expect(open[0]).toMatch(
      /Writes to t outrun the copy: [\d.]+ MB\/s written, [\d.]+ MB\/s copied, [\d.]+ GB behind. The lowest rate in its way is 10 MB\/s, on broker 3/,
    );
    expect(open[0]).toContain('\n[Keep waiting] [Skip t] [Cancel]');
  });

  it('when nothing has moved for stuckAfter, and not before', async () => {
    const world = await midMove();
    world.cluster.lag('t', 0, 3);
    expect((await untilAlert(world)) / MINUTE).toSatisfy((minutes) => minutes > 4.5 && minutes < 6);
    expect(world.alerts()[0]).toMatch(
      /no progress for 5m.*: 27(\.\d)? GB is left to copy, and broker 3 is not in sync.\n\[Raise the throttle: 100 MB\/s]/,
    );
  });

  it('when Kafka cannot be read, and the job survives it', async () => {
    const world = await midMove();
    world.cluster.controllerUp = false;
    expect(await untilAlert(world)).toBeLessThan(20 * SECOND);
    expect(world.alerts()[0]).toContain("Steward cannot see the cluster. Kafka's controller did not answer.");
    world.cluster.controllerUp = true;
    expect((await world.finish()).tally.done).toBe(1);
    expect(world.alerts()).toEqual([expect.stringContaining('Cleared')]);
  });

  it('when Kafka refuses the login', async () => {
    const world = await midMove();
    world.kafka.layout = () => Promise.reject(new Refusal('Kafka refused the login.'));
    for (const _ of range(12)) await world.step().catch(() => world.cluster.advance(SECOND));
    expect((await world.job()).alerts).toMatchObject([{ message: expect.stringContaining('refused the login') }]);
  });

  it('when a job is due to start and Kafka cannot be read, and not before', async () => {
    const world = await createWorld({ topics: [{ name: 't', assignment: [[1, 2]], bytes: MB }] });
    await world.start('scale t replicas=3 at=2m');
    await world.runFor(10 * SECOND);
    world.cluster.controllerUp = false;
    await world.runFor(100 * SECOND);
    expect(world.alerts()).toEqual([]);
    await world.runFor(30 * SECOND);
    expect(world.alerts()).toEqual([expect.stringContaining('Steward cannot see the cluster')]);
  });

  it('and a long healthy move raises none', async () => {
    const world = await midMove();
    world.cluster.topics.get('t').inbound = 5 * MB;
    await world.finish();
    expect(world.alerts()).toEqual([]);
  });
});

describe('a dead broker', () => {
  it('costs no copied data in a rolling restart', async () => {
    const world = await midMove();
    const writes = [];
    world.afterWrite = (call, items) => call === 'reassign' && writes.push(items);
    for (const broker of [1, 2, 3]) {
      const before = copied(world);
      world.cluster.kill(broker);
      await world.runFor(2 * MINUTE);
      world.cluster.start(broker);
      await world.runFor(10 * SECOND);
      expect(copied(world)).toBeGreaterThan(before);
    }
    expect([(await world.finish()).tally.done, writes]).toEqual([1, []]);
  });

  it('is waited for, then its topic is reverted and set aside, and tried again on its return', async () => {
    const world = await createWorld({
      racks: [...'abcabc'],
      topics: [
        { name: 't', assignment: [[1, 2]], bytes: 30 * GB },
        { name: 'ballast', assignment: [[6]], bytes: 35 * GB },
      ],
    });
    world.cluster.createTopic({ name: 'u', assignment: [[6, 5]], bytes: 40 * GB });
    await world.start('scale t u replicas=3');
    await world.untilMoving('t');
    expect(world.cluster.replicas('t')).toEqual([[1, 2, 3]]);
    world.cluster.kill(3);
    await world.runFor(29 * MINUTE);
    expect(world.cluster.moving()).toEqual(['t']);
    await world.runUntil(async () => (await world.job()).tally.done === 1);
    await world.runFor(MINUTE);
    expect([world.cluster.replicas('t'), world.cluster.replicas('u')[0].length]).toEqual([[[1, 2]], 3]);
    expect(await world.card()).toContain('Waiting for broker 3 to return, for t.');
    expect((await world.thread()).join('\n')).toContain(
      'Set aside t: broker 3 is still down; partition 0 is as before.',
    );
    world.cluster.start(3);
    expect((await world.finish()).tally.done).toBe(2);
    expect([world.alerts().length, world.cluster.allSettings()]).toEqual([1, {}]);
  });

  describe('with many topics set aside', () => {
    /** Half of them need broker 3 and half broker 4, and both die before the job starts to move any. */
    async function shelved(topics) {
      const names = range(topics).map((n) => `t${n}`);
      const world = await createWorld({
        racks: noRacks(4),
        topics: names.map((name) => topic(name, [[1]], MB)),
        policy: { brokerGraceMs: MINUTE },
      });
      const partitions = names.map((name, n) => ({ topic: name, partition: 0, replicas: [1, 3 + (n % 2)] }));
      world.files.plan = JSON.stringify({ partitions });
      await world.ask('apply plan batch=all canary=0', 'cli:operator');
      dead(world, 3, 4);
      await world.ask('approve 1', APPROVER);
      await world.runUntil(async () => (await world.job()).work.waiting?.reason.endsWith(`for ${topics} topics`));
      return world;
    }

    it('keeps a record of the same size, and finishes each as its own broker returns', async () => {
      const [few, many] = [await shelved(30), await shelved(150)];
      const sizeOf = async (world) => JSON.stringify(await world.job()).length;
      expect(await sizeOf(many)).toBeLessThan((await sizeOf(few)) * 1.05);

      many.cluster.start(4);
      await many.runUntil(async () => (await many.job()).tally.done === 75);
      await many.runFor(MINUTE);
      expect(await many.card()).toContain('Waiting for broker 3 to return, for 75 topics.');
      await many.ask('skip 1 t148');
      many.cluster.start(3);
      expect((await many.finish()).tally).toMatchObject({ done: 149, skipped: 1 });
      expect([many.cluster.replicas('t148'), many.cluster.allSettings()]).toEqual([[[1]], {}]);
    });

    it('can be cancelled while the brokers are away', async () => {
      const world = await shelved(60);
      await world.ask('cancel 1');
      expect((await world.finish(1, MINUTE)).state).toBe('cancelled');
    });
  });

  it('gets its grace again when someone says to keep waiting', async () => {
    const world = await midMove();
    world.cluster.kill(3);
    await world.runFor(20 * MINUTE);
    await world.click('Keep waiting');
    await world.runFor(29 * MINUTE);
    expect(world.cluster.moving()).toEqual(['t']);
    await world.runFor(2 * MINUTE);
    expect(world.cluster.moving()).toEqual([]);
    await world.click('Cancel');
    expect((await world.finish()).state).toBe('cancelled');
  });
});

describe('a revert that could lose data is refused', () => {
  /** [4] on its way to [1,2], with only 1 caught up, when 4 dies. */
  async function stranded() {
    const settings = { 'unclean.leader.election.enable': 'true' };
    const world = await createWorld({
      racks: Array(4).fill(undefined),
      topics: [{ name: 't', assignment: [[1, 2]], bytes: GB, settings }],
    });
    await world.run('scale t replicas=1');
    world.cluster.reassign('t', 0, [4]);
    await world.runFor(MINUTE);
    await world.start('undo 1');
    await world.untilMoving('t');
    world.cluster.lag('t', 0, 2);
    await world.runUntil(() => world.cluster.topics.get('t').partitions[0].isr.includes(1));
    world.cluster.kill(4);
    return world;
  }

  it.each([0, 10])('%i s after the last original replica died, and the move is finished instead', async (seconds) => {
    const world = await stranded();
    world.cluster.advance(seconds * SECOND);
    await world.ask('cancel 2');
    await world.runFor(20 * SECOND);
    expect(world.alerts().join()).toContain(
      'partition 0, not reverted because too few live original replicas are in sync',
    );
    world.cluster.catchUp('t');
    await world.finish(2);
    expect([world.cluster.harms, world.cluster.replicas('t')]).toEqual([[], [[1, 2]]]);
  });

  it('and one that cannot finish either is left, and named', async () => {
    const world = await stranded();
    world.cluster.kill(2);
    await world.ask('cancel 2');
    await world.finish(2);
    expect(await world.summary(2)).toContain('left moving: partition 0, not reverted because');
    expect(world.cluster.harms).toEqual([]);
  });
});

describe('our move', () => {
  it.each([
    ['cancelled', null, 'someone cancelled the move of partition 0', [1, 2]],
    ['replaced', [2, 1], 'partition 0', [2, 1]],
  ])('%s from outside is reported, and not sent again', async (_, target, reason, end) => {
    const world = await midMove();
    world.cluster.reassign('t', 0, null);
    if (target) world.cluster.reassign('t', 0, target);
    await world.finish();
    expect(await world.summary()).toMatch(new RegExp(`Failed t: .*${reason}`));
    expect([world.cluster.replicas('t'), world.cluster.allSettings()]).toEqual([[end], {}]);
  });
});

describe("other people's moves", () => {
  async function foreign() {
    const world = await createWorld({
      racks: abc,
      topics: [
        { name: 'theirs', assignment: [[1, 2]], bytes: 30 * GB },
        { name: 'idle', assignment: [[1]] },
      ],
    });
    world.cluster.topics.get('theirs').settings[LISTS.follower] = '0:3';
    world.cluster.brokers.get(3).settings[RATES.follower] = '5000000';
    world.cluster.reassign('theirs', 0, [1, 2, 3]);
    return world;
  }

  it('get the same alerts, in the alert channel, and are never touched unasked', async () => {
    const world = await foreign();
    const writes = [];
    world.afterWrite = (call) => ['reassign', 'configure'].includes(call) && writes.push(call);
    await world.runFor(10 * MINUTE);
    expect(world.alerts()).toEqual([]);
    world.cluster.kill(3);
    await world.runFor(40 * MINUTE);
    expect(world.alerts()).toEqual([
      'Alert: a reassignment on prod that no job owns\nBroker 3 is down. It is the target for 1 moving partition of theirs.\n[Plan to abort theirs]',
    ]);
    expect(writes).toEqual([]);
    await world.click('Plan to abort', 'UREQUESTER');
    await world.ask('approve 1', APPROVER);
    await world.finish();
    await world.runFor(10 * SECOND);
    expect([world.cluster.replicas('theirs'), world.alerts()[0]]).toEqual([
      [[1, 2]],
      expect.stringContaining('Cleared'),
    ]);
  });

  it('keep their throttle unless that is accepted; once aborted it is cleared, and can be put back', async () => {
    const world = await foreign();
    const before = world.cluster.allSettings();
    expect((await world.plan('unthrottle')).blocked).toEqual(['theirs in-use', 'broker 3 in-use']);
    await world.run('abort *');
    await world.run('unthrottle');
    expect(world.cluster.allSettings()).toEqual({});
    await world.run('undo 2');
    expect(world.cluster.allSettings()).toEqual(before);
  });

  it('include our own once Redis has been lost, and not before', async () => {
    const world = await midMove();
    expect((await world.plan('abort t')).text).toContain('job 1 is moving it');
    expect((await world.plan('unthrottle')).tasks).toEqual([]);
    const amnesiac = await createWorld({ cluster: world.cluster });
    await amnesiac.run('abort t');
    await amnesiac.run('unthrottle');
    expect([world.cluster.replicas('t'), world.cluster.allSettings()]).toEqual([[[1, 2]], {}]);
  });
});

it('holds up no Kafka work while Slack is away, and the thread catches up in order', async () => {
  const world = await midMove();
  world.chat.fault = new Unreachable('Slack is down');
  world.cluster.kill(3);
  await world.runFor(MINUTE);
  world.cluster.start(3);
  await world.runUntil(async () => (await world.job()).state === 'done');
  world.chat.fault = undefined;
  await world.finish();
  expect((await world.thread()).slice(-2).map((text) => text.split(/[ :]/)[0])).toEqual(['Cleared', 'Done']);
  expect(await world.card()).toContain('Done in');
});
