import { countBy, range, uniq } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { shareOfKeysMoved } from '../../src/operations/planning/growth.ts';
import { createWorld, MB, MINUTE, ring } from './world.ts';

const topic = (name, partitions = 2, more = {}) => ({ name, assignment: ring(partitions, 2), bytes: 20 * MB, ...more });
const shape = (world, name) => world.cluster.replicas(name).map(({ length }) => length);
const member = (partitions) => new Map(Object.entries(partitions));
const offsets = (name, partitions) => range(partitions).map((partition) => ({ topic: name, partition, offset: '5' }));

describe('adding partitions', () => {
  it('and no more offers no undo', async () => {
    const world = await createWorld({ topics: [topic('t')] });
    await world.run('scale t partitions=4');
    expect(await world.summary()).not.toContain('[Undo]');
    await expect(world.ask('undo 1')).rejects.toThrow('cannot be undone. Kafka cannot remove partitions');
  });

  it.each([
    [3, 2, 3],
    [3, 3, 2],
  ])('to %i at %i replicas, with %i asked for, gives ten of that many', async (partitions, before, after) => {
    const world = await createWorld({
      racks: [...'abc'],
      firstId: 100,
      topics: [{ name: 't', assignment: ring(partitions, before, 3, 100), bytes: 30 * MB }],
    });
    await world.run(`scale t partitions=10 replicas=${after}`);
    expect(shape(world, 't')).toEqual(Array(10).fill(after));
    expect(Object.values(countBy(world.cluster.replicas('t'), ([leader]) => leader)).sort()).toEqual([3, 3, 4]);
  });

  it('spreads the new ones over racks', async () => {
    const world = await createWorld({ topics: [topic('t')] });
    await world.run('scale t partitions=12');
    expect(world.cluster.replicas('t').map((ids) => uniq(ids.map((id) => id % 3)).length)).toEqual(Array(12).fill(2));
  });

  it('sorts topics into three groups, and one above the target still gets its replicas', async () => {
    const world = await createWorld({ topics: [topic('grow', 2), topic('there', 4), topic('above', 6)] });
    world.cluster.groups
      .set('billing', { committed: offsets('grow', 2) })
      .set('other', { committed: offsets('there', 4) });
    const { text } = await world.ask('scale * partitions=4 replicas=3');
    expect(text).toContain('Cannot be undone Kafka cannot remove partitions');
    expect(text).toContain(
      'Partitions: 1 to grow · 1 already there · 1 above the target\n50% of keys will change partition',
    );
    expect(text).toContain('Read by group billing. A live group that starts from latest can skip records');
    expect(text).toMatch(/Warning above: it keeps its 6 partitions.*shrink/);
    await world.click('Approve');
    await world.finish();
    expect(['grow', 'there', 'above'].map((name) => shape(world, name).join(''))).toEqual(['3333', '3333', '333333']);
  });

  it.each([
    [1, 2],
    [4, 6],
    [3, 10],
    [6, 12],
    [7, 8],
  ])('from %i to %i moves the share of keys that the card says', (from, to) => {
    const hashes = range(from * to);
    expect(shareOfKeysMoved(from, to)).toBeCloseTo(
      hashes.filter((hash) => hash % from !== hash % to).length / hashes.length,
    );
  });

  it('is blocked by a move, whether it began before the plan or after', async () => {
    const world = await createWorld({ topics: [topic('t')] });
    await world.start('scale t partitions=4');
    world.cluster.reassign('t', 0, [1, 2, 3]);
    world.cluster.lag('t', 0, 3);
    expect((await world.plan('scale t partitions=4')).blocked).toEqual(['t moving']);
    await world.finish();
    expect(shape(world, 't')).toHaveLength(2);
  });

  it('is blocked for compacted and Streams topics, unless accepted', async () => {
    const compact = { settings: { 'cleanup.policy': 'compact' } };
    const topics = [
      topic('left'),
      topic('right'),
      topic('app-x-changelog'),
      topic('new'),
      topic('table', 1, compact),
      topic('__orders'),
      topic('_schemas', 1, compact),
    ];
    const world = await createWorld({ topics });
    world.cluster.groups.set('app', { committed: [...offsets('left', 2), ...offsets('right', 2)] });
    world.cluster.groups.set('modern', { protocol: 'streams', members: [member({ new: [0, 1] })] });
    const plan = await world.plan('scale * exclude=right partitions=8');
    expect([plan.blocked, plan.names]).toEqual([
      ['app-x-changelog streams', 'left streams', 'new streams', 'table compacted'],
      ['__orders'],
    ]);
    expect((await world.plan('scale left table partitions=8 accept=streams,compacted')).names).toEqual([
      'left',
      'table',
    ]);
  });
});

describe('readers of the new partitions', () => {
  it('get offset 0 there if they are stopped, and keep their other offsets', async () => {
    const world = await createWorld({ topics: [topic('t', 1)] });
    world.cluster.groups.set('stopped', { committed: offsets('t', 1) }).set('other', { committed: offsets('u', 1) });
    await world.run('scale t partitions=2');
    expect([...world.cluster.groups.values()].map(({ committed }) => committed)).toEqual([
      [...offsets('t', 1), { topic: 't', partition: 1, offset: '0' }],
      offsets('u', 1),
    ]);
  });

  it.each(['classic', 'consumer', 'share'])('are waited for before replicas move, in a %s group', async (protocol) => {
    const world = await createWorld({ topics: [topic('t')] });
    world.cluster.groups.set('live', { protocol, members: [member({ t: [0, 1] })] });
    await world.start('scale t partitions=4 replicas=3');
    await world.runFor(2 * MINUTE);
    expect(shape(world, 't')).toEqual([2, 2, 2, 2]);
    expect(await world.card()).toContain('Waiting for t: nobody in group live owns partitions 2-3');
    world.cluster.groups.get('live').members = [member({ t: [0, 1] }), member({ t: [2, 3] })];
    await world.finish();
    expect([shape(world, 't'), world.alerts()]).toEqual([[3, 3, 3, 3], []]);
  });

  it('are waited for 30 minutes, holding up no other job, and then Steward asks', async () => {
    const world = await createWorld({ topics: [topic('t'), topic('u')] });
    world.cluster.groups.set('live', { members: [member({ t: [0, 1] })] });
    await world.start('scale t partitions=4 replicas=3');
    await world.finish(await world.start('scale u replicas=3'), MINUTE);
    expect(Math.round((await world.runUntil(() => world.alerts().length > 0)) / MINUTE)).toBe(30);
    expect(world.alerts()[0]).toContain(
      'nobody in group live owns partitions 2-3.\n[Go on regardless] [Skip t] [Cancel]',
    );
    await world.click('Go on regardless');
    await world.finish();
    expect(shape(world, 't')).toEqual([3, 3, 3, 3]);
  });
});

it('names a group that stops while it is waited for, even when replicas follow', async () => {
  const world = await createWorld({ topics: [{ name: 't', assignment: [[1, 2]] }] });
  world.cluster.groups.set('fragile', { members: [new Map([['t', [0]]])] });
  await world.start('scale t partitions=2 replicas=3');
  await world.runFor(10_000);
  world.cluster.groups.set('fragile', {});
  await world.finish();
  expect(await world.summary()).toContain('Done t: group fragile stopped reading it meanwhile.');
});
