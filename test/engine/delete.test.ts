import { range } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { Unreachable } from '../../src/domain/errors.ts';
import { APPROVER, createWorld, dead, HOUR, MINUTE, ring, SECOND, topic } from './world.ts';

const DAY = 24 * HOUR;
const member = (name) => [new Map([[name, [0, 1]]])];
const at = (name, ...offsets) => offsets.map((offset, partition) => ({ topic: name, partition, offset: `${offset}` }));

/** Topics of two partitions, each with ten records from 40 days ago. */
async function idle(names = ['old'], options = {}) {
  const world = await createWorld({ topics: names.map((name) => topic(name, ring(2, 2), 0)), ...options });
  for (const name of names)
    for (const partition of [0, 1]) world.cluster.produce(name, partition, 10, { time: world.cluster.now - 40 * DAY });
  return world;
}
const noAutoCreate = ({ cluster }) => (cluster.defaultSettings['auto.create.topics.enable'] = 'false');
const names = ({ cluster }) => [...cluster.topics.keys()];

describe('the evidence', () => {
  const USES = {
    'recent-writes': ({ cluster }) => cluster.produce('old', 1, 1, { time: cluster.now - 29 * DAY }),
    emptied: ({ kafka }) => kafka.truncate(at('old', 10, 10)),
    'live-readers': ({ cluster }) => cluster.groups.set('g', { members: member('old'), committed: at('old', 10, 10) }),
    unread: ({ cluster }) => cluster.groups.set('g', { committed: at('old', 10, 9) }),
    compacted: ({ cluster }) => (cluster.topics.get('old').settings['cleanup.policy'] = 'compact'),
  };

  it.each(Object.keys(USES))('%s blocks, and can be waived', async (code) => {
    const world = await idle();
    noAutoCreate(world);
    await USES[code](world);
    expect((await world.plan('delete old')).blocked).toEqual([`old ${code}`]);
    await world.run(`delete old accept=${code}`);
    expect(names(world)).toEqual([]);
  });

  it.each([
    ['a live producer, whatever its clock says', ({ cluster }) => (cluster.topics.get('old').inbound = 10_000)],
    ['an open transaction', ({ cluster }) => cluster.produce('old', 0, 1, { time: 0, open: true })],
    ...['classic', 'consumer', 'share', 'streams'].map((protocol) => [
      `a ${protocol} group`,
      ({ cluster }) => cluster.groups.set('g', { protocol, members: member('old') }),
    ]),
    [
      'a group in mid-rebalance',
      ({ cluster }) => cluster.groups.set('g', { members: [new Map()], committed: at('old', 10, 10) }),
    ],
  ])('%s would bring it back, which nothing waives', async (_, use) => {
    const world = await idle();
    use(world);
    const waivers = 'accept=recent-writes,live-readers,unread';
    expect((await world.plan(`delete old ${waivers}`)).blocked).toEqual(['old comes-back']);
  });

  it('finds nothing against a topic that was never written to, or whose stopped group has read it all', async () => {
    const world = await idle();
    world.cluster.createTopic(topic('blank', ring(2, 2), 0, { settings: { 'cleanup.policy': 'compact' } }));
    world.cluster.groups.set('done', { committed: at('old', 10, 10) });
    world.cluster.groups.set('moved-on', { members: member('other'), committed: at('old', 10, 10) });
    expect((await world.ask('delete old blank')).text).toMatchSnapshot();
  });

  it.each([
    ['no-evidence', (world) => dead(world, 1, 2)],
    ['no-evidence', (world) => (world.options.rights = (name) => (name ? undefined : ['alter']))],
    ['no-evidence', ({ kafka }) => (kafka.groups = () => Promise.reject(new Unreachable('broker 3 is silent')))],
    ['permission', (world) => (world.options.rights = (name) => name && ['describe'])],
    ['forbidden', ({ cluster }) => (cluster.deletionAllowed = false)],
  ])('is missing or beside the point: %s', async (code, spoil) => {
    const world = await idle();
    spoil(world);
    expect((await world.plan('delete old')).blocked).toEqual([`old ${code}`]);
  });

  it('never takes a protected topic', async () => {
    const world = await idle(['_schemas', 'old']);
    expect((await world.plan('delete *')).names).toEqual(['old']);
    expect((await world.plan('delete _schemas')).blocked).toEqual(['_schemas protected']);
  });
});

it('needs the typed confirmation, of one topic or of several', async () => {
  const world = await idle(['a', 'b', 'c']);
  const [one, many] = [await world.ask('delete a'), await world.ask('delete b c')];
  expect([one, many].map(({ view }) => view.actions[0].ask.expect)).toEqual(['a:2', 'prod:2:4']);
  for (const words of ['approve 1', 'approve 1 confirm=a', 'approve 1 confirm=prod:2:4'])
    await expect(world.ask(words, APPROVER)).rejects.toThrow('confirm=a:2');
  await expect(world.ask('approve 1', 'cli:operator')).rejects.toThrow('confirm=a:2');
  await expect(world.ask('approve 1 confirm=a:2')).rejects.toThrow('other than you');
  expect((await world.ask('approve 1 confirm=a:2', APPROVER)).job.state).toBe('approved');
});

describe('the grace period', () => {
  it('is one for the whole job, and the snapshot keeps layout, settings and offsets', async () => {
    const all = range(30).map((n) => `t${n}`);
    const world = await idle(all, { policy: { defaults: { batch: 10, canary: 1, pauseMs: 15 * MINUTE } } });
    world.cluster.topics.get('t1').settings['retention.ms'] = '-1';
    world.cluster.groups.set('g', { committed: at('t1', 10, 10) });
    await world.start('delete t*');
    await world.runFor(10 * MINUTE - SECOND);
    expect(names(world)).toEqual(all);
    expect(await world.card()).toMatch(/Waiting for the grace period, until .*\n.*\[Cancel]/);
    expect((await world.thread()).join()).toMatch(/Nothing is deleted before.*\n\[Cancel]/);
    await world.runFor(10 * SECOND);
    expect([names(world), (await world.finish()).tally.done]).toEqual([[], 30]);
    expect((await world.thread()).join()).not.toContain('[Cancel]');

    const { groups, topics, partitions } = await world.store.snapshot(1);
    expect([groups, topics[1].settings, partitions.length]).toEqual([
      [{ id: 'g', offsets: at('t1', 10, 10) }],
      { 'retention.ms': '-1' },
      60,
    ]);
    expect(await world.card()).toMatch(/30 topics deleted\nplan/);
    await expect(world.ask('undo 1')).rejects.toThrow('cannot be undone');
  });

  it('ends with nothing deleted if someone cancels', async () => {
    const world = await idle();
    await world.start('delete old');
    await world.runFor(9 * MINUTE);
    await world.click('Cancel');
    await world.runFor(HOUR);
    expect([(await world.job()).state, names(world)]).toEqual(['cancelled', ['old']]);
  });

  it('spares each topic that gains a write or a reader, even one that leaves again', async () => {
    const world = await idle(['written', 'peeked', 'resumed', 'quiet']);
    world.cluster.groups.set('manual', { committed: at('resumed', 10, 10) });
    await world.start('delete *');
    await world.runFor(MINUTE);
    world.cluster.produce('written', 1, 1, { time: 0 });
    world.cluster.groups.set('peek', { members: member('peeked') });
    world.cluster.groups.set('manual', { committed: at('resumed', 10, 3) });
    await world.runFor(6 * SECOND);
    world.cluster.groups.delete('peek');
    expect((await world.finish()).tally).toMatchObject({ done: 1, blocked: 3 });
    expect(names(world)).toEqual(['written', 'peeked', 'resumed']);
    expect(await world.summary()).toContain('Blocked peeked: group peek has read it since the plan was made.');
  });

  it('is not waited out once every topic has been spared', async () => {
    const world = await idle();
    await world.start('delete old');
    world.cluster.produce('old', 0, 1);
    expect((await world.finish(1, MINUTE)).tally.blocked).toBe(1);
  });

  it.each([
    ['with none', 'grace=0', () => {}],
    [
      'when Steward was down for all of it',
      '',
      (world) => world.runFor(SECOND).then(() => world.cluster.advance(HOUR)),
    ],
  ])('is backed by a last look, %s', async (_, option, before) => {
    const world = await idle();
    await world.start(`delete old ${option}`);
    await before(world);
    world.cluster.produce('old', 0, 1);
    await world.finish();
    expect(names(world)).toEqual(['old']);
  });

  it('is followed by a wait for as long as the groups cannot be read', async () => {
    const world = await idle();
    await world.start('delete old');
    await world.runFor(MINUTE);
    const { groups } = world.kafka;
    world.kafka.groups = () => Promise.reject(new Unreachable('broker 3 is silent'));
    await world.runFor(20 * MINUTE);
    expect(names(world)).toEqual(['old']);
    world.kafka.groups = groups;
    expect((await world.finish()).tally.done).toBe(1);
  });
});

it('spares a namesake that appears after a lost reply', async () => {
  const world = await idle();
  await world.start('delete old grace=0');
  world.afterWrite = (call) => {
    if (call !== 'deleteTopic') return;
    world.cluster.createTopic(topic('old', [[1]], 0));
    throw new Unreachable('no reply');
  };
  await world.finish();
  expect(names(world)).toEqual(['old']);
  expect(await world.summary()).toContain('a new topic already has its name');
});

it('clears out 200 unused topics in one conversation', async () => {
  const world = await idle(range(203).map((n) => `topic-with-a-long-name-${n}`));
  world.cluster.produce('topic-with-a-long-name-0', 0, 1);
  world.cluster.groups.set('g', { members: member('topic-with-a-long-name-1') });
  world.cluster.topics.get('topic-with-a-long-name-2').inbound = 10_000;
  const { view } = await world.ask('topics unused=30d');
  expect(view.title).toBe('200 of 203 topics unused for 30d · prod');
  const { job } = await world.ask(view.actions[0].words);
  await world.ask(`approve ${job.id} confirm=prod:200:400`, APPROVER);
  await world.finish();
  expect(names(world)).toHaveLength(3);
});

it("does not take one partition's old record for the last write, when another has been emptied", async () => {
  const world = await idle();
  world.cluster.produce('old', 0, 5);
  await world.kafka.truncate(at('old', 15));
  world.cluster.topics.get('old').partitions[0].log.batches = [];
  expect((await world.plan('delete old')).blocked).toEqual(['old emptied']);
});

it('shows first the topics that go, however many blocked ones sort before them', async () => {
  const world = await idle([...range(30).map((n) => `busy-${n}`), 'quiet']);
  for (const n of range(30)) world.cluster.produce(`busy-${n}`, 0, 1);
  const { text } = await world.ask('delete *');
  expect(text).toContain('Deletes quiet: 20 kB in all.');
  expect(text).toMatch(/groups\nquiet .*\nbusy-0 \(blocked\) /);
});

it('takes a skip in the grace period at once, and shows what it has left alone', async () => {
  const world = await idle(['a', 'b', 'c']);
  await world.start('delete *');
  await world.runFor(MINUTE);
  await world.ask('skip 1 a');
  for (const name of ['a', 'b']) world.cluster.produce(name, 0, 1);
  await world.runFor(MINUTE);
  expect(await world.card()).toContain('1 blocked · 1 skipped');
  await world.ask('skip 1 c');
  expect((await world.finish(1, MINUTE)).tally).toMatchObject({ skipped: 2, blocked: 1 });
});

it('does not wait at a gate for a topic that it has left alone', async () => {
  const world = await idle(['a', 'b']);
  await world.start('delete * batch=1');
  await world.runFor(MINUTE);
  world.cluster.lag('a', 0, 2);
  world.cluster.produce('a', 0, 1);
  await world.finish(1, 15 * MINUTE);
  expect(names(world)).toEqual(['a']);
});

it('says so when until= falls within the grace period', async () => {
  expect((await (await idle()).plan('delete old until=5m')).text).toContain('probably not finish');
});
