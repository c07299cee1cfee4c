import { expect, it } from 'vitest';
import { joinArguments } from '../../src/operations/grammar/words.ts';
import { APPROVER, createWorld, HOUR, ring, SECOND, topic } from './world.ts';

const at = (...offsets) => offsets.map((offset, partition) => ({ topic: 't', partition, offset: `${offset}` }));

/** Each partition has ten records from three hours ago, and ten from one. */
async function stopped(committed = at(5, 15)) {
  const world = await createWorld({ topics: ['t', 'other'].map((name) => topic(name, ring(2, 2), 0)) });
  for (const hours of [3, 1])
    for (const partition of [0, 1])
      world.cluster.produce('t', partition, 10, { time: world.cluster.now - hours * HOUR });
  world.cluster.groups.set('billing', { committed });
  return world;
}
const offsets = ({ cluster }) => cluster.groups.get('billing').committed.toSorted((a, b) => a.partition - b.partition);

it.each([
  ['earliest', at(0, 0)],
  ['latest', at(20, 20)],
  ['2h', at(10, 10)],
  ['5m', at(20, 20)],
  ['7 only=1', at(5, 7)],
])('to=%s moves the group on its own topics, and is undone', async (point, expected) => {
  const world = await stopped();
  await world.run(`offsets billing * to=${point}`);
  expect(offsets(world)).toEqual(expected);
  await world.run('undo 1');
  expect(offsets(world)).toEqual(at(5, 15));
});

it('shows what is skipped and what is read again', async () => {
  expect((await (await stopped()).ask('offsets billing t to=2h')).text).toMatchSnapshot();
});

it('takes away again, on undo, an offset that the group did not have', async () => {
  const world = await stopped(at(5));
  await world.run('offsets billing t to=latest');
  await world.run('undo 1');
  expect(offsets(world)).toEqual(at(5));
});

it('refuses a misspelt group, an offset past the end, and a group with members', async () => {
  const world = await stopped();
  await expect(world.ask('offsets biling t to=latest')).rejects.toThrow('Did you mean billing?');
  await expect(world.ask('offsets billing oth* to=latest')).rejects.toThrow('no offsets on any');
  expect((await world.plan('offsets billing t to=21')).blocked).toEqual(['t out-of-range']);
  world.cluster.groups.get('billing').members = [new Map([['other', [0]]])];
  expect((await world.plan('offsets billing t to=latest')).blocked).toEqual(['t live-group']);
  expect([...world.cluster.groups.keys()]).toEqual(['billing']);
});

/** A consumer that is no member, and commits every so often. */
function commitEvery(world, ms, position) {
  let due = world.cluster.now + ms;
  world.cluster.onChange = () => {
    if (world.cluster.now < due) return;
    due += ms;
    world.cluster.groups.get('billing').committed = position();
  };
}

it('takes a group whose commits are changing for live', async () => {
  const world = await stopped();
  let offset = 5;
  commitEvery(world, 500, () => at(++offset, 15));
  expect((await world.plan('offsets billing t to=earliest')).blocked).toEqual(['t live-group']);
});

it('never writes under one that commits only every five seconds', async () => {
  const world = await stopped();
  let offset = 5;
  commitEvery(world, 5 * SECOND, () => at(++offset, 15));
  const writes = [];
  world.beforeWrite = (call) => call === 'commit' && writes.push(call);
  expect([(await world.run('offsets billing t to=earliest')).tally.blocked, writes]).toEqual([1, []]);
});

it('does not claim success when an idle one writes its old position back', async () => {
  const world = await stopped();
  commitEvery(world, 5 * SECOND, () => at(5, 15));
  expect((await world.run('offsets billing t to=earliest')).tally.failed).toBe(1);
  expect(await world.summary()).toContain('something else is committing for group billing');
});

it.each([
  ['has members now', ({ cluster }) => (cluster.groups.get('billing').members = [new Map()])],
  ['no longer exists', ({ cluster }) => cluster.groups.delete('billing')],
  ['offset 0 is outside partition 0', ({ kafka }) => kafka.truncate(at(3))],
])('stops if, by the time of approval, it %s', async (reason, change) => {
  const world = await stopped();
  await world.ask('offsets billing t to=earliest');
  await change(world);
  await world.ask('approve 1', APPROVER);
  expect([(await world.finish()).tally.blocked, await world.summary()]).toEqual([1, expect.stringContaining(reason)]);
});

it('reports a move that was made as done, even if a cancel follows it', async () => {
  const world = await stopped();
  await world.start('offsets billing t to=earliest');
  await world.runUntil(() => offsets(world)[0].offset === '0');
  await world.ask('cancel 1');
  expect((await world.finish()).tally).toMatchObject({ done: 1, cancelled: 0 });
});

it.each([
  'connect-warehouse-sink-for-the-european-region-v2',
  'billing team',
  'a, b',
  "o'brien's",
  'say "hi" \\ now',
  'urn:app/x@y',
])('takes the group %s from a shell, and shows it whole with the totals', async (id) => {
  const world = await stopped();
  world.cluster.groups.set(id, { committed: at(4, 17) });
  const { text } = await world.plan(joinArguments(['offsets', id, 't', 'to=2h']));
  expect(text).toContain(`In all, group ${id} skips 6 records and reads 7 again.`);
});
