import { expect, it, onTestFinished } from 'vitest';
import { createTopics, deleteTopics, startTraffic } from '../../sandbox/kafka/data.ts';
import {
  CRAWL,
  cluster,
  configure,
  FOLLOWER_LIST,
  heavy,
  kafka,
  LEADER_LIST,
  light,
  MB,
  ownSettings,
  replicasOf,
  soon,
  stage,
  untilMoving,
  untilScaled,
  untilUnthrottled,
} from './stage.ts';
import { startWitness } from './witness.ts';

it('puts back a stripped throttle, gives up a move that someone cancels, and skips topics that have gone', async () => {
  const topics = [
    heavy('meddled-a', [1, 2]),
    heavy('meddled-b-deleted', [2, 3]),
    light('meddled-c-recreated', [3, 4]),
    light('meddled-d', [4, 5]),
  ];
  const { steward, begin, tell, inThread, summaryOf } = await stage(topics);
  const expectNothingLost = await startWitness('meddled-a');
  await steward.serve();
  const card = await begin(`scale meddled-* replicas=3 canary=0 ${CRAWL}`);
  await untilMoving('meddled-a');

  // Only the leader's list is stripped, so that the follower's keeps the move from ending meanwhile.
  await soon(() => ownSettings('meddled-a')).toHaveProperty(['meddled-a', FOLLOWER_LIST]);
  const throttled = await ownSettings('meddled-a');
  await configure('meddled-a', { [LEADER_LIST]: null });
  await inThread(card, /Someone removed or changed the throttle on meddled-a/);
  await soon(() => ownSettings('meddled-a')).toEqual(throttled);

  await deleteTopics(cluster.bootstrap, ['meddled-c-recreated']);
  await createTopics(cluster.bootstrap, [topics[2]]);
  expect(await kafka.reassign([{ topic: 'meddled-a', partition: 0, replicas: null }])).toEqual([]);
  await untilMoving('meddled-b-deleted');
  await deleteTopics(cluster.bootstrap, ['meddled-b-deleted']);
  await tell('throttle 1 off');

  const summary = await summaryOf(card);
  expect(summary).toContain('Failed meddled-a: someone cancelled the move of partition 0');
  expect(summary).toContain('Skipped meddled-b-deleted: it was deleted.');
  expect(summary).toContain('Skipped meddled-c-recreated: it was deleted and created again');
  await untilScaled(3, 'meddled-d');
  expect(await replicasOf('meddled-a')).toEqual([[1, 2]]);
  expect(await replicasOf('meddled-c-recreated')).toEqual([[3, 4]]);
  expect((await kafka.layout()).topics.has('meddled-b-deleted')).toBe(false);
  await untilUnthrottled('meddled-a', 'meddled-c-recreated', 'meddled-d');
  await expectNothingLost();
});

it('finishes a move although producers write faster than the throttle', async () => {
  const { steward } = await stage([{ name: 'busy', assignment: [[1, 2]], bytes: 6 * MB }]);
  const traffic = await startTraffic(cluster.bootstrap, ['busy'], 1.5 * MB);
  onTestFinished(() => traffic.stop());

  expect(await steward.run('scale', 'busy', 'replicas=3', 'throttle=1MB/s', '--yes')).toMatchObject({ exitCode: 0 });
  await untilScaled(3, 'busy');
  await untilUnthrottled('busy');
  expect(await traffic.stop()).toMatchObject({ failedWrites: 0 });
});
