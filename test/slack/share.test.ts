import { expect, it } from 'vitest';
import { pingsOf, textOf } from '../../sandbox/slack/server.ts';
import { REQUESTER, ring, topic } from '../engine/world.ts';
import { stage } from './stage.ts';

const topics = [topic('orders', ring(6, 2))];

it('a look is private until it is shared, and is then fresh and says by whom', async () => {
  const { world, slack, privately, until } = await stage({ topics });
  await slack.command(REQUESTER, '/kafka  topics `ord*`');
  const look = await privately(REQUESTER, /^1 topic · prod[\s\S]*\[Share]$/);
  expect(slack.messages()).toEqual([]);

  world.cluster.createTopic(topic('orders-2', ring(1, 2)));
  await slack.click(REQUESTER, look, 'Share');
  const shared = await until(() => slack.messages()[0], '2 topics · prod\nShared by @Requester: /kafka topics ord*\n');
  expect(textOf(shared)).not.toContain('[Share]');
  expect(pingsOf(shared)).toEqual([REQUESTER]);
  await expect.poll(() => slack.ephemerals(REQUESTER)).toEqual([]);
  expect(slack.violations).toEqual([]);
});

it.each(['CNOBOT', 'GPRIVATE'])('in %s, sharing says how to invite the bot, and the look stays', async (channel) => {
  const { slack, privately } = await stage({ topics });
  await slack.command(REQUESTER, '/kafka brokers', channel);
  const look = await privately(REQUESTER, '[Share]');
  await slack.click(REQUESTER, look, 'Share');
  await privately(REQUESTER, /^That could not be shared\.\n.*type \/invite/);
  expect(slack.ephemerals(REQUESTER)[0]).toEqual(look);
});

it('only a look has the button', async () => {
  const { world, slack, privately } = await stage({ topics });
  await world.ask('scale orders replicas=3');
  for (const [words, answer] of [
    ['describe nothing', 'There is no topic'],
    ['scale orders replicas=2', 'already'],
    ['cancel 1', 'Job 1'],
  ]) {
    await slack.command(REQUESTER, `/kafka ${words}`);
    expect(textOf(await privately(REQUESTER, answer))).not.toContain('[Share]');
  }
  await slack.command(REQUESTER, '/kafka');
  await privately(REQUESTER, '[Share]');
});

it("a private look's fix posts its plan in the channel", async () => {
  const { slack, privately, until } = await stage({ topics: [topic('solo', [[1]])] });
  await slack.command(REQUESTER, '/kafka health');
  await slack.click(REQUESTER, await privately(REQUESTER, '/kafka scale solo replicas=3'), 'Plan 3 replicas');
  await until(() => slack.messages()[0], /^Scale solo to 3 replicas · prod[\s\S]*\[Approve]/);
});
