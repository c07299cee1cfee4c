import { range } from 'es-toolkit';
import { expect, it } from 'vitest';
import { textOf } from '../../sandbox/slack/server.ts';
import { application, stageShrink } from '../real/migration.ts';
import { kafka, soon } from '../real/stage.ts';
import { openProducer } from '../real/witness.ts';

it('only verifies for an application that writes to both topics, and ends with an ordinary delete', async () => {
  const { steward, slack, begin, find, inThread, summaryOf, tell } = await stageShrink('dual', 4, {
    'retention.ms': '45000',
  });
  await Promise.all([steward.serve(), application('dual-history').then((app) => app.write('dual', 100))]);
  const card = await begin('shrink dual partitions=2 forward=off soak=0');
  await inThread(card, /100 of 100 records compared are missing/);

  const producer = await openProducer();
  for (const n of range(20))
    for (const topic of ['dual-v2', 'dual']) await producer.send({ topic, messages: [{ key: `${n}`, value: 'both' }] });
  await inThread(card, /records compared are in dual-v2 too/);
  await inThread(card, /Producers may start/);
  expect(await summaryOf(card)).toMatch(/^Done/);
  expect((await kafka.layout(['dual'])).topics.size).toBe(1);

  await slack.click('UREQUESTER', await inThread(card, /Plan to delete dual/), 'Plan to delete dual');
  expect(textOf(await find(slack.messages, /^Delete dual/))).toMatch(/1 topic to delete[^]*Waived/);
  await tell('delete dual accept=recent-writes,emptied grace=0', 'UREQUESTER');
  await inThread(await find(slack.messages, /grace=0s/), /\[Approve]/);
  await tell('approve 3 confirm=dual:4');
  await soon(async () => (await kafka.layout(['dual'])).topics.size).toBe(0);
}, 300_000);
