import { expect, it } from 'vitest';
import { createTopics, deleteTopics } from '../../sandbox/kafka/data.ts';
import { textOf } from '../../sandbox/slack/server.ts';
import { createNotifier } from '../../src/engine/notify.ts';
import { openChat } from '../../src/slack/chat.ts';
import {
  cluster,
  configure,
  eventually,
  kafka,
  killBroker,
  LEADER_LIST,
  LEADER_RATE,
  light,
  soon,
  stage,
} from './stage.ts';
import { clusterId, empty, expectCalm, log, offsetsOf, records, storeOn, watchOn } from './watching.ts';
import { openProducer, startReader } from './witness.ts';

const GROUPS_TOOL = 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand';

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

it('reports rewound and stranded groups, growth, a left throttle and ailing partitions, and marks what clears', async () => {
  const { redis, slack } = await stage([
    { name: 'ill-read', assignment: [[1, 2]], bytes: 200_000 },
    light('ill-alone', [6]),
    { ...light('ill-tight', [1, 6]), settings: { 'min.insync.replicas': '2' } },
  ]);
  const store = await storeOn(redis);
  // Kafka is real and the clock is not: the watch gives some of these ten minutes to pass by themselves.
  let now = Date.now();
  const watch = watchOn(store, () => now);
  const chat = openChat(
    { botToken: slack.env.SLACK_BOT_TOKEN, apiUrl: slack.env.SLACK_API_URL, command: '/kafka' },
    log,
  );
  const notify = createNotifier({ store, chat, log, now: () => now, alertChannel: () => 'CALERTS' });
  async function alerts() {
    now += 30_000;
    await watch.round();
    await notify();
    return slack.messages('CALERTS').map(textOf).join('\n');
  }
  const posted = (words) => eventually(async () => expect(await alerts()).toMatch(words));
  const place = (group, offset) =>
    soon(() => kafka.commit([{ group, topic: 'ill-read', partition: 0, offset }])).toEqual([]);

  await Promise.all([place('ill-rewound', '18'), place('ill-stranded', '2')]);
  expect(await alerts()).not.toContain('ill-');
  await place('ill-rewound', '12');
  expect(await kafka.truncate([{ topic: 'ill-read', partition: 0, offset: '10' }])).toEqual([]);
  expect(await kafka.addPartitions([{ topic: 'ill-read', count: 2, added: [[2, 3]] }])).toEqual([]);
  await Promise.all([configure('ill-read', { [LEADER_LIST]: '*' }), configure(2, { [LEADER_RATE]: '1000000' })]);
  await posted('Group ill-rewound was reset backwards on ill-read, by 6 records: from 18 to 12 in partition 0');
  await posted(/Group ill-stranded is before the start of ill-read. .* records 2 to 9 in partition 0/);
  await posted('ill-read went from 1 to 2 partitions outside Steward');
  await posted('ill-read has a replication throttle, but nothing is moving');
  await posted('Broker 2 has a replication throttle, but nothing is moving');

  await killBroker(6);
  await posted('ill-alone: partition 0 is offline, with no leader on broker 6');
  await posted('ill-tight: partition 0 is below min.insync.replicas=2 without broker 6');

  await Promise.all([
    cluster.startBroker(6),
    place('ill-stranded', '10'),
    configure('ill-read', { [LEADER_LIST]: null }),
  ]);
  for (const problem of ['ill-alone: ', 'ill-tight: ', 'Group ill-stranded', 'ill-read has a'])
    await posted(new RegExp(`^(Cleared|Was): ${problem}`, 'm'));
  expect((await alerts()).match(/ill-alone: /g)).toHaveLength(1);
});

it('says nothing of a busy cluster, a restarted broker or a job', () => expectCalm([6]));
