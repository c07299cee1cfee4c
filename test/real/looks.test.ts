import { expect, it, onTestFinished } from 'vitest';
import { startTraffic } from '../../sandbox/kafka/data.ts';
import { KAFKA_VERSION } from '../../sandbox/kafka/jars.ts';
import { cluster, configure, kafka, killBroker, LEADER_LIST, light, MB, soon, stage } from './stage.ts';
import { startReader } from './witness.ts';

const commit = (group, topic, ...offsets) =>
  soon(() =>
    kafka.commit(offsets.map((offset, partition) => ({ group, topic, partition, offset: `${offset}` }))),
  ).toEqual([]);

function javaReader(tool, group, ...more) {
  const common = ['--bootstrap-server', cluster.bootstrap.join(), '--topic', 'seen-busy', '--group', group];
  const reader = cluster.spawnTool(`org.apache.kafka.tools.consumer.${tool}`, [...common, ...more]);
  onTestFinished(() => reader.end());
}

it('every look works with no Redis, before and after a broker dies, and creates nothing', async () => {
  const { steward, redis } = await stage([
    light('seen-orders', [1, 2, 3], [5, 6, 4]),
    light('seen-solo', [6], [1]),
    light('seen-busy', [1, 2, 3]),
  ]);
  await redis.stop();
  const look = async (words) => {
    const { stdout, stderr } = await steward.run(...words.split(' '), '--json');
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  };
  const ours = ({ groups }) =>
    Object.fromEntries(groups.flatMap(({ group, ...rest }) => (group.startsWith('sees-') ? [[group, rest]] : [])));

  const protocols = KAFKA_VERSION.startsWith('3.') ? ['classic'] : ['classic', 'consumer', 'share'];
  if (protocols.includes('share')) {
    javaReader('ConsoleConsumer', 'sees-consumer', '--command-property', 'group.protocol=consumer');
    javaReader('ConsoleShareConsumer', 'sees-share');
  }
  await Promise.all([
    startReader('sees-classic', 'seen-busy'),
    commit('sees-behind', 'seen-orders', 2, 0),
    commit('sees-beyond', 'seen-solo', 2, 40),
    configure('seen-orders', { [LEADER_LIST]: '*' }),
  ]);
  const traffic = await startTraffic(cluster.bootstrap, ['seen-busy'], MB / 5);
  onTestFinished(() => traffic.stop());
  const [advice, ...missing] = await Promise.all([
    look('advise seen-busy'),
    ...['describe', 'advise'].map((command) => steward.run(command, 'seen-missing')),
  ]);
  expect(advice).toMatchObject({ partitions: 1, consumers: 1, needed: 1 });
  expect(advice.measured.now).toBeGreaterThan(0);
  for (const { exitCode, stderr } of missing)
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('There is no topic')]);

  await soon(async () => ours(await look('lag'))).toMatchObject({
    'sees-behind': { lag: 2, members: 0, state: 'behind' },
    'sees-beyond': { lag: null, state: 'past the end' },
    ...Object.fromEntries(
      protocols.map((protocol) => [`sees-${protocol}`, { protocol, members: 1, lag: expect.any(Number) }]),
    ),
  });
  await traffic.stop();

  await killBroker(6);
  await soon(async () => ours(await look('lag'))['sees-behind']?.lag).toBe(2);
  const [topic, { brokers }, health, group, topics] = await Promise.all(
    ['describe seen-solo', 'brokers', 'health', 'lag sees-beyond', 'topics seen-*'].map(look),
  );
  expect(topic.partitions).toMatchObject([
    { leader: null, bytes: null },
    { leader: 1, records: 2 },
  ]);
  expect(brokers.map(({ state }) => state)).toEqual(['up', 'up', 'up', 'up', 'up', 'down']);
  expect(brokers[0].disk.freeBytes).toBeGreaterThan(0);
  expect(group.partitions.map(({ doubt }) => doubt)).toEqual(['no-leader', 'past-end']);
  expect(topics).toMatchObject([{ offline: 0 }, { outOfSync: 1 }, { offline: 1 }]);
  expect(health.findings.map(({ command }) => command)).toEqual(
    expect.arrayContaining([
      'drain 6',
      'describe seen-solo',
      'offsets sees-beyond seen-solo to=earliest only=1',
      'unthrottle',
    ]),
  );
  expect((await kafka.layout()).topics.has('seen-missing')).toBe(false);
});
