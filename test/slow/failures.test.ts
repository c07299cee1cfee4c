import { expect, it } from 'vitest';
import { pingsOf, textOf } from '../../sandbox/slack/server.ts';
import {
  CRAWL,
  heavy,
  kafka,
  light,
  MB,
  replicasOf,
  soon,
  stage,
  untilScaled,
  untilUnthrottled,
} from '../real/stage.ts';
import { storedJob } from './stored.ts';

/** Someone cancels the moves of `failing`, one after another. The job must pause before `spared`, and resume with it. */
async function expectPause({ failing, spared, options, reason }) {
  const { steward, slack, redis, begin, tell, onCard, inThread, summaryOf } = await stage([
    ...failing.map((name) => heavy(name, [1, 2])),
    { ...heavy(spared, [1, 2]), bytes: 14 * MB },
    light('bystander', [4, 5]),
  ]);
  const job = storedJob(redis);
  await steward.serve();
  const card = await begin(`scale ${[...failing, spared]} replicas=3 ${options} ${CRAWL}`);
  for (const topic of failing) {
    // A move that Steward has not yet seen listed looks like a lost request, and is sent again.
    await soon(async () => (await job.record()).work.runs.flatMap(({ flights }) => flights)).toMatchObject([
      { topic, listed: true },
    ]);
    expect(await kafka.reassign([{ topic, partition: 0, replicas: null }])).toEqual([]);
  }

  const call = await inThread(card, /job 1 needs you/);
  expect(textOf(call)).toContain(`paused the job, because ${reason}.`);
  expect([pingsOf(call), call.reply_broadcast]).toEqual([['UREQUESTER', 'UAPPROVER'], true]);
  await onCard(card, `Paused because ${reason}`);
  // Job 1 is looked at in every pass that this one takes.
  expect(await steward.run('scale', 'bystander', 'replicas=3', '--yes')).toMatchObject({ exitCode: 0 });
  await untilUnthrottled(...failing, spared);
  for (const topic of [...failing, spared]) expect(await replicasOf(topic)).toEqual([[1, 2]]);

  await tell('throttle 1 off');
  await slack.click('UAPPROVER', call, 'Resume');
  const summary = await summaryOf(card);
  expect(summary).toMatch(/^Partly done/);
  for (const topic of failing) expect(summary).toMatch(new RegExp(`Failed .*${topic}.*: someone cancelled the move`));
  await untilScaled(3, spared);
}

it('pauses when the canary fails', () =>
  expectPause({ failing: ['bird'], spared: 'miner', options: 'canary=1', reason: 'the canary, bird, failed' }));

it('pauses at the third failure in a row, and not before', () =>
  expectPause({
    failing: ['row-1', 'row-2', 'row-3'],
    spared: 'row-4',
    options: 'canary=0',
    reason: '3 topics failed in a row',
  }));
