import { expect, it } from 'vitest';
import { textOf } from '../../sandbox/slack/server.ts';
import { toMessage } from '../../src/slack/blocks.ts';
import { planThread } from '../../src/views/plan-detail.ts';
import { APPROVER, REQUESTER, ring, topic } from '../engine/world.ts';
import { stage } from './stage.ts';

it("a click in the job's thread gets no private receipt, which would repeat the thread", async () => {
  const { world, slack, client, privately, until } = await stage({ topics: [topic('orders', ring(6, 2))] });
  await slack.command(REQUESTER, '/kafka scale orders replicas=3');
  const card = await until(() => slack.messages()[0], '[Approve]');
  await expect.poll(async () => (await world.job(1)).state).toBe('proposed');
  const reply = toMessage(planThread(await world.store.plan(1), await world.job(1)));
  await client.chat.postMessage({ channel: 'CKAFKA', thread_ts: card.ts, ...reply });

  await slack.click(APPROVER, slack.replies(card)[0], 'Approve');
  await expect.poll(async () => (await world.job(1)).state).toBe('approved');
  await slack.command(APPROVER, '/kafka cancel 1');
  await privately(APPROVER, 'cancelled');
  expect(slack.ephemerals(APPROVER).map(textOf)).toEqual(['Job 1: @Approver cancelled.']);
});
