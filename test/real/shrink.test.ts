import { difference, range, sumBy } from 'es-toolkit';
import { expect, it } from 'vitest';
import { KAFKA_VERSION } from '../../sandbox/kafka/jars.ts';
import { textOf } from '../../sandbox/slack/server.ts';
import { application, byKcat, consume, contentsOf, killAgainAndAgain, stageShrink } from './migration.ts';
import { eventually, isOn, kafka, onlyOurs, ownSettings, partitionsOf, soon } from './stage.ts';

const endOf = async (topic, partitions) =>
  sumBy(
    await kafka.offsets(
      range(partitions).map((partition) => ({ topic, partition })),
      'end',
    ),
    ({ offset }) => Number(offset),
  );

it('migrates a live, keyed, transactional, compressed topic and its two groups, while serve is killed again and again', async () => {
  const limit = KAFKA_VERSION.startsWith('3.5.') ? 'difference' : 'before';
  const settings = { 'retention.bytes': '1000000000', [`message.timestamp.${limit}.max.ms`]: '2000' };
  const { steward, slack, ask, find, inThread } = await stageShrink('live', 6, settings);
  const app = await application('live-app');
  for (const _ of range(15)) await app.write('live', 400);
  const stopWriting = app.keepWriting('live');
  const seen = { early: [], late: [] };
  const stopReading = {
    early: await consume('early', 'live', seen.early),
    late: await consume('late', 'live', seen.late),
  };
  await soon(() => Math.min(seen.early.length, seen.late.length)).toBeGreaterThan(0);

  const first = await steward.serve();
  const card = await ask('shrink live partitions=3 soak=1s throttle=40kB/s');
  expect(textOf(card)).toMatch(/murmur2[^]*groups (early and late|late and early) must move/);
  await slack.click('UAPPROVER', card, 'Approve');
  await inThread(card, /^Copying/);
  await stopReading.early();
  const workers = [first];
  await killAgainAndAgain(
    3,
    async () => workers.pop() ?? steward.serve(),
    () => endOf('live-v2', 3),
  );
  await inThread(card, /counts and checksums agree/);
  await inThread(card, /early.? stopped[^]*late.? still reads/);

  await stopWriting();
  await soon(() => difference(app.committed, seen.late)).toEqual([]);
  await stopReading.late();
  const checklist = await inThread(card, /\[Move early] \[Move late]/);
  for (const [group, again] of Object.entries({ early: /reads about/, late: /reads none again/ })) {
    await slack.click('UREQUESTER', checklist, `Move ${group}`);
    const plan = await find(slack.messages, new RegExp(`^Carry ${group}`));
    expect(textOf(plan)).toMatch(again);
    await slack.click('UAPPROVER', await inThread(plan, /\[Approve]/), 'Approve');
  }
  await inThread(card, /Producers may start on live-v2/);
  await inThread(card, /2 of 2 groups moved/);
  expect((await ownSettings('live-v2'))['live-v2']).toEqual({ ...settings, 'retention.bytes': '2000000000' });
  const [old, copied] = await Promise.all(['live', 'live-v2'].map(byKcat));
  expect(Object.values(old).flat()).toHaveLength(app.committed.length);
  expect(contentsOf(copied)).toEqual(contentsOf(old));

  const before = { early: seen.early.length, late: seen.late.length, committed: app.committed.length };
  for (const _ of range(2)) await app.write('live-v2', 200);
  for (const group of ['early', 'late']) await consume(group, 'live-v2', seen[group]);
  for (const group of ['early', 'late']) await soon(() => difference(app.committed, seen[group])).toEqual([]);
  expect(seen.late.length - before.late).toBe(app.committed.length - before.committed);
  const homes = Object.values(await byKcat('live-v2')).map(
    (own) => new Set(own.map(({ partition }) => partition)).size,
  );
  expect(new Set(homes)).toEqual(new Set([1]));

  const end = await endOf('live-v2', 3);
  for (const _ of range(2)) await app.write('live', 1);
  const alert = await inThread(card, /A producer still writes to live/);
  expect(await endOf('live-v2', 3)).toBe(end);
  await slack.click('UAPPROVER', alert, 'Forward them');
  await soon(() => endOf('live-v2', 3)).toBeGreaterThan(end);
  expect(slack.messages('CALERTS')).toEqual([]);
}, 300_000);

it("forwards every record once while a drain moves both topics' replicas and leaders", async () => {
  const { steward, begin, tell, inThread, summaryOf } = await stageShrink('moved', 6);
  const app = await application('moved-app');
  await steward.serve();
  for (const _ of range(10)) await app.write('moved', 400);
  const stopWriting = app.keepWriting('moved');
  const card = await begin('shrink moved partitions=3 throttle=10kB/s');
  await soon(() => endOf('moved-v2', 3)).toBeGreaterThan(0);

  const [{ leader }] = await partitionsOf('moved-v2');
  const drain = await begin(`drain ${leader} ${await onlyOurs('moved', 'moved-v2')}`);
  expect(await summaryOf(drain)).toMatch(/2 topics changed/);
  expect(await isOn(leader, 'moved', 'moved-v2')).toBe(false);

  await stopWriting();
  await tell('throttle 1 off');
  await inThread(card, /counts and checksums agree/);
  await eventually(async () => {
    const [old, copied] = (await Promise.all(['moved', 'moved-v2'].map(byKcat))).map(contentsOf);
    expect(Object.values(old).flat()).toHaveLength(app.committed.length);
    expect(copied).toEqual(old);
  });
});

it('stops when someone else writes to the new topic early', async () => {
  const { steward, begin, inThread, summaryOf } = await stageShrink('raced', 2);
  const app = await application('raced-app');
  await Promise.all([steward.serve(), app.write('raced', 100)]);
  const card = await begin('shrink raced partitions=1 soak=0');
  await inThread(card, /Stop every producer/);
  await app.write('raced-v2', 1);
  await inThread(card, /Stopped Someone else has written to raced-v2/);
  expect(await summaryOf(card)).toMatch(/^Not done[^]*raced is untouched/);
});
