import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { createTopics, deleteTopics, startTraffic } from '../../sandbox/kafka/data.ts';
import { KAFKA_VERSION } from '../../sandbox/kafka/jars.ts';
import { connectKafka } from '../../src/kafka/client.ts';
import { kafkaContract } from '../contract.ts';
import { sharedCluster } from './cluster.ts';

let cluster;
let kafka;

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

beforeAll(async () => {
  cluster = await sharedCluster();
  kafka = connectKafka({ brokers: cluster.bootstrap });
});

afterAll(() => kafka.close());

async function create(name, assignment, bytes = 0) {
  await createTopics(cluster.bootstrap, [{ name, assignment, bytes }]);
  onTestFinished(() => deleteTopics(cluster.bootstrap, [name]));
  return name;
}

describe('the contract', () => {
  kafkaContract(() => ({
    kafka,
    createTopic: (spec) => createTopics(cluster.bootstrap, [spec]),
    deleteTopic: (name) => deleteTopics(cluster.bootstrap, [name]),
    killBroker: cluster.killBroker,
    startBroker: cluster.startBroker,
    eventually,
  }));
});

it("never takes a broker's own rate for an inherited one, while it is set and cleared", async () => {
  const [resource, key] = [{ type: 'broker', name: '6' }, 'follower.replication.throttled.rate'];
  const seen = new Set();
  for (let change = 0; change < 60; change++) {
    const rate = change % 2 === 0 ? '1000' : null;
    expect(await kafka.configure([{ resource, settings: { [key]: rate } }])).toEqual([]);
    for (let shown; shown !== rate; ) {
      const [{ value }] = await kafka.settings([resource], [key]);
      seen.add(value[key]?.own);
      shown = value[key]?.value ?? null;
    }
  }
  expect(seen).toEqual(new Set([true, undefined]));
});

describe('groups', () => {
  const isKafka3 = KAFKA_VERSION.startsWith('3.');
  const propertyFlag = isKafka3 ? '--consumer-property' : '--command-property';
  const isOldest = KAFKA_VERSION.startsWith('3.5.');
  const tools = isOldest ? 'kafka.tools' : 'org.apache.kafka.tools.consumer';
  const consumer = `${tools}.ConsoleConsumer`;
  const readers = {
    classic: [consumer, propertyFlag, 'group.protocol=classic'],
    ...(!isOldest && { consumer: [consumer, propertyFlag, 'group.protocol=consumer'] }),
    ...(!isKafka3 && { share: [`${tools}.ConsoleShareConsumer`] }),
  };
  const rights = expect.toSatisfy((granted) => granted.has('read') && granted.has('delete'));
  const find = async (id) => (await kafka.groups()).find((group) => group.id === id);

  it("shows each protocol's live members, and commits only for a group that has stopped", async () => {
    const topic = await create('groups-read', [[1], [2]]);
    const running = Object.entries(readers).map(([protocol, [tool, ...args]]) => {
      const common = ['--bootstrap-server', cluster.bootstrap.join(), '--topic', topic, '--group', `live-${protocol}`];
      return cluster.spawnTool(tool, [...common, ...args]);
    });
    onTestFinished(() => Promise.all(running.map((reader) => reader.end())));

    for (const protocol of Object.keys(readers)) {
      const id = `live-${protocol}`;
      await eventually(async () =>
        expect(await find(id)).toEqual({ id, protocol, members: [new Map([[topic, [0, 1]]])], rights }),
      );
    }
    if (!isKafka3) {
      const starts = async () => (await kafka.committed(['live-share'], 'share')).get('live-share');
      // A share group has no offsets until it has read something.
      const traffic = await startTraffic(cluster.bootstrap, [topic], 20_000);
      await eventually(async () => expect(await starts()).toMatchObject([{ topic }, { topic }])).finally(traffic.stop);
    }
    const commits = Object.keys(readers).flatMap((protocol) =>
      protocol === 'share' ? [] : { group: `live-${protocol}`, topic, partition: 0, offset: '0' },
    );
    expect(await kafka.commit(commits)).toMatchObject(commits.map(() => ({ failure: { code: 'UNKNOWN_MEMBER_ID' } })));

    await Promise.all(running.map((reader) => reader.end('SIGTERM')));
    for (const { group } of commits) await eventually(async () => expect((await find(group)).members).toEqual([]));
    expect(await kafka.commit(commits)).toEqual([]);
  });

  it('commits and reads back 64-bit offsets for many groups', async () => {
    const topic = await create('groups-offsets', [[1], [2]]);
    const groups = ['a', 'b', 'c', 'd', 'e'].map((letter) => `stopped-${letter}`);
    const offsets = [
      { topic, partition: 0, offset: '9007199254740993' },
      { topic, partition: 1, offset: '7' },
    ];
    const commits = groups.flatMap((group) => offsets.map((offset) => ({ group, ...offset })));
    await eventually(async () => expect(await kafka.commit(commits)).toEqual([]));

    expect(await kafka.committed([...groups, 'never-seen'])).toEqual(
      new Map([...groups.map((group) => [group, offsets]), ['never-seen', []]]),
    );
    expect(await find('stopped-a')).toEqual({ id: 'stopped-a', protocol: 'classic', members: [], rights });
    expect(await kafka.commit([{ group: 'stopped-a', topic, partition: 9, offset: '1' }])).toMatchObject([
      { failure: { code: 'UNKNOWN_TOPIC_OR_PARTITION' } },
    ]);
  });
});

it('reads end offsets, which follow live traffic', async () => {
  const topic = await create('end-offsets', [[1], [4]], 100_000);
  const partitions = [1, 0].map((partition) => ({ topic, partition }));
  expect(await kafka.offsets(partitions, 'end')).toEqual(
    partitions.map((partition) => ({ ...partition, offset: '5' })),
  );

  const traffic = await startTraffic(cluster.bootstrap, [topic], 100_000);
  onTestFinished(() => traffic.stop());
  await eventually(async () => expect(Number((await kafka.offsets(partitions, 'end'))[0].offset)).toBeGreaterThan(8));
});

it("keeps the broker's own words for a bad setting", async () => {
  const resource = { type: 'topic', name: await create('bad-setting', [[1]]) };
  expect(await kafka.configure([{ resource, settings: { 'retention.ms': 'soon' } }])).toMatchObject([
    { failure: { code: 'INVALID_CONFIG', message: expect.stringContaining('soon'), transient: false } },
  ]);
});

it('gives up on a frozen broker, even the one that it was using, and finds it again', async () => {
  const client = connectKafka({ brokers: [cluster.bootstrap[3]] });
  onTestFinished(() => client.close());
  await client.layout([]);

  cluster.freezeBroker(4);
  const answers = await client.logDirs([1, 4]).finally(() => cluster.thawBroker(4));
  expect([...answers.values()]).toMatchObject([{ ok: true }, { ok: false, failure: { code: 'UNREACHABLE' } }]);
  // The freeze lasts about as long as a broker's session, so it may have been fenced.
  await cluster.startBroker(4);
  await eventually(async () => expect((await client.logDirs([4])).get(4).ok).toBe(true));
});

it('reads the layout while calls wait for a dead controller', async () => {
  await kafka.moves();
  await cluster.killController();
  try {
    const moves = kafka.moves().catch((error) => error);
    const layout = kafka.layout([]);
    expect(await Promise.race([moves, layout])).toHaveProperty('brokers');
    expect(await moves).toMatchObject({ name: 'Unreachable', message: expect.stringContaining('controller') });
  } finally {
    await cluster.startController();
    await eventually(() => kafka.moves());
  }
  await eventually(async () => expect((await kafka.layout([])).brokers).toHaveLength(6));
});
