import { range } from 'es-toolkit';
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished } from 'vitest';
import { offline } from '../../src/alerts/watch/offline.ts';
import { beforeStart, pastEnd } from '../../src/alerts/watch/out-of-range.ts';
import { Denied, Unreachable } from '../../src/domain/errors.ts';
import { LISTS, RATES } from '../../src/domain/throttle.ts';
import { observeScene } from '../../src/operations/reading/scene.ts';
import { toMessage } from '../../src/slack/blocks.ts';
import { BYSTANDER, createWorld, HOUR, MB, MINUTE, redisUrl, ring, SECOND, topic } from './world.ts';

const DAY = 24 * HOUR;
const MIN_ISR = { settings: { 'min.insync.replicas': '2' } };

/** `orders` has one partition of 1,000 records, unless `topics` say otherwise. */
async function watched(options = {}) {
  const world = await createWorld({ watching: true, topics: [topic('orders', [[1, 2, 3]], MB)], ...options });
  const { cluster, store } = world;
  return Object.assign(world, {
    looks: (count = 3) => world.runFor(count * 10 * SECOND),
    /** Time passes between two looks. */
    async later(ms) {
      cluster.advance(ms);
      await world.looks();
    },
    group(offset, { live = false, id = 'billing', name = 'orders' } = {}) {
      const committed = [offset].flat().map((at, partition) => ({ topic: name, partition, offset: String(at) }));
      cluster.groups.set(id, { committed, members: live ? [new Map([[name, [0]]])] : [] });
    },
    retain(start) {
      cluster.topics.get('orders').partitions[0].log.start = start;
    },
    recreate(records, assignment = [[4]]) {
      cluster.deleteTopic('orders');
      cluster.createTopic(topic('orders', assignment, records * 1000));
    },
    /** As a job's pass does it: the deed is saved, and then the write is sent. */
    async did(kind, item) {
      const deeds = [{ format: 1, at: cluster.now, job: 7, kind, item }];
      await store.savePass({ clusterId: 'model', epoch: await store.newEpoch('model'), deeds });
      expect(await world.kafka[kind]([item])).toEqual([]);
    },
    deleteByJob: () => world.did('deleteTopic', { topic: 'orders', id: cluster.topics.get('orders').id }),
    text: () => world.alerts().join('\n'),
  });
}

describe('a topic', () => {
  it('that is recreated is posted once, with its shape, and closed after a day', async () => {
    const world = await watched();
    await world.looks();
    world.recreate(0, ring(2, 1));
    await world.looks();
    expect(world.alerts()).toEqual([
      "Alert 1 on prod\norders was deleted and created again, with 2 partitions of 1 replica. The old one's records and offsets are gone.\n[Snooze for a day] [Snooze for a week]",
    ]);
    await world.later(DAY);
    expect(world.alerts()).toEqual([expect.stringMatching(/^Closed: alert 1 on prod\nWas: orders was deleted/)]);
  });

  it.each([
    ['while it is watched', true],
    ['before the watch ever ran', false],
  ])('that a job deleted %s is reported when it comes back, until it is deleted again', async (_, seen) => {
    const world = await watched();
    if (seen) await world.looks();
    await world.deleteByJob();
    await world.later(HOUR);
    await world.later(3 * DAY);
    expect(world.alerts()).toEqual([]);
    world.cluster.createTopic(topic('orders', [[4]], 0));
    await world.looks();
    expect(world.text()).toContain('orders, which job 7 deleted, came back with 1 partition of 1 replica.');
    await world.deleteByJob();
    await world.looks();
    expect(world.alerts()).toEqual([expect.stringMatching(/^Closed/)]);
  });

  it('that was deleted and came back while no serve ran is reported', async () => {
    const world = await watched();
    await world.deleteByJob();
    world.cluster.createTopic(topic('orders', [[4]], 0));
    await world.later(DAY);
    expect(world.text()).toContain('which job 7 deleted, came back');
  });

  it('that a job has just created is reported when someone else recreates it', async () => {
    const world = await watched({ topics: [] });
    await world.did('createTopic', { topic: 'orders', assignment: [[1]], settings: {} });
    await world.looks();
    world.recreate(0);
    await world.looks();
    expect(world.text()).toContain('orders was deleted and created again');
  });

  it('that a job deleted must be left with no offsets', async () => {
    const world = await watched();
    await world.deleteByJob();
    world.group(40);
    await world.looks();
    expect(world.text()).toContain('Group billing still has an offset for partition 0 of orders, which job 7 deleted.');
    world.cluster.groups.clear();
    await world.looks();
    expect(world.alerts()).toEqual([expect.stringMatching(/^Cleared/)]);
  });

  it('that has gone is remembered for seven days, whatever its name', async () => {
    const world = await watched({ topics: [topic('__proto__', [[1]])] });
    await world.looks();
    world.cluster.deleteTopic('__proto__');
    const at = world.cluster.now;
    await world.looks();
    world.restart();
    await world.later(6 * DAY);
    expect(await world.store.vanished('model')).toEqual([{ topic: '__proto__', at }]);
    await world.later(DAY);
    expect([await world.store.vanished('model'), world.alerts()]).toEqual([[], []]);
  });

  it('that gains partitions outside Steward is reported', async () => {
    const world = await watched();
    await world.looks();
    await world.kafka.addPartitions([{ topic: 'orders', count: 2, added: [[4, 5, 6]] }]);
    await world.looks();
    expect(world.text()).toContain('orders went from 1 to 2 partitions outside Steward.');
  });
});

describe('a group', () => {
  const stopped = {};
  const live = { live: true };

  it.each([
    ['back while stopped', [500, stopped], [0, stopped], 'reset backwards on orders, by 500 records: from 500 to 0'],
    ['back while live', [500, live], [20, live], 'reset backwards on orders, by 480 records'],
    ['to latest', [100, stopped], [1000, stopped], 'leapt over 900 records of orders with no member seen: from 100'],
    ['past the end', [1000, live], [1001, live], 'is past the end of orders: at 1001 (the log ends at 1000)'],
  ])('that goes %s is reported', async (_, before, after, words) => {
    const world = await watched();
    world.group(...before);
    await world.looks();
    world.group(...after);
    await world.looks(12);
    expect(world.alerts()).toEqual([expect.stringContaining(words)]);
  });

  it('stays reported after it starts and reads on, and a second reset is a second alert', async () => {
    const world = await watched();
    world.group(100);
    await world.looks();
    world.group(500);
    await world.looks(1);
    world.group(600, live);
    await world.looks();
    world.group(600);
    await world.later(HOUR);
    expect(world.alerts()).toEqual([expect.stringMatching(/^Alert 1.*\n.*leapt over 400/)]);
    world.group(1000);
    await world.looks();
    expect(world.alerts()[1]).toContain('from 600 to 1000');
    world.group(600);
    await world.looks();
    expect(world.alerts()).toEqual([expect.stringMatching(/^Closed/), expect.stringMatching(/^Closed/)]);
  });

  it('that retention has passed is reported, and again when it leaps from there', async () => {
    const world = await watched();
    world.group(100);
    world.retain(300);
    await world.looks(5);
    expect(world.text()).toContain('before the start of orders. Deleted before it got there: records 100 to 299');
    world.group(1000, live);
    await world.looks();
    expect(world.alerts()).toEqual([
      expect.stringMatching(/^Cleared/),
      expect.stringContaining("leapt forwards on orders from before the log's start"),
    ]);
  });

  it('that is live and far behind is reported when retention passes it and it resets between two looks', async () => {
    const world = await watched();
    for (const offset of range(100, 108)) {
      world.group(offset, live);
      await world.looks(1);
    }
    world.retain(300);
    world.group(1000, live);
    await world.looks();
    expect(world.text()).toContain('records 107 to 299 (it is now at 1000)');
  });

  it('that is past the end of several partitions has each named with its own end', async () => {
    const world = await watched({ topics: [topic('orders', ring(2, 3), MB)] });
    world.group([1500, 2000]);
    await world.looks();
    expect(world.text()).toContain(
      'at 1500 (the log ends at 500) in partition 0 and at 2000 (the log ends at 500) in partition 1.',
    );
  });

  it('that carries its position onto a new topic is past the end, and has skipped once the log gets there', async () => {
    const world = await watched();
    world.group(40);
    await world.looks();
    world.recreate(12);
    await world.later(HOUR);
    world.group(40);
    await world.looks();
    expect(world.text()).toContain('at 40 (the log ends at 12)');
    expect(world.text()).not.toContain('skipped');
    world.cluster.produce('orders', 0, 78);
    await world.looks();
    expect(world.alerts().slice(1)).toEqual([
      expect.stringMatching(/^Cleared/),
      expect.stringContaining('and so skipped records 0 to 39 in partition 0.'),
    ]);
  });

  it('that is live may have read on from its old position, and one that starts afresh is not blamed', async () => {
    const world = await watched();
    world.group(40, live);
    world.group(40, { id: 'afresh' });
    await world.looks();
    world.recreate(90);
    world.group(90, live);
    world.group(90, { id: 'afresh', live: true });
    await world.looks();
    expect(world.text()).toMatch(/billing was live .* If it kept that position, it skipped records 0 to 39/);
    expect(world.text()).not.toContain('afresh');
  });

  it('that assigns its own partitions and commits rarely is mistaken only once', async () => {
    const world = await watched();
    for (const offset of range(0, 1000, 100)) {
      world.group(offset);
      await world.later(10 * MINUTE);
    }
    await world.later(DAY);
    for (const offset of [950, 1000]) {
      world.group(offset);
      await world.later(10 * MINUTE);
    }
    expect(world.alerts()).toEqual([expect.stringMatching(/^Closed/)]);
  });
});

describe('partitions', () => {
  it('that are offline or below their minimum are reported, and cleared', async () => {
    const world = await watched({ topics: [topic('both', [[1, 2]]), topic('short', [[3, 1, 2]], MB, MIN_ISR)] });
    world.cluster.kill(1);
    world.cluster.kill(2);
    await world.runFor(MINUTE);
    expect(world.text()).toContain(
      'Alert 1 on prod: 2 problems\nboth: partition 0 is offline, with no leader on brokers 1 and 2.\nshort: partition 0 is below min.insync.replicas=2 without brokers 1 and 2',
    );
    world.cluster.start(1);
    world.cluster.start(2);
    await world.runFor(MINUTE);
    expect(world.alerts()).toEqual([expect.stringMatching(/^Cleared: alert 1 on prod/)]);
  });

  it('of 400 topics on one dead broker are one message, which later ones join and which fits Slack', async () => {
    const topics = range(400).map((n) => topic(`t-${n}`.padEnd(249, 'x'), [[1]]));
    const world = await watched({ topics: [...topics, topic('late', [[2]])] });
    world.cluster.kill(1);
    await world.runFor(MINUTE);
    world.cluster.kill(2);
    await world.runFor(7 * MINUTE);
    expect(world.alerts()).toEqual([expect.stringMatching(/^Alert 1 on prod: 401 problems[^]*And 389 more/)]);
    expect(JSON.stringify(toMessage(world.chat.messages[0].view, '/kafka'))).not.toContain('does not fit');
    world.cluster.start(1);
    await world.looks();
    expect(world.alerts()).toEqual([expect.stringMatching(/^Alert 1 on prod: 1 problem left\nlate: /)]);
    expect(world.chat.calls).toBe(3);
  });
});

it('a throttle with nothing moving is reported, with a button that clears it', async () => {
  const world = await watched();
  world.cluster.topics.get('orders').settings[LISTS.leader] = '*';
  world.cluster.brokers.get(2).settings[RATES.leader] = '1000';
  world.cluster.defaultSettings[RATES.follower] = '1000';
  await world.runFor(9 * MINUTE);
  expect(world.alerts()).toEqual([]);
  await world.runFor(2 * MINUTE);
  expect(world.text()).toMatch(/2 problems\norders has a replication throttle.*\nBroker 2 has/);
  await world.click('Plan to unthrottle', 'UREQUESTER');
  await world.ask('approve 1', 'UAPPROVER');
  await world.runFor(2 * MINUTE);
  expect(world.alerts()).toEqual([expect.stringMatching(/^Cleared/)]);
});

it('a throttle stays reported while its broker is away, but not once that broker is retired', async () => {
  const world = await watched();
  for (const broker of [3, 6]) world.cluster.brokers.get(broker).settings[RATES.leader] = '1000';
  await world.runFor(11 * MINUTE);
  for (const broker of [3, 6]) world.cluster.kill(broker);
  await world.runFor(2 * MINUTE);
  expect(world.text()).toMatch(/1 problem left\nBroker 3 has.*\nCleared: Broker 6 has/);
});

describe('snooze', () => {
  async function alerted() {
    const world = await watched();
    world.group(2000, { live: true });
    await world.looks();
    return world;
  }

  it('holds back a problem that recurs, and posts it again if it is there at the end', async () => {
    const world = await alerted();
    expect((await world.click('Snooze for a day')).text).toContain('Snoozed by @UAPPROVER until Tue 2030-01-08');
    await world.looks();
    expect(world.text()).toContain('Snoozed by @UAPPROVER');
    world.cluster.groups.clear();
    await world.later(HOUR);
    world.group(2000, { live: true });
    world.restart();
    await world.later(HOUR);
    expect(world.alerts()).toEqual([expect.stringMatching(/^Cleared/)]);
    await world.later(DAY);
    expect(world.alerts()).toEqual([
      expect.stringMatching(/^Cleared/),
      expect.stringMatching(/^Alert 2.*\n.*past the/),
    ]);
  });

  it('ends in one reminder, and hides no other problem', async () => {
    const world = await alerted();
    await world.ask('snooze #1 for=2 min', 'cli:operator');
    world.group(2000, { id: 'other' });
    await world.runFor(10 * MINUTE);
    expect(world.alerts()).toEqual([
      expect.stringMatching(/^Closed: alert 1 on prod, and posted again after its snooze/),
      expect.stringContaining('Group other'),
      expect.stringMatching(/^Alert 3 on prod\nGroup billing/),
    ]);
  });

  it('is for approvers, and for alerts that exist', async () => {
    const world = await alerted();
    await expect(world.ask('snooze 1', BYSTANDER)).rejects.toThrow("Only prod's approvers");
    await expect(world.ask('snooze 2')).rejects.toThrow('There is no alert 2 on prod.');
    await expect(world.service.ask('snooze 1', { actor: 'cli:operator', dryRun: true })).rejects.toThrow('no dry run');
    expect(await world.store.snoozes('model')).toEqual([]);
  });
});

describe('the watch', () => {
  it('finds what happened while it was down, and repeats nothing, however often it restarts', async () => {
    const world = await watched();
    world.group(100);
    await world.looks();
    world.group(1000);
    world.cluster.advance(5 * MINUTE);
    for (let look = 0; look < 6; look++) {
      world.restart();
      await world.looks(1);
    }
    expect(world.alerts()).toEqual([expect.stringContaining('leapt over 900')]);
  });

  it('posts once when two processes look at once, and when Slack was away', async () => {
    const world = await watched();
    await world.looks();
    world.recreate(0);
    await Promise.all([world.spawn().watch.round(), world.spawn().watch.round()]);
    world.chat.fault = new Unreachable('Slack is down');
    await world.looks();
    world.chat.fault = undefined;
    await world.looks();
    expect(world.alerts()).toHaveLength(1);
  });

  it.each([
    ['groups', new Denied('no')],
    ['offsets', new Unreachable('no')],
    ['settings', new Denied('no')],
    ['moves', new Denied('no')],
  ])('keeps its alerts and its other rules when it cannot read %s', async (call, error) => {
    const topics = [topic('orders', [[1]], MB), topic('short', [[2, 3, 4]], MB, MIN_ISR), topic('other', [[1]])];
    const world = await watched({ topics });
    world.group(2000);
    for (const broker of [3, 4]) world.cluster.lag('short', 0, broker);
    await world.looks(5);
    const before = world.alerts();
    expect(before).toHaveLength(2);

    world.kafka[call] = () => Promise.reject(error);
    world.cluster.addPartition(world.cluster.topics.get('other'), [1]);
    const { watch, notify } = world.spawn();
    for (let look = 0; look < 10; look++) {
      world.cluster.advance(10 * SECOND);
      await watch.round();
    }
    await notify();
    expect(world.alerts()).toEqual([...before, expect.stringContaining('other went from 1 to 2')]);
  });

  it('writes only what has changed', async () => {
    const world = await watched({ prefix: 'frugal', topics: range(200).map((n) => topic(`t-${n}`, [[1]], MB)) });
    for (const n of range(200)) world.group(5, { id: `g-${n}`, name: `t-${n}`, live: true });
    await world.looks();
    const redis = new Redis(redisUrl());
    onTestFinished(() => redis.disconnect());
    await redis.del('frugal:watch:model:topics', 'frugal:watch:model:readings');
    world.group(6, { id: 'g-1', name: 't-1', live: true });
    world.cluster.produce('t-2', 0, 10);
    await world.looks();
    expect(await redis.hkeys('frugal:watch:model:readings')).toEqual(['t-1 g-1']);
    expect(await redis.exists('frugal:watch:model:topics')).toBe(0);
  });

  it('has rules for the present that need no memory', async () => {
    const world = await watched({ topics: [topic('orders', [[1]], MB), topic('down', [[2]])] });
    world.group(2000, { id: 'ahead' });
    world.group(1, { id: 'behind' });
    world.retain(10);
    world.cluster.kill(2);
    world.cluster.advance(MINUTE);
    const scene = { ...(await observeScene(world.kafka)), ledger: [] };
    const found = [offline, pastEnd, beforeStart].flatMap((rule) => rule.find(scene));
    expect(found.map(({ subject }) => subject)).toEqual(['down', 'orders ahead', 'orders behind']);
  });
});

describe('nothing is posted for', () => {
  it('a rolling restart, even of topics that cannot spare a broker', async () => {
    const topics = [topic('one', ring(6, 1)), topic('two', ring(6, 2), MB, MIN_ISR), topic('orders', ring(6, 3))];
    const world = await watched({ topics });
    world.group([5, 5, 5, 5, 5, 5], { name: 'one' });
    for (const broker of range(1, 7)) {
      world.cluster.kill(broker);
      await world.runFor(3 * MINUTE);
      world.cluster.start(broker);
      await world.runFor(2 * SECOND);
    }
    await world.runFor(MINUTE);
    expect(world.alerts()).toEqual([]);
  });

  it('a slow throttled job that adds partitions and replicas', async () => {
    const world = await watched({ topics: [topic('orders', [[1]], 800 * MB, MIN_ISR)] });
    world.group(5);
    await world.looks();
    const { state } = await world.run('scale orders partitions=3 replicas=3 throttle=2MB/s');
    await world.runFor(12 * MINUTE);
    expect([state, world.alerts()]).toEqual(['done', []]);
  });

  const at = { topic: 'orders', partition: 0 };
  it.each([
    ['moves a group back', (world) => world.did('commit', { ...at, group: 'billing', offset: '0' })],
    ['moves a group on', (world) => world.did('commit', { ...at, group: 'billing', offset: '900' })],
    ['purges unread records', (world) => world.did('truncate', { ...at, offset: '800' })],
    [
      'shortens retention',
      async (world) => {
        await world.did('configure', {
          resource: { type: 'topic', name: 'orders' },
          settings: { 'retention.ms': '1' },
        });
        await world.runFor(5 * MINUTE);
        world.retain(800);
      },
    ],
    [
      'creates a topic that one deleted',
      async (world) => {
        await world.deleteByJob();
        world.cluster.advance(SECOND);
        await world.did('createTopic', { topic: 'orders', assignment: [[1]], settings: {} });
        world.cluster.produce('orders', 0, 1000);
      },
    ],
  ])('a job that %s, nor for the group that then starts', async (_, act) => {
    const world = await watched();
    world.group(500);
    await world.looks();
    await act(world);
    await world.looks(6);
    await world.later(8 * DAY);
    world.group(1000, { live: true });
    await world.looks(6);
    expect(world.alerts()).toEqual([]);
  });

  it.each([
    ['offsets billing orders to=earliest'],
    ['offsets billing orders to=latest'],
    ['offsets billing orders to=latest', 'undo 1'],
    ['purge orders before=all accept=unread'],
    ['delete orders accept=unread,recent-writes'],
    ['create more partitions=2 replicas=3', 'scale more partitions=4'],
  ])('%s', async (...commands) => {
    const world = await watched();
    world.group(500);
    await world.looks();
    for (const words of commands) {
      expect(await world.run(words)).toMatchObject({ state: 'done', changed: true });
      await world.looks(6);
    }
    expect(world.alerts()).toEqual([]);
  });

  it('a busy cluster, with retention on the heels of its readers', async () => {
    const moment = fc.record({ written: fc.integer({ min: 20, max: 90 }), lag: fc.nat(15), late: fc.boolean() });
    const busy = fc.asyncProperty(fc.array(moment, { minLength: 40, maxLength: 40 }), async (moments) => {
      const world = await watched({ topics: [topic('orders', [[1, 2]], 0), topic('emptied', [[1]], MB)] });
      world.cluster.topics.get('emptied').partitions[0].log.start = 1000;
      world.group(999, { id: 'before-a-marker', name: 'emptied' });
      let end = 0;
      for (const [index, { written, lag, late }] of moments.entries()) {
        world.cluster.produce('orders', 0, written);
        const lateCommit = late && index % 3 === 0 ? Math.max(0, end - 40) : undefined;
        end += written;
        world.group(lateCommit ?? end - lag, { live: true });
        world.group(end - lag, { id: 'assigns-itself' });
        world.retain(end - 10);
        await world.looks(1);
      }
      expect(world.alerts()).toEqual([]);
    });
    await fc.assert(busy, { numRuns: 15, seed: 6 });
  });
});
