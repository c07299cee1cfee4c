import { expect, it } from 'vitest';
import { pingsOf, textOf } from '../../sandbox/slack/server.ts';
import {
  CRAWL,
  cluster,
  configure,
  FOLLOWER_RATE,
  heavy,
  kafka,
  killBroker,
  light,
  moveByHand,
  movesOf,
  ownSettings,
  partitionsOf,
  replicasOf,
  slowDown,
  soon,
  stage,
  untilMoving,
  untilScaled,
  untilUnthrottled,
} from './stage.ts';
import { startWitness } from './witness.ts';

it('names a dead target and its role, and carries on with the same move when it returns', async () => {
  const lonely = light('lonely', [3], [6]);
  const { steward, slack, begin, tell, inThread, summaryOf } = await stage([heavy('rolling', [1, 2]), lonely]);
  const expectNothingLost = await startWitness('rolling');
  const serve = await steward.serve();
  const card = await begin(`scale rolling replicas=3 ${CRAWL}`);
  const [target] = (await untilMoving('rolling'))[0].adding;

  await killBroker(target);
  const fencedAt = Date.now();
  const alert = await inThread(card, /Alert/);
  console.log(`The alert came ${Date.now() - fencedAt} ms after Kafka fenced the broker`);
  expect(textOf(alert)).toContain(`Broker ${target} is down. It is the target for 1 moving partition of rolling.`);
  expect(pingsOf(alert)).toEqual(['UREQUESTER', 'UAPPROVER']);
  expect(alert.reply_broadcast).toBe(true);
  await slack.click('UAPPROVER', alert, 'Keep waiting');

  await cluster.startBroker(target);
  await soon(() => textOf(slack.latest(alert))).toMatch(/^Cleared/);
  await tell('throttle 1 off');
  expect(await summaryOf(card)).toMatch(/^Done/);
  expect(slack.replies(card).filter((reply) => reply.reply_broadcast)).toHaveLength(1);
  expect(serve.output().match(/"msg":"reassign"/g)).toHaveLength(1);
  await untilScaled(3, 'rolling');
  await untilUnthrottled('rolling');
  await expectNothingLost();
});

it('sets a topic aside once the grace is over, goes on, and tries again when the broker returns', async () => {
  const topics = [heavy('aside-hit', [2, 1]), { name: 'aside-other', assignment: [[1, 2, 4, 5]] }];
  const { steward, begin, tell, inThread, summaryOf } = await stage(topics, { settings: { brokerGrace: '2s' } });
  const expectNothingLost = await startWitness('aside-hit');
  await steward.serve();
  const card = await begin(`scale aside-* replicas=3 ${CRAWL}`);
  const [target] = (await untilMoving('aside-hit'))[0].adding;

  await killBroker(target);
  await untilScaled(3, 'aside-other');
  await soon(() => replicasOf('aside-hit')).toEqual([[2, 1]]);
  await soon(() => ownSettings(1, 2, 'aside-hit')).toEqual({});

  // So that the second try is quick.
  await tell('throttle 1 off');
  await cluster.startBroker(target);
  await inThread(card, `Set aside aside-hit: broker ${target} is still down`);
  expect(await summaryOf(card)).toMatch(/^Done in .* 2 topics changed/);
  await untilScaled(3, 'aside-hit');
  await untilUnthrottled('aside-hit', 'aside-other');
  await expectNothingLost();
});

it("skips a topic from its alert, and clears the dead broker's rate when it returns after the job", async () => {
  const { steward, slack, begin, inThread, summaryOf } = await stage([heavy('given-up', [2, 1])]);
  await steward.serve();
  const card = await begin(`scale given-up replicas=3 ${CRAWL}`);
  const [target] = (await untilMoving('given-up'))[0].adding;

  await killBroker(target);
  await slack.click('UREQUESTER', await inThread(card, /Alert/), 'Skip given-up');
  expect(await summaryOf(card)).toContain(`The throttle on broker ${target} cannot be restored yet`);
  await soon(() => replicasOf('given-up')).toEqual([[2, 1]]);

  await cluster.startBroker(target);
  await untilUnthrottled('given-up');
});

it('refuses to revert a partition whose only original replica has died', async () => {
  const topic = { ...heavy('orphan', [4]), settings: { 'unclean.leader.election.enable': 'true' } };
  const { steward, slack, ask, tell, summaryOf } = await stage([topic]);
  const expectNothingLost = await startWitness('orphan');
  await steward.serve();
  const card = await ask('scale orphan replicas=3');
  await soon(() => slack.files()).toHaveLength(1);
  const [, quick, slow] = JSON.parse(slack.files()[0].content).partitions[0].replicas;
  await slowDown(slow);
  await slack.click('UAPPROVER', card, 'Approve');
  await soon(async () => (await partitionsOf('orphan'))[0].isr).toContain(quick);

  await killBroker(4);
  await tell('cancel 1');
  expect(await summaryOf(card)).toContain('not reverted because too few live original replicas are in sync');
  expect(await partitionsOf('orphan')).toMatchObject([{ leader: quick }]);
  await expectNothingLost();

  await cluster.startBroker(4);
  // The move that was left keeps its throttle for as long as it runs.
  await soon(async () => Object.keys(await ownSettings(...cluster.brokerIds))).toEqual(
    [4, quick, slow].map(String).sort(),
  );
  await configure(slow, { [FOLLOWER_RATE]: null });
  await soon(() => kafka.moves()).toEqual([]);
  await untilUnthrottled();
});

it("works beside a dead broker and a leaderless partition, and reports someone else's stuck move", async () => {
  const topics = [
    light('beside-lowered', [3, 1]),
    light('beside-raised', [1, 2]),
    light('beside-leaderless', [3]),
    heavy('beside-theirs', [5, 4]),
  ];
  const { steward, slack, find } = await stage(topics);
  await moveByHand('beside-theirs', [5, 4, 3]);
  await steward.serve();
  await killBroker(3);

  expect(await steward.run('scale', 'beside-lowered', 'replicas=1', '--yes')).toMatchObject({ exitCode: 0 });
  await soon(() => replicasOf('beside-lowered')).toEqual([[1]]);
  expect(await steward.run('scale', 'beside-raised', 'beside-leaderless', 'replicas=3', '--yes')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('Blocked beside-leaderless: partition 0 is offline'),
  });
  await soon(() => replicasOf('beside-raised')).toEqual([[1, 2, 6]]);

  const alert = await find(() => slack.messages('CALERTS'), /no job owns\nBroker 3 is down. It is the target/);
  expect(await movesOf('beside-theirs')).toHaveLength(1);
  await slack.click('UREQUESTER', alert, 'Plan to abort beside-theirs');
  await slack.click('UAPPROVER', await find(() => slack.messages('CALERTS'), /\[Approve]/), 'Approve');
  await soon(() => movesOf('beside-theirs')).toEqual([]);
  await soon(() => textOf(slack.latest(alert))).toMatch(/^Cleared/);
});
