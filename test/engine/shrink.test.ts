import { difference, range } from 'es-toolkit';
import { describe, expect, it, vi } from 'vitest';
import { follow } from '../../src/cli/follow.ts';
import { Denied } from '../../src/domain/errors.ts';
import { diceOf } from '../../src/placement/dice.ts';
import { migrationWorld } from './migration.ts';
import { APPROVER, HOUR, MINUTE, REQUESTER, SECOND, topic } from './world.ts';

const DAY = 24 * HOUR;
const COMPACT = { 'cleanup.policy': 'compact' };
const member = (name) => new Map([[name, [0]]]);

async function filled(options = {}, records = 1200) {
  const world = await migrationWorld(options);
  world.write(records);
  return world;
}

async function soaking(options = {}, words = 'partitions=2') {
  const world = await filled(options, 300);
  await world.start(`shrink orders ${words}`);
  await world.untilStage('soak');
  return world;
}

async function cutOver() {
  const world = await soaking({}, 'partitions=2 soak=10s');
  await world.untilStage('retire');
  return world;
}

const copiesIn = (world) => range(2).flatMap((partition) => world.logOf('orders-v2', partition).filter(Boolean)).length;
const logIn = ({ cluster }, name, partition) => cluster.topics.get(name).partitions[partition].log;

it('is in the history of both topics while it is under way', async () => {
  const world = await soaking();
  for (const name of ['orders', 'orders-v2'])
    expect((await world.ask(`history ${name}`)).text).toMatch(/Shrink orders .*\n.*\n.* · under way/);
  expect((await world.ask('history other')).text).toContain('no such topic');
});

it('stays in the history of both topics once it has ended', async () => {
  const world = await cutOver();
  world.cluster.advance(7 * DAY);
  await world.finish();
  for (const name of ['orders', 'orders-v2'])
    expect((await world.ask(`history ${name}`)).text).toContain('Shrink orders');
});

it('says that its throttle is for the whole copy', async () => {
  const world = await soaking();
  expect((await world.ask('throttle 1 1MB/s')).text).toContain('1 MB/s for the whole copy');
});

it('gives no steps for groups when none reads the topic', async () => {
  const world = await soaking({}, 'partitions=2 soak=10s');
  await world.untilStage('writers');
  expect((await world.thread()).join()).toContain('No group reads orders.');
});

describe('the plan', () => {
  it('draws no loads for a topic that is empty', async () => {
    const { text } = await (await migrationWorld()).ask('shrink orders partitions=2');
    expect(text).toContain('1 topic changes');
    expect(text).not.toContain('░');
  });

  it('says all that the approver must know', async () => {
    const settings = {
      'retention.bytes': '1000000000',
      'message.timestamp.type': 'LogAppendTime',
      'max.message.bytes': '2000',
    };
    const world = await filled({ settings });
    world.cluster.createTopic(topic('orders-v2', [[1]], 0));
    world.cluster.groups.set('billing', { members: range(3).map(() => member('orders')) });
    expect((await world.ask('shrink orders partitions=2')).text).toMatchSnapshot();
  });

  it.each(['murmur2', 'crc32'])(
    'recognises %s, and places keys by it where the count is no divisor',
    async (partitioner) => {
      const world = await filled({ partitioner, partitions: 12 });
      const { tasks, text } = await world.plan('shrink orders partitions=5');
      expect([tasks[0].steps[1].partitioner, text]).toEqual([
        partitioner,
        expect.stringContaining('partitions=4 or 6 would merge whole'),
      ]);
    },
  );

  it('tells only why, once it is blocked', async () => {
    const world = await filled({ partitioner: null, partitions: 6 });
    const { text } = await world.plan('shrink orders partitions=4');
    expect(text).toContain('Nothing changes · 1 blocked\nBlocked orders');
    expect(text).not.toMatch(/creates orders-v2/i);
  });

  it('takes an unknown partitioner only to a divisor, and records with no key anywhere', async () => {
    const world = await filled({ partitioner: null, partitions: 6 });
    expect((await world.plan('shrink orders partitions=4')).blocked).toEqual(['orders partitioner']);
    expect((await world.plan('shrink orders partitions=3')).names).toEqual(['orders']);
    const keyless = await migrationWorld({ partitions: 6 });
    keyless.write(100, { key: null });
    expect((await keyless.plan('shrink orders partitions=4')).names).toEqual(['orders']);
  });

  it('takes no other count where the sample cannot show that there are no keys', async () => {
    const world = await migrationWorld({ partitions: 3, partitioner: null });
    expect((await world.plan('shrink orders partitions=2')).blocked).toEqual(['orders partitioner']);
    world.write(60);
    world.write(4200, { key: null });
    expect((await world.plan('shrink orders partitions=2')).blocked).toEqual(['orders partitioner']);
  });

  it('does not believe a partitioner that fits a few keys by chance', async () => {
    const world = await migrationWorld({ partitions: 3 });
    world.write(2000, { keys: 3 });
    expect((await world.plan('shrink orders partitions=2')).blocked).toEqual(['orders partitioner']);
  });

  it('is blocked by skew, and by a history that was placed otherwise, unless that is accepted', async () => {
    const world = await migrationWorld();
    for (const n of range(30)) world.append('orders', 0, { key: Buffer.from(`key-${n}`), value: Buffer.from('early') });
    world.write(6000);
    expect((await world.plan('shrink orders partitions=2')).blocked).toEqual(['orders mixed-keys']);
    const hot = await filled();
    hot.write(900, { keys: 1 });
    expect((await hot.plan('shrink orders partitions=2')).blocked).toEqual(['orders skew']);
    expect((await hot.plan('shrink orders partitions=2 accept=skew')).names).toEqual(['orders']);
  });

  it.each([
    ['orders partitions=4', 'ask for fewer'],
    ['orders partitions=2 until=2h', 'half done'],
    ['app-counts-changelog partitions=1', "Kafka Streams' own"],
    ['order* partitions=2', 'a name has'],
  ])('refuses %s', async (words, message) => {
    const world = await filled({}, 0);
    world.cluster.createTopic(topic('app-counts-changelog', [[1], [2]], 0));
    await expect(world.plan(`shrink ${words}`)).rejects.toThrow(message);
  });

  it('refuses more pairs of partitions than it can keep checkpoints for', async () => {
    const world = await filled({ partitions: 200 }, 0);
    await expect(world.plan('shrink orders partitions=101')).rejects.toThrow('20,200 pairs');
    expect((await world.plan('shrink orders partitions=100')).names).toEqual(['orders']);
  });

  it('never takes a name that exists, or fills a disk', async () => {
    const world = await filled();
    expect((await world.plan('shrink orders partitions=2 to=orders')).blocked).toEqual(['orders exists']);
    for (const broker of world.cluster.brokers.values()) broker.otherBytes = broker.totalBytes - 1000;
    expect((await world.plan('shrink orders partitions=2')).blocked).toEqual(['orders disk-full']);
  });

  it('is what scale points to, having deleted nothing', async () => {
    const world = await filled({ partitions: 6 }, 0);
    expect(await world.plan('scale orders partitions=3')).toMatchObject({
      names: [],
      text: expect.stringMatching(/Nothing changes\n.*shrink <topic> partitions=3/),
    });
  });
});

it('goes from the copy to an offer to delete, in one thread', async () => {
  const world = await filled({ settings: { 'message.timestamp.type': 'LogAppendTime' } });
  world.commit('billing', 'orders', world.ends('orders'));
  world.cluster.groups.set('audit', { members: [member('orders')] });
  await world.start('shrink orders partitions=2');
  await world.untilStage('soak');
  expect(world.cluster.allSettings()['orders-v2']).toEqual({ 'message.timestamp.type': 'CreateTime' });
  world.cluster.advance(2 * DAY - MINUTE);
  await world.runFor(30 * SECOND);
  expect(await world.stage()).toBe('soak');
  await world.untilStage('readers');

  world.policy.requireReason = true;
  const { job, text } = await world.click('Move billing', REQUESTER);
  world.policy.requireReason = false;
  expect(text).toContain('reads none again');
  await world.ask(`approve ${job.id}`, APPROVER);
  await world.finish(job.id);
  expect([world.unread('billing', 'orders-v2'), await world.stage()]).toEqual([[], 'readers']);
  world.cluster.groups.set('audit', { members: [member('orders-v2')] });
  await world.untilStage('retire');
  expect(world.cluster.allSettings()['orders-v2']).toEqual({ 'message.timestamp.type': 'LogAppendTime' });

  world.write(10, { name: 'orders-v2' });
  world.cluster.advance(7 * DAY - MINUTE);
  await world.runFor(30 * SECOND);
  expect(await world.stage()).toBe('retire');
  await world.finish();
  expect((await world.thread()).slice(1).join('\n--\n')).toMatchSnapshot();
  expect(world.cluster.topics.has('orders')).toBe(true);
  expect((await world.click('Plan to delete')).job.confirm).toBe('orders:4');
});

describe("a group's offsets", () => {
  it.each(range(6))('never skip a record, before or after the cut-over, with seed %i', async (seed) => {
    const { pick } = diceOf(seed);
    const world = await filled({ partitions: 6 }, 600);
    world.stint = pick([7, 40, 500]);
    await world.start(`shrink orders partitions=${pick([2, 3, 4])} soak=${seed % 2 ? '0' : '1d'}`);
    await world.untilStage(seed % 2 ? 'retire' : 'soak');
    world.write(50, { name: seed % 2 ? 'orders-v2' : 'orders' });
    const isCaughtUp = () => pick([true, false]);
    world.commit(
      'g',
      'orders',
      world
        .ends('orders')
        .map((end) => (isCaughtUp() ? end : pick(range(end))))
        .slice(0, pick([5, 6])),
    );
    const owed = [...world.unread('g', 'orders'), ...(seed % 2 ? range(600, 650).map((n) => `value-${n}`) : [])];

    const promised = Number(/reads about ([\d,]+)/.exec(await world.carryOver('g'))[1].replace(',', ''));
    const unread = world.unread('g', 'orders-v2');
    expect(difference(owed, unread)).toEqual([]);
    const markers = range(world.ends('orders-v2').length).flatMap((partition) =>
      world.logOf('orders-v2', partition).filter((entry) => !entry),
    );
    expect(promised - (unread.length - owed.length)).toSatisfy((error) => error >= 0 && error <= markers.length);
  });

  it("count as caught up one short of a transaction's marker", async () => {
    const world = await filled({}, 300);
    world.commit('g', 'orders', world.ends('orders'));
    for (const partition of range(4)) world.append('orders', partition);
    await world.start('shrink orders partitions=2');
    await world.untilStage('soak');
    expect([await world.carryOver('g'), world.unread('g', 'orders-v2')]).toEqual([
      expect.stringContaining('reads none again'),
      [],
    ]);
  });

  it.each([
    ['g orders to=job:1', 'name just that topic'],
    ['stranger orders-v2 to=job:1', 'nothing to carry over'],
    ['g orders-v2 to=job:1 only=0', 'no only='],
  ])('are refused for %s', async (words, message) => {
    const world = await soaking();
    world.commit('g', 'orders', [1]);
    world.cluster.groups.set('stranger', { committed: [] });
    await expect(world.ask(`offsets ${words}`)).rejects.toThrow(message);
  });
});

describe('the gate', () => {
  it('stays shut while producers write or a transaction is open, and longer for a topic that is written to seldom', async () => {
    const world = await soaking({}, 'partitions=2 soak=3m');
    await world.runFor(MINUTE);
    world.write(1);
    await world.untilStage('writers');
    for (let writes = 0; writes < 3; writes++) {
      await world.runFor(100 * SECOND);
      world.write(1);
    }
    world.append('orders', 0, { key: Buffer.from('key-1'), value: Buffer.from('open') }, { open: true });
    await world.runFor(10 * MINUTE);
    expect(await world.card()).toContain('Waiting for an open transaction to end');
    world.append('orders', 0);
    delete logIn(world, 'orders', 0).openAt;
    await world.untilStage('retire');
    expect(copiesIn(world)).toBe(305);
  });

  it('stays shut for a write that comes as it is about to open', async () => {
    const world = await soaking({}, 'partitions=2 soak=10s');
    await world.runUntil(async () => (await world.job()).work.runs[0].memo.stage === 'release');
    world.write(1);
    await world.runFor(MINUTE);
    expect(await world.stage()).toBe('writers');
    await world.click('Forward them');
    await world.untilStage('retire');
    expect(copiesIn(world)).toBe(301);
  });

  it.each([new Denied('no right to read'), new Error('no right to read')])(
    'alerts while it cannot check the last records, for %s',
    async (error) => {
      const world = await soaking({}, 'partitions=2 soak=10s');
      await world.untilStage('writers');
      world.beforeRead = () => {
        throw error;
      };
      world.write(1);
      await world.runFor(20 * MINUTE);
      expect(world.alerts().at(-1)).toMatch(/Verifying orders-v2 has been stuck.*: no right to read/);
      world.beforeRead = undefined;
      await world.untilStage('retire');
    },
  );

  it('is not reached past readers without an approver', async () => {
    const world = await filled({}, 300);
    world.commit('abandoned', 'orders', [1]);
    await world.start('shrink orders partitions=2 soak=0');
    await world.untilStage('readers');
    await world.runFor(HOUR);
    await expect(world.click('Go on regardless', REQUESTER)).rejects.toThrow('approver');
    await world.click('Go on regardless');
    await world.untilStage('retire');
  });

  it('is followed by an alert for each late write, which is forwarded only as far as approved', async () => {
    const world = await cutOver();
    world.write(3);
    await world.runFor(MINUTE);
    world.write(2);
    await world.runFor(MINUTE);
    expect([copiesIn(world), world.alerts().at(-1)]).toEqual([
      300,
      expect.stringContaining('up to 3 records since the cut-over'),
    ]);
    await expect(world.click('Forward them', REQUESTER)).rejects.toThrow('approver');
    await world.click('Forward them');
    await world.runFor(MINUTE);
    expect([copiesIn(world), world.alerts().at(-1)]).toEqual([303, expect.stringContaining('up to 2 records')]);
  });
});

describe('after the cut-over', () => {
  it('a lost position, or a last check that sees the producers, does not fail the job', async () => {
    const world = await cutOver();
    world.laneTrouble = { fault: 'its position has expired' };
    await world.store.saveVerification(1, {
      ...(await world.store.verification(1)),
      fault: 'someone else has written',
    });
    world.cluster.advance(7 * DAY);
    expect((await world.finish()).tally.done).toBe(1);
  });

  it('resume in a terminal stays until the job has been looked at, and ends', async () => {
    const world = await cutOver();
    world.cluster.advance(7 * DAY);
    const following = follow(await world.job(), { history: world.store, patiently: true });
    const reads = vi.spyOn(world.store, 'job');
    await expect.poll(() => reads.mock.calls.length, { timeout: 10_000 }).toBeGreaterThan(1);
    await world.finish();
    expect((await following).job.state).toBe('done');
  });

  it('late writes are not forwarded to a topic that has grown, where their keys belong elsewhere', async () => {
    const world = await cutOver();
    await world.kafka.addPartitions([{ topic: 'orders-v2', count: 3, added: [[1, 2]] }]);
    world.write(3);
    await world.runFor(MINUTE);
    expect(world.alerts().at(-1)).toMatch(/has more partitions now[^]*Go on regardless/);
    await world.click('Go on regardless');
    await world.runFor(MINUTE);
    expect([copiesIn(world), (await world.job()).alerts]).toEqual([300, []]);
  });
});

describe('the copy of a busy topic', () => {
  async function trailingBy(lapMs) {
    const world = await filled({}, 300);
    world.afterForwarding = () => (world.write(4), world.cluster.advance(lapMs));
    await world.start('shrink orders partitions=2');
    return world;
  }

  it('has caught up once it gains no more', async () => {
    const world = await trailingBy(20 * SECOND);
    await world.runUntil(async () => (await world.stage()) === 'soak', 10 * MINUTE);
  });

  it('raises an alert if that leaves it far behind', async () => {
    const world = await trailingBy(20 * MINUTE);
    await world.runUntil(() => world.alerts().length > 0, 4 * HOUR);
    expect([await world.stage(), world.alerts()]).toEqual(['copy', [expect.stringContaining('is not gaining')]]);
  });
});

describe('the job stops, and says why,', () => {
  const copied = (world) => world.logOf('orders-v2', 0);
  it.each([
    ['someone else has written to orders-v2', (world) => world.write(1, { name: 'orders-v2' })],
    ['Retention overtook', (world) => (world.laneTrouble = { fault: 'retention overtook the copy' })],
    [
      'and the new one',
      (world) => (world.afterForwarding = () => (copied(world)[copied(world).findLastIndex(Boolean)] = undefined)),
    ],
    ['checksums', (world) => (world.afterForwarding = () => (copied(world).findLast(Boolean).time += 1))],
  ])('on: %s', async (words, spoil) => {
    const world = await soaking();
    world.write(20);
    spoil(world);
    expect((await world.finish()).tally.failed).toBe(1);
    expect(world.alerts().at(-1)).toMatch(new RegExp(`@UREQUESTER @UAPPROVER[^]*Stopped .*${words}`, 'i'));
    expect(await world.summary()).toContain('orders is untouched');
  });

  it('when the new topic is deleted', async () => {
    const world = await soaking();
    world.cluster.deleteTopic('orders-v2');
    await world.finish();
    expect(await world.summary()).toContain('orders-v2 was deleted');
  });
});

it('alerts once when forwarding is stuck, and goes on when it can', async () => {
  const world = await soaking();
  world.laneTrouble = { trouble: 'not enough replicas' };
  world.write(5);
  await world.runFor(20 * MINUTE);
  expect(world.alerts()).toEqual([expect.stringContaining('partition 0: not enough replicas.')]);
  world.laneTrouble = undefined;
  await world.runFor(MINUTE);
  expect(world.alerts()).toEqual([expect.stringContaining('Cleared')]);
});

it('verifies what is left when retention has removed the oldest records first', async () => {
  const world = await filled();
  world.afterForwarding = () => (logIn(world, 'orders', 0).start = 50);
  await world.start('shrink orders partitions=2');
  await world.untilStage('soak');
  expect(await world.summary()).toContain('agree over 1,100 records, apart from those that retention removed first');
});

it.each(['orders', 'orders-v2'])('verifies the rest when retention runs ahead of every reading of %s', async (name) => {
  const world = await filled({}, 4000);
  await world.start('shrink orders partitions=2');
  world.beforeRead = (read, partition, from) => {
    const log = logIn(world, name, 0);
    if (read === name && partition === 0 && from === log.start) log.start = Math.min(from + 100, world.ends(name)[0]);
  };
  world.stint = 2000;
  await world.runUntil(async () => (await world.store.verification(1)).at > 0);
  const { records, partial, fault, trouble } = await world.store.verification(1);
  expect([partial, fault, trouble]).toEqual([true, undefined, undefined]);
  expect(records).toBeGreaterThan(1500);
});

describe('a compacted topic', () => {
  function compact(world, name, partition) {
    const log = world.logOf(name, partition);
    const latest = new Map(log.flatMap((record) => (record ? [[`${record.key}`, record]] : [])));
    for (const [at, record] of log.entries()) if (record && latest.get(`${record.key}`) !== record) log[at] = undefined;
  }

  it('agrees on the latest value of every key, however each side is compacted, in little memory', async () => {
    const world = await filled({ settings: COMPACT, most: 60 });
    world.write(7, { value: null });
    compact(world, 'orders', 0);
    world.afterForwarding = () => compact(world, 'orders-v2', 1);
    await world.start('shrink orders partitions=2');
    await world.untilStage('soak');
    expect(await world.summary()).toContain('the latest values of 493 keys agree');
  });

  it('does not fail on a key that is deleted, and compacted away, in the middle of the comparison', async () => {
    const world = await filled({ settings: COMPACT }, 300);
    await world.start('shrink orders partitions=2');
    world.beforeRead = (name, partition) => {
      if (name !== 'orders' || partition !== 0) return;
      const log = world.logOf('orders', 0);
      if (log[0]) world.append('orders-v2', 0, { key: log[0].key, value: null, producer: 'lane-0' });
      log[0] = undefined;
    };
    await world.runUntil(async () => (await world.stage()) === 'soak', MINUTE);
  });

  it('is compared again before cut-over, which finds a tombstone that was compacted away uncopied', async () => {
    const world = await soaking({ settings: COMPACT }, 'partitions=2 soak=1m');
    const log = world.logOf('orders', 0);
    log[0] = undefined;
    world.append('orders', 0);
    await world.finish();
    expect(await world.summary()).toContain('the latest values of 1 of 300 keys differ');
  });
});

describe('forward=off', () => {
  it('waits until the applications write every record to both topics', async () => {
    const world = await filled({}, 300);
    await world.start('shrink orders partitions=2 forward=off soak=1m');
    await world.runFor(MINUTE);
    expect([world.ends('orders-v2'), world.alerts()]).toEqual([
      [0, 0],
      [expect.stringContaining('300 of 300 records compared are missing')],
    ]);
    for (const n of range(20))
      for (const name of ['orders', 'orders-v2'])
        world.append(name, n % 2, { key: Buffer.from(`k${n}`), value: Buffer.from('both') });
    await world.untilStage('soak');
    expect(await world.summary()).toContain('all of 20 records compared are in orders-v2 too');
    await world.untilStage('retire');
  });

  it('waits until a compacted topic has been refilled', async () => {
    const world = await filled({ settings: COMPACT }, 300);
    await world.start('shrink orders partitions=2 forward=off');
    await world.runFor(MINUTE);
    const records = range(4).flatMap((partition) => world.logOf('orders', partition));
    for (const record of records.slice(1)) world.append('orders-v2', 0, record);
    await world.runFor(5 * MINUTE);
    expect(await world.stage()).toBe('verify');
    world.append('orders-v2', 1, records[0]);
    await world.untilStage('soak');
  });
});

it('can be cancelled in the soak, and names the groups that have moved', async () => {
  const world = await soaking();
  world.commit('eager', 'orders', [1]);
  await world.carryOver('eager');
  await world.ask('cancel 1');
  await world.finish();
  expect(await world.summary()).toMatch(/orders is untouched.*group eager had already moved/);
});

it('tells producers that it has stopped to start again, if it is cancelled at the gate', async () => {
  const world = await soaking({}, 'partitions=2 soak=10s');
  await world.untilStage('writers');
  await world.ask('cancel 1');
  await world.finish();
  expect(await world.summary()).toContain('producers that have stopped must start again on orders.');
});

it('holds up no other work and is paused by none, but guards its topics', async () => {
  const world = await filled();
  world.stint = 1;
  await world.start('shrink orders partitions=2');
  await world.untilStage('copy');
  expect((await world.run('drain 1 urgent=yes reason=disk')).tally.done).toBe(2);
  expect([(await world.job()).state, await world.stage()]).toEqual(['running', 'copy']);
  for (const words of ['purge orders before=all', 'scale orders-v2 partitions=3', 'shrink orders partitions=1']) {
    expect((await world.ask(words)).text).toContain('job 1 is migrating it');
  }
});
