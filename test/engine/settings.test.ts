import { describe, expect, it } from 'vitest';
import { APPROVER, createWorld, dead, HOUR, MINUTE, ring, SECOND, topic } from './world.ts';

const DAY = 24 * HOUR;

async function withSettings(settings) {
  const world = await createWorld({ topics: [topic('t', ring(1, 2), 0, { settings })] });
  for (const days of [5, 1]) world.cluster.produce('t', 0, 10, { time: world.cluster.now - days * DAY });
  return world;
}

describe('config', () => {
  it('shows old and new, leaves other settings alone, and is undone', async () => {
    const before = { 'segment.ms': '60000', 'max.message.bytes': '5000' };
    const world = await withSettings(before);
    const words = 'config t segment.ms=2 hours max.message.bytes=default compression.type=lz4';
    expect((await world.plan(words)).text).toMatchSnapshot();
    world.cluster.topics.get('t').settings.preallocate = 'true';
    await world.run(words);
    expect(world.cluster.allSettings().t).toEqual({
      'segment.ms': '7200000',
      'compression.type': 'lz4',
      preallocate: 'true',
    });
    expect((await world.plan(words)).unchanged).toEqual(['t']);
    await world.run('undo 1');
    expect(world.cluster.allSettings().t).toEqual({ ...before, preallocate: 'true' });
  });

  const COMPACT = { 'cleanup.policy': 'compact' };
  it.each([
    [{}, 'retention.ms=2d', 10],
    [{}, 'retention.ms=6d', 0],
    [{}, 'retention.bytes=5kB', 15],
    [{ 'retention.ms': '-1' }, 'retention.ms=default', 0],
    [{}, 'cleanup.policy=compact', 20],
    [COMPACT, 'cleanup.policy=delete', 0],
    [COMPACT, 'cleanup.policy=default', 0],
    [COMPACT, 'cleanup.policy=[compact, delete] retention.ms=2d', 10],
    [COMPACT, 'delete.retention.ms=default', undefined],
    [COMPACT, 'retention.ms=1h', undefined],
    [{}, 'retention.ms=30d', undefined],
    [{}, 'retention.ms=-1', undefined],
    [{ 'retention.ms': '1000' }, 'retention.ms=default', undefined],
    [{ 'cleanup.policy': 'compact,delete' }, 'cleanup.policy=compact', undefined],
  ])('from %j, %s lets this many records go: %s', async (settings, words, records) => {
    const { job, text } = await (await withSettings(settings)).ask(`config t ${words}`);
    expect([job?.confirm, job?.pacing.graceMs, /up to (\d+)/.exec(text)?.[1]]).toEqual(
      records === undefined ? [undefined, undefined, undefined] : ['t:1', 10 * MINUTE, `${records}`],
    );
  });

  it('treats the undoing of a longer retention like a purge too', async () => {
    const world = await withSettings({ 'retention.ms': `${2 * DAY}` });
    await world.run('config t retention.ms=30d');
    world.cluster.groups.set('slow', { committed: [{ topic: 't', partition: 0, offset: '3' }] });
    expect((await world.plan('undo 1')).blocked).toEqual(['t unread']);
    expect((await world.ask('undo 1 accept=unread')).job.confirm).toBe('t:1');
  });

  it('never puts min.insync.replicas above the replicas, or above those in sync unasked', async () => {
    const world = await withSettings({});
    expect((await world.plan('config t min.insync.replicas=3')).blocked).toEqual(['t min-isr']);
    dead(world, 2);
    expect((await world.plan('config t min.insync.replicas=2')).blocked).toEqual(['t lagging']);
  });

  it('stops if the setting has changed since the plan', async () => {
    const world = await withSettings({});
    await world.ask('config t retention.ms=30d');
    world.cluster.topics.get('t').settings['retention.ms'] = '-1';
    await world.ask('approve 1', APPROVER);
    expect([(await world.finish()).tally.blocked, world.cluster.allSettings().t]).toEqual([
      1,
      { 'retention.ms': '-1' },
    ]);
  });

  it.each([
    ['config t', 'setting=value… is missing'],
    ['config t retention=7d', 'no option "retention"'],
    ['config t retention.ms=', 'needs a value'],
    ['config t retention.ms=1d other', 'expected a duration'],
    ['config t retention.bytes=5Mb', 'number of bytes'],
    ['config t retention.ms=1d retention.ms=2d', 'given twice'],
    ['config t leader.replication.throttled.replicas=*', 'unthrottle'],
  ])('%s is refused', async (words, message) => {
    await expect((await withSettings({})).plan(words)).rejects.toThrow(message);
  });
});

describe('create', () => {
  it('spreads the topic over racks and brokers, and does nothing the second time', async () => {
    const world = await createWorld();
    const words = 'create orders partitions=6 replicas=3 retention.ms=14d';
    expect((await world.plan(words)).text).toMatchSnapshot();
    await world.run(words);
    const lists = world.cluster.replicas('orders');
    expect(lists.map((replicas) => new Set(replicas.map((id) => id % 3)).size)).toEqual(Array(6).fill(3));
    expect(lists.map(([leader]) => leader).sort()).toEqual([1, 2, 3, 4, 5, 6]);
    expect(world.cluster.allSettings()).toEqual({ orders: { 'retention.ms': `${14 * DAY}` } });
    expect((await world.plan(words)).unchanged).toEqual(['orders']);
  });

  it.each([
    ['t partitions=2 replicas=1', 'exists'],
    ['new partitions=1 replicas=7', 'too-few-brokers'],
    ['new partitions=1 replicas=2 min.insync.replicas=3', 'min-isr'],
    ['_schemas partitions=1 replicas=3', 'protected'],
  ])('%s is blocked', async (words, code) => {
    const world = await createWorld({ topics: [topic('t', [[1]])] });
    expect((await world.plan(`create ${words}`)).blocked).toEqual([`${words.split(' ')[0]} ${code}`]);
  });

  it.each([
    ['Steward', (world) => world.run('delete t grace=0')],
    ['someone else', ({ cluster }) => cluster.deleteTopic('t')],
  ])('refuses for 7 days a name that %s deleted', async (_, remove) => {
    const world = await createWorld({ topics: [topic('t', [[1]], 0)], watching: true });
    await world.runFor(MINUTE);
    await remove(world);
    await world.runFor(2 * MINUTE);
    world.cluster.advance(6 * DAY);
    const { job, text } = await world.ask('create t partitions=1 replicas=1');
    expect([job, text]).toEqual([undefined, expect.stringMatching(/deleted on .* use shrink/)]);
    world.cluster.advance(DAY + SECOND);
    expect((await world.run('create t partitions=1 replicas=1')).tally.done).toBe(1);
  });

  it('leaves alone a topic that someone else creates first', async () => {
    const world = await createWorld();
    await world.start('create t partitions=3 replicas=3');
    world.cluster.createTopic(topic('t', [[1]]));
    expect((await world.finish()).tally.blocked).toBe(1);
  });
});

describe('between the plan and the write of a setting', () => {
  const reading = (offset) => ({ committed: [{ topic: 't', partition: 0, offset: `${offset}` }] });

  it.each([
    ['retention.ms=1h', 'cleanup.policy=delete'],
    ['cleanup.policy=delete', 'retention.ms=1h'],
  ])('%s makes a plan for %s delete more than its card said, so that stops', async (first, second) => {
    const world = await withSettings({ 'cleanup.policy': 'compact' });
    const { job } = await world.ask(`config t ${second}`);
    await world.run(`config t ${first}`);
    await world.ask(`approve ${job.id} confirm=t:1`, APPROVER);
    expect((await world.finish(job.id)).tally.blocked).toBe(1);
    expect(await world.summary(job.id)).toContain(`${first.split('=')[0]} is `);
  });

  it("the brokers' default can rise, which would make a longer retention a shorter one", async () => {
    const world = await withSettings({});
    await world.start('config t retention.ms=30d');
    world.cluster.topicDefaults = { 'retention.ms': '-1' };
    expect([(await world.finish()).tally.blocked, world.cluster.allSettings()]).toEqual([1, {}]);
  });

  it.each(['retention.ms=1h', 'retention.bytes=5kB', 'cleanup.policy=compact'])(
    'newer records come within reach of %s, and a group that has not read them stops it',
    async (setting) => {
      const world = await withSettings({});
      world.cluster.groups.set('nightly', reading(20));
      await world.start(`config t ${setting} at=3h`);
      world.cluster.produce('t', 0, 10);
      world.cluster.advance(3 * HOUR);
      await world.finish();
      expect(world.cluster.allSettings()).toEqual({});
      expect(await world.summary()).toContain('group nightly came to need those records');
    },
  );

  it.each(['retention.ms=1h', 'retention.bytes=5kB', 'cleanup.policy=compact'])(
    'a group that is only a moment behind does not stop %s',
    async (setting) => {
      const world = await withSettings({});
      world.cluster.groups.set('quick', reading(20));
      await world.start(`config t ${setting} grace=20s`);
      world.cluster.produce('t', 0, 2);
      expect((await world.finish()).tally.done).toBe(1);
    },
  );

  it('the topic can lose replicas, and min.insync.replicas is still never put above them', async () => {
    const world = await withSettings({});
    await world.ask('config t min.insync.replicas=2');
    await world.run('scale t replicas=1');
    await world.ask('approve 1', APPROVER);
    expect([(await world.finish()).tally.blocked, world.cluster.allSettings()]).toEqual([1, {}]);
  });
});

describe('what a setting can lose', () => {
  it('is not guessed at where sizes cannot be read', async () => {
    const world = await withSettings({});
    for (const broker of world.cluster.brokers.values()) broker.diskOffline = true;
    expect((await world.plan('config t retention.bytes=5kB')).blocked).toEqual(['t no-evidence']);
  });

  it('is not judged by the local size of a tiered topic', async () => {
    const world = await withSettings({ 'remote.storage.enable': 'true' });
    expect((await world.plan('config t retention.bytes=1GB')).text).toContain('up to 20 records');
  });

  it('includes acknowledged records, with unclean elections', async () => {
    const world = await withSettings({});
    const words = 'config t unclean.leader.election.enable=TRUE';
    expect((await world.plan(words)).text).toMatch(/acknowledged records\. \(unclean\)/);
    dead(world, 1, 2);
    expect((await world.plan(words)).text).toContain('That can happen at once in partition 0');
  });

  it('is added up, since a card shows only the first topics', async () => {
    const world = await withSettings({});
    for (const name of ['a', 'b']) world.cluster.createTopic(topic(name, ring(1, 2), 0));
    expect((await world.plan('config * retention.ms=1h')).text).toContain('In all, up to 20 records can go');
  });
});

it('does not pass off a misspelt setting as being at its default already', async () => {
  const { text } = await (await withSettings({ 'retention.ms': '1000' })).plan('config t retention.m=default');
  expect(text).toContain('t: Kafka lists no setting retention.m. Did you mean retention.ms?');
});
