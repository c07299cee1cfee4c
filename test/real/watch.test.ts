import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'es-toolkit';
import kafkajs from 'kafkajs';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { createTopics, deleteTopics } from '../../sandbox/kafka/data.ts';
import { textOf } from '../../sandbox/slack/server.ts';
import { createWatch } from '../../src/engine/watch.ts';
import { openStore } from '../../src/redis/store.ts';
import { cluster, eventually, kafka, light, soon, stage, untilScaled } from './stage.ts';
import { clients, startReader } from './witness.ts';

const GROUPS_TOOL = 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand';
const { clusterId } = await kafka.layout([]);

const empty = (name, ...assignment) => ({ name, assignment });
const records = (count) => range(count).map((n) => ({ value: `record ${n}` }));
const offsetsOf = async (group) => (await kafka.committed([group])).get(group);

async function openProducer(options = {}) {
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  const producer = clients().producer({ allowAutoTopicCreation: false, createPartitioner, ...options });
  onTestFinished(() => producer.disconnect());
  await producer.connect();
  return producer;
}

async function storeOn({ url }) {
  const store = await openStore({ url, prefix: 'steward' });
  onTestFinished(() => store.close());
  return store;
}

/** A live consumer that has read the topic's first records, and is busy with them. */
async function readUpTo(group, topic, offset) {
  const consumer = await startReader(group, topic);
  await soon(() => offsetsOf(group)).toMatchObject([{ offset }]);
  consumer.pause([{ topic }]);
  return consumer;
}

it('reports a topic that comes back, old positions on new topics, and a reset to latest', async () => {
  const recreated = [empty('watched-short', [1, 2]), empty('watched-long', [2, 3])];
  const idle = empty('watched-idle', [1, 2], [2, 3]);
  const { steward, redis, slack, find, privately } = await stage([...recreated, idle, empty('watched-behind', [3, 4])]);
  const [store, producer] = await Promise.all([storeOn(redis), openProducer()]);
  const write = (topic, count) => eventually(() => producer.send({ topic, messages: records(count) }));
  const [short, long, behind] = await Promise.all(
    ['short', 'long', 'behind'].map(async (name) => {
      await write(`watched-${name}`, 40);
      return readUpTo(name, `watched-${name}`, '40');
    }),
  );
  await behind.disconnect();
  await write('watched-behind', 960);
  // With no serve running, so the watch never sees this topic.
  const deletion = await steward.run('delete', 'watched-idle', 'grace=0s', '--yes', '--confirm', 'watched-idle:2');
  expect(deletion).toMatchObject({ exitCode: 0 });
  await steward.serve();
  await soon(async () => (await store.memory(clusterId)).readings.size).toBeGreaterThanOrEqual(3);

  const reset = ['--reset-offsets', '--group', 'behind', '--topic', 'watched-behind', '--to-latest', '--execute'];
  const resetting = cluster.tool(GROUPS_TOOL, ['--bootstrap-server', cluster.bootstrap.join(), ...reset]);
  const forgotten = await openProducer({ allowAutoTopicCreation: true });
  await eventually(() => forgotten.send({ topic: 'watched-idle', messages: records(1) }));
  await deleteTopics(cluster.bootstrap, ['watched-short', 'watched-long']);
  await soon(() => Promise.all(['short', 'long'].map(offsetsOf))).toEqual([[], []]);
  await createTopics(cluster.bootstrap, recreated);
  await Promise.all([write('watched-short', 12), write('watched-long', 90), resetting]);
  await short.commitOffsets([{ topic: 'watched-short', partition: 0, offset: '40' }]);
  await long.commitOffsets([{ topic: 'watched-long', partition: 0, offset: '40' }]);

  const posted = (words) => find(() => slack.messages('CALERTS'), words);
  await posted(/watched-idle, which job 1 deleted, came back with 1 partition of 1 replica/);
  await posted(/watched-short was deleted and created again, with 1 partition of 2 replicas/);
  await posted(/Group short is past the end of watched-short: at 40 \(the log ends at 12\)/);
  await posted(/Group long committed its position in the old watched-long .* skipped records 0 to 39/);
  const leap = await posted(/Group behind leapt over 960 records of watched-behind .* from 40 to 1000/);

  await slack.click('UAPPROVER', leap, 'Snooze for a day');
  await privately('UAPPROVER', /Snoozed by/);
  await posted(/Snoozed by/);
  const { stdout } = await steward.run('snooze', '1', 'for=2h', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ alert: 1, cluster: 'demo' });
  expect((await store.snoozes(clusterId)).map(({ by }) => by)).toContainEqual(expect.stringMatching(/^cli:/));
});

/** Repeats `work` until the test has ended, or until what it returns is called, which says how often it succeeded. */
function keep(work, pauseMs) {
  let [running, successes] = [true, 0];
  const loop = (async () => {
    for (; running; await sleep(pauseMs)) successes += await work().then(...[1, 0].map((score) => () => score));
  })();
  const stop = () => {
    running = false;
    return loop.then(() => successes);
  };
  onTestFinished(stop);
  return stop;
}

it('says nothing of a busy cluster, a restarted broker or a job', async () => {
  const strict = { settings: { 'min.insync.replicas': '2' } };
  const { steward, redis, slack, begin, summaryOf } = await stage([
    { ...empty('calm-busy', [1, 2, 3], [6, 4, 5], [2, 6, 4]), ...strict },
    light('calm-alone', [6]),
    { ...light('calm-tight', [6, 1]), ...strict },
    light('calm-scaled', [1, 2]),
  ]);
  const asleep = ['calm-alone', 'calm-scaled'].map((topic) => ({
    group: 'calm-asleep',
    topic,
    partition: 0,
    offset: '0',
  }));
  await eventually(async () => expect(await kafka.commit(asleep)).toEqual([]));
  const [store, producer] = await Promise.all([
    storeOn(redis),
    openProducer({ transactionalId: 'calm', maxInFlightRequests: 1, idempotent: true }),
    startReader('calm', 'calm-busy'),
    steward.serve(),
  ]);

  let transactions = 0;
  const stopWriting = keep(async () => {
    const transaction = await producer.transaction();
    const sent = await transaction.send({ topic: 'calm-busy', messages: records(9) }).catch(() => false);
    await (sent && ++transactions % 4 > 0 ? transaction.commit() : transaction.abort());
  }, 100);
  const stopRetention = keep(async () => kafka.truncate(await offsetsOf('calm')), 1000);
  // Far more often than serve would look, so as to catch the cluster in every passing state.
  const watching = { kafka, store, clusterId, now: Date.now, log: pino({ level: 'silent' }), onEvents() {} };
  const stopLooking = keep(createWatch(watching, { name: 'demo' }).round, 200);

  const second = await startReader('calm', 'calm-busy');
  expect(await summaryOf(await begin('scale calm-scaled partitions=3 replicas=3'))).toMatch(/^Done/);
  await untilScaled(3, 'calm-scaled');
  await second.disconnect();
  await cluster.stopBroker(6);
  await cluster.startBroker(6);
  await untilScaled(3, 'calm-busy');
  await untilScaled(2, 'calm-tight');

  expect(Math.min(await stopWriting(), await stopRetention())).toBeGreaterThan(0);
  expect(await stopLooking()).toBeGreaterThan(5);
  const { topics, readings, bulletins } = await store.memory(clusterId);
  expect(topics.get('calm-scaled').partitions).toBe(3);
  const positions = readings.get('calm-busy calm').positions;
  expect(positions.filter(({ offset, jump }) => offset !== '0' && !jump)).toHaveLength(3);
  expect([[...bulletins.values()], slack.messages('CALERTS').map(textOf)]).toEqual([[], []]);
});
