import { setTimeout as sleep } from 'node:timers/promises';
import { DateTime } from 'luxon';
import { expect, it, onTestFinished } from 'vitest';
import { startTraffic } from '../../sandbox/kafka/data.ts';
import { pingsOf, textOf } from '../../sandbox/slack/server.ts';
import {
  CRAWL,
  cluster,
  configure,
  heavy,
  kafka,
  LEADER_LIST,
  LEADER_RATE,
  light,
  MB,
  movesOf,
  ownSettings,
  replicasOf,
  soon,
  stage,
  untilMoving,
  untilScaled,
  untilUnthrottled,
} from '../real/stage.ts';
import { startReader } from '../real/witness.ts';
import { storedJob } from './stored.ts';

const factorsOf = async (topic) => (await replicasOf(topic)).map(({ length }) => length);

it('reports a move that makes no progress, and marks the alert when the copy gains again', async () => {
  // Under a forgotten throttle, another topic's in-sync follower uses up all that broker 1 may send.
  const greedy = { ...light('greedy', [1, 2]), settings: { [LEADER_LIST]: '*' } };
  const { steward, slack, begin, inThread, summaryOf } = await stage([heavy('starved', [1, 2]), greedy], {
    settings: { stuckAfter: '30s' },
  });
  await configure(1, { [LEADER_RATE]: '1000' });
  await soon(() => ownSettings(1)).toEqual({ 1: { [LEADER_RATE]: '1000' } });
  const traffic = await startTraffic(cluster.bootstrap, ['greedy'], MB / 10);
  onTestFinished(() => traffic.stop());
  await steward.serve();
  const card = await begin('scale starved replicas=3');
  const [target] = (await untilMoving('starved'))[0].adding;

  const alert = await inThread(card, /Alert/);
  expect(textOf(alert)).toMatch(
    new RegExp(
      `starved has made no progress for .*, under a rate of 1 kB/s on broker 1: 12 MB is left to copy, and broker ${target} is not in sync`,
    ),
  );
  expect([pingsOf(alert), alert.reply_broadcast]).toEqual([['UREQUESTER', 'UAPPROVER'], true]);

  await traffic.stop();
  await expect.poll(() => textOf(slack.latest(alert)), { timeout: 90_000 }).toMatch(/^Cleared/);
  expect(await movesOf('starved')).toHaveLength(1);
  await configure(1, { [LEADER_RATE]: null });
  expect(await summaryOf(card)).toMatch(/^Done/);
  expect(slack.replies(card).filter((reply) => /no progress/.test(textOf(reply)))).toHaveLength(1);
  await untilScaled(3, 'starved');
  await untilUnthrottled('starved');
});

it('asks when readers have not taken up the new partitions in time, and goes on regardless when told', async () => {
  const { steward, slack, redis, ask, inThread, privately, summaryOf } = await stage([light('unread', [1, 2], [2, 3])]);
  await Promise.all([startReader('slow-to-see', 'unread'), steward.serve()]);
  await soon(() => kafka.groups()).toContainEqual(
    expect.objectContaining({ id: 'slow-to-see', members: [new Map([['unread', [0, 1]]])] }),
  );
  const card = await ask('scale unread partitions=4 replicas=3');
  expect(textOf(card)).toContain('Read by group slow-to-see');
  await storedJob(redis).editFirstTask(({ steps }) => {
    const wait = steps.find(({ kind }) => kind === 'awaitReaders');
    expect(wait.patienceMs).toBe(30 * 60_000);
    wait.patienceMs = 5000;
  });
  await slack.click('UAPPROVER', card, 'Approve');

  const alert = await inThread(card, /Alert/);
  expect(textOf(alert)).toContain(
    'The new partitions of unread are still unread: nobody in group slow-to-see owns partitions 2-3.',
  );
  await slack.click('UREQUESTER', alert, 'Go on regardless');
  await privately('UREQUESTER', /needs an approver/);
  expect(await factorsOf('unread')).toEqual([2, 2, 2, 2]);

  await slack.click('UAPPROVER', alert, 'Go on regardless');
  expect(await summaryOf(card)).toMatch(/^Done/);
  await inThread(card, /chose to go on regardless/);
  await soon(() => textOf(slack.latest(alert))).toMatch(/^Cleared/);
  await untilScaled(3, 'unread');
  await untilUnthrottled('unread');
});

it('lets the current wave finish when the change window closes, and starts no other', async () => {
  // A window closes on a whole minute. This one leaves time to get the first wave going.
  const closes = DateTime.now().setZone('Asia/Kolkata').plus({ seconds: 80 }).startOf('minute');
  const opens = closes.minus({ hours: 1 });
  const window = { opens: opens.toFormat('HH:mm'), closes: closes.toFormat('HH:mm') };
  // Each partition is a wave of its own, which outlasts the window.
  const topic = { ...heavy('overtime', [1, 2], [1, 2]), bytes: 40 * MB };
  const { steward, begin, tell, onCard, summaryOf } = await stage([topic], {
    settings: { timeZone: 'Asia/Kolkata', window },
  });
  await steward.serve();
  const card = await begin(`scale overtime replicas=3 ${CRAWL}`);
  await untilMoving('overtime');

  await sleep(closes.plus({ seconds: 1 }).diffNow().toMillis());
  expect(await kafka.moves()).toMatchObject([{ topic: 'overtime', partition: 0 }]);
  await tell('throttle 1 off');
  const reopens = opens.plus({ days: 1 }).toFormat('yyyy-MM-dd HH:mm');
  await onCard(card, new RegExp(`Waiting for the change window, until \\w+ ${reopens}`));
  await untilUnthrottled('overtime');
  await soon(() => factorsOf('overtime')).toEqual([3, 2]);
  expect(await kafka.moves()).toEqual([]);

  await tell('cancel 1');
  expect(await summaryOf(card)).toContain('partition 0 is new; partition 1 is as before');
});
