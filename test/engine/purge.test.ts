import { expect, it } from 'vitest';
import { createWorld, HOUR, MINUTE, ring, topic } from './world.ts';

const DAY = 24 * HOUR;

/** Two partitions, each with ten records from 10 days ago and ten from 3 days ago. Now is 2030-01-07 12:00 UTC. */
async function aged(settings = {}, options = {}) {
  const world = await createWorld({ topics: [topic('t', ring(2, 2), 0, { settings })], ...options });
  for (const days of [10, 3])
    for (const partition of [0, 1]) world.cluster.produce('t', partition, 10, { time: world.cluster.now - days * DAY });
  return world;
}
const starts = ({ cluster }) => cluster.topics.get('t').partitions.map(({ log }) => log.start);
const at = (...offsets) => offsets.map((offset, partition) => ({ topic: 't', partition, offset: `${offset}` }));

it.each([
  ['before=7d', [10, 10]],
  ['before=7 days ago', [10, 10]],
  ['before=2030-01-01', [10, 10]],
  ['before=2030-01-04 12:00', [10, 10]],
  ['before=2030-01-04T13:00:01+01:00', [20, 20]],
  ['before=1h', [20, 20]],
  ['before=15', [15, 15]],
  ['before=ALL only=1', [0, 20]],
  ['before=5 only=0-1', [5, 5]],
])('%s cuts at %j, and spares what is written after the plan', async (words, expected) => {
  const world = await aged();
  await world.start(`purge t ${words}`);
  world.cluster.produce('t', 1, 5, { time: 0 });
  await world.runFor(9 * MINUTE);
  expect(starts(world)).toEqual([0, 0]);
  await world.finish();
  expect(starts(world)).toEqual(expected);
});

it('shows the instant that was understood, and the records that go', async () => {
  const world = await aged({}, { policy: { zone: 'Europe/Berlin' } });
  expect((await world.ask('purge t before=2030-01-02 09:30')).text).toMatchSnapshot();
});

it.each([
  ['before=01/02/2030', 'either way round'],
  ['before=2031-01-01', 'still to come'],
  ['before=yesterday', 'expected a time'],
  ['before=-1', 'expected a time'],
  ['before=1M', 'months'],
  ['before=all only=2-1', 'upwards'],
])('%s is refused', async (words, message) => {
  await expect((await aged()).plan(`purge t ${words}`)).rejects.toThrow(message);
});

it.each([
  ['before=21', {}, 'out-of-range'],
  ['before=20300101', {}, 'out-of-range'],
  ['before=all only=2', {}, 'gone'],
  ['before=all', { 'cleanup.policy': 'compact' }, 'compact-only'],
])('%s with %j is blocked', async (words, settings, code) => {
  expect((await (await aged(settings)).plan(`purge t ${words}`)).blocked).toEqual([`t ${code}`]);
});

it('does nothing the second time, and cannot be undone', async () => {
  const world = await aged({ 'cleanup.policy': 'compact,delete' });
  await world.run('purge t before=7d');
  expect(await world.plan('purge t before=7d')).toMatchObject({ names: [], unchanged: ['t'] });
  await expect(world.ask('undo 1')).rejects.toThrow('gone for good');
});

it.each(['all', '1m', '24'])('before=%s stops short of an open transaction', async (point) => {
  const world = await aged();
  world.cluster.produce('t', 0, 5, { open: true, time: world.cluster.now - HOUR });
  const { text } = await world.plan(`purge t before=${point} only=0`);
  await world.run(`purge t before=${point} only=0`);
  expect([starts(world), text]).toEqual([[20, 0], expect.stringContaining('open transaction')]);
});

it('is blocked by a group that has not read the records, and stopped by one that the approver did not see', async () => {
  const world = await aged();
  world.cluster.groups.set('slow', { committed: at(4, 10) });
  world.cluster.groups.set('quick', { committed: at(10, 20) });
  expect((await world.plan('purge t before=7d')).text).toContain('that would lose 6 records unread by slow.');
  await world.start('purge t before=7d accept=unread');
  await world.runFor(MINUTE);
  world.cluster.groups.set('quick', { committed: at(0, 0) });
  await world.finish();
  expect([starts(world), await world.summary()]).toEqual([[0, 0], expect.stringContaining('group quick came to need')]);
  await world.run('retry 1');
  expect(starts(world)).toEqual([10, 10]);
});

it('leaves alone a topic that was made again', async () => {
  const world = await aged();
  await world.start('purge t before=all');
  await world.runFor(MINUTE);
  world.cluster.deleteTopic('t');
  world.cluster.createTopic(topic('t', ring(2, 2)));
  await world.finish();
  expect(starts(world)).toEqual([0, 0]);
});

it("adds up the records that go, without a blocked topic's", async () => {
  const world = await aged();
  world.cluster.createTopic(topic('u', ring(30, 2), 30_000));
  world.cluster.groups.set('slow', { committed: at(4, 10) });
  const { text } = await world.plan('purge * before=all');
  expect(text).toContain('In all, 30 records go.');
  expect((await world.plan('purge t before=all')).text).toMatch(/\nt \(blocked\) +0 +20 /);
});
