// What a pass has seen, or been told, may not be how things stand.
import { expect, it } from 'vitest';
import { Unreachable } from '../../src/domain/errors.ts';
import { APPROVER, createWorld, GB, MINUTE, SECOND, topic } from './world.ts';

it('a topic that is hidden in mid-move is not called deleted, and its move keeps its rates', async () => {
  const world = await createWorld({ topics: [topic('t', [[1, 2]], 20 * GB)] });
  await world.start('scale t replicas=3');
  await world.untilMoving('t');
  const { layout, settings } = world.kafka;
  const denied = { ok: false, failure: { code: 'TOPIC_AUTHORIZATION_FAILED', message: 'denied', transient: false } };
  world.kafka.layout = async (names) => ({ ...(await layout(names)), topics: new Map() });
  world.kafka.settings = async (resources, keys) =>
    (await settings(resources, keys)).map((answer, at) => (resources[at].type === 'topic' ? denied : answer));
  await world.finish();
  expect(await world.summary()).toMatch(/may no longer see it.*t is still moving/s);
  await world.runFor(MINUTE);
  expect(world.cluster.moving()).toEqual(['t']);
  expect(world.cluster.brokers.get(1).settings).toHaveProperty(['leader.replication.throttled.rate']);
});

it('a cancel waits for a move whose request timed out, and takes it back when it shows', async () => {
  const world = await createWorld({ topics: [topic('t', [[1, 2]], GB / 5)] });
  const { reassign } = world.kafka;
  let late;
  world.kafka.reassign = async (items) => {
    late = () => reassign(items);
    throw new Unreachable('Kafka did not answer.');
  };
  await world.start('scale t replicas=3');
  while (!late) await world.step();
  world.kafka.reassign = reassign;
  await world.ask('cancel 1', APPROVER);
  await world.runFor(5 * SECOND);
  await late();
  await world.runFor(MINUTE);
  expect([(await world.job()).state, world.cluster.replicas('t')]).toEqual(['cancelled', [[1, 2]]]);
});

it("an abort does not wait like that, since another's move was seen running", async () => {
  const world = await createWorld({ topics: [topic('t', [[1, 2]], 900 * GB)] });
  await world.kafka.reassign([{ topic: 't', partition: 0, replicas: [1, 2, 3] }]);
  const { startedAt, endedAt, tally } = await world.run('abort t');
  expect(tally.done).toBe(1);
  expect(endedAt - startedAt).toBeLessThan(5 * SECOND);
});

it('a setting that deletes records is not written on a look that has grown old', async () => {
  const world = await createWorld({ topics: [topic('t', [[1, 2]]), topic('u', [[1, 2]])] });
  await world.start('config t retention.ms=1h grace=1m');
  await world.runFor(5 * SECOND);
  world.cluster.advance(MINUTE);
  // This job starts in the same pass, and its snapshot, which reads every setting, is slow.
  await world.start('scale u replicas=3');
  const { settings } = world.kafka;
  world.kafka.settings = (resources, keys) => {
    if (!keys) world.cluster.advance(3 * SECOND);
    return settings(resources, keys);
  };
  const retention = () => world.cluster.topics.get('t').settings['retention.ms'];
  await world.step();
  expect(retention()).toBeUndefined();
  await world.finish(1);
  expect(retention()).toBe('3600000');
});
