import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'es-toolkit';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { connectKafka } from '../../src/kafka/client.ts';
import { scriptedBroker } from './scripted-broker.ts';

function connect(...brokers) {
  const kafka = connectKafka({ brokers: brokers.map(({ address }) => address) });
  onTestFinished(() => kafka.close());
  return kafka;
}

const named = (name, text) => ({ name, message: expect.stringContaining(text) });
const listing = (...brokers) => ({
  brokers: brokers.map(({ endpoint }, index) => ({ nodeId: index + 1, ...endpoint })),
});
const MOVE = { topic: 't', partition: 0, replicas: [1] };

describe('finding brokers', () => {
  it('names every address when Kafka is away, whether refused or silent', async () => {
    const [stopped, frozen] = [await scriptedBroker(), await scriptedBroker()];
    stopped.stop();
    frozen.frozen = true;
    await expect(connect(stopped, frozen).layout()).rejects.toMatchObject({
      name: 'Unreachable',
      message: `Kafka is unreachable: ${stopped.address} refused the connection; ${frozen.address} did not answer`,
    });
  });

  it.each(['kafka', 'kafka:99999', 'PLAINTEXT://kafka:9092'])('refuses the address %s', async (address) => {
    await expect(connect({ address }).layout()).rejects.toMatchObject(named('Refusal', 'host:port'));
  });

  it('stays with one broker until it fails, then moves to one that it has learnt of', async () => {
    const second = await scriptedBroker();
    const first = await scriptedBroker({ Metadata: () => listing(first, second) });
    const kafka = connect(first);
    await Promise.all([kafka.layout(), kafka.moves(), kafka.layout()]);
    await kafka.moves();
    expect(second.received).toEqual([]);
    first.stop();
    expect(await kafka.moves()).toEqual([]);
  });

  it('follows a broker to its new address', async () => {
    const at = (logDir) => scriptedBroker({ DescribeLogDirs: () => ({ results: [{ logDir }] }) });
    let current = await at('/old');
    const kafka = connect(await scriptedBroker({ Metadata: () => listing(current) }));
    expect((await kafka.logDirs([1])).get(1).value[0].path).toBe('/old');
    current = await at('/new');
    expect((await kafka.logDirs([1])).get(1).value[0].path).toBe('/new');
  });

  it("reads many topics' settings on a connection of their own, so that nothing queues behind them", async () => {
    const sockets = [];
    function DescribeConfigs({ resources }, socket) {
      sockets.push(socket);
      return { results: resources };
    }
    const kafka = connect(await scriptedBroker({ DescribeConfigs }));
    for (const topics of [1, 500, 1])
      await kafka.settings(range(topics).map((n) => ({ type: 'topic', name: `t-${n}` })));
    expect(sockets.map((socket) => socket === sockets[0])).toEqual([true, false, true]);
  });

  it('waits for a broker that is slow but alive', async () => {
    const broker = await scriptedBroker({ DescribeLogDirs: () => sleep(3500, {}) });
    expect((await connect(broker).logDirs([1])).get(1)).toEqual({ ok: true, value: [] });
  });

  it('denies only the call whose API is missing', async () => {
    const kafka = connect(await scriptedBroker({}, { ListPartitionReassignments: -1 }));
    await expect(kafka.moves()).rejects.toMatchObject(named('Denied', 'ListPartitionReassignments'));
    expect((await kafka.layout()).brokers).toEqual([{ id: 1 }]);
  });

  it('fails each item of a call whose API is missing', async () => {
    const missing = ['AlterPartitionReassignments', 'DescribeLogDirs', 'DescribeConfigs', 'CreateTopics'];
    const broker = await scriptedBroker({}, Object.fromEntries(missing.map((name) => [name, -1])));
    const kafka = connect(broker);
    const answers = [
      ...(await kafka.reassign([MOVE])),
      ...(await kafka.logDirs([1])).values(),
      ...(await kafka.settings([{ type: 'topic', name: 't' }])),
      ...(await kafka.wouldCreate([{ topic: 't', assignment: [[1]], settings: {} }])),
    ];
    expect(answers.map(({ failure }) => failure)).toEqual(
      missing.map((name) => ({
        code: 'UNSUPPORTED_VERSION',
        message: expect.stringContaining(name),
        transient: false,
      })),
    );
  });

  it.each([
    [31, 'CLUSTER_AUTHORIZATION_FAILED'],
    [44, 'POLICY_VIOLATION'],
  ])("keeps the broker's words when it refuses to list moves with error %i", async (errorCode, code) => {
    const ListPartitionReassignments = () => ({ errorCode, errorMessage: 'Not on this plan' });
    const kafka = connect(await scriptedBroker({ ListPartitionReassignments }));
    await expect(kafka.moves()).rejects.toMatchObject(named('Denied', `Not on this plan (${code})`));
  });

  it('holds no timer while idle, and lets the process end once closed', async () => {
    const { address } = await scriptedBroker();
    const program = `
      import { connectKafka } from '${new URL('../../src/kafka/client.ts', import.meta.url)}';
      const kafka = connectKafka({ brokers: ['${address}'] });
      await Promise.all([kafka.layout(), kafka.moves()]);
      console.log(process.getActiveResourcesInfo().includes('Timeout'));
      await kafka.close();`;
    const result = await execa('node', ['--import', 'tsx', '--input-type=module', '-e', program], { timeout: 30_000 });
    expect(result.stdout).toBe('false');
  });
});

describe('writes', () => {
  it('never sends one twice', async () => {
    const broker = await scriptedBroker({ AlterPartitionReassignments: () => 'hang up' });
    await expect(connect(broker).reassign([MOVE])).rejects.toMatchObject({ name: 'Unreachable' });
    expect(broker.received).toHaveLength(1);
  });

  it('tries another broker if nothing was sent', async () => {
    const second = await scriptedBroker();
    const first = await scriptedBroker({ Metadata: () => listing(first, second) });
    const kafka = connect(first);
    await kafka.layout();
    first.stop();
    expect(await kafka.reassign([MOVE])).toEqual([]);
    expect(second.received).toHaveLength(1);
  });

  it("stays under the controller's limit", async () => {
    const broker = await scriptedBroker();
    await connect(broker).reassign(range(12_000).map((partition) => ({ ...MOVE, partition })));
    expect(broker.received.map(({ request }) => request.topics[0].partitions.length)).toEqual([5000, 5000, 2000]);
  });

  it.each([
    [41, { code: 'NOT_CONTROLLER', transient: true }],
    [999, { code: 'ERROR_999', transient: false }],
  ])('gives error %i of a whole request to each item', async (errorCode, failure) => {
    const broker = await scriptedBroker({ AlterPartitionReassignments: () => ({ errorCode, errorMessage: 'Why' }) });
    expect(await connect(broker).reassign([MOVE])).toEqual([{ item: MOVE, failure: { ...failure, message: 'Why' } }]);
  });

  it('merges changes to one resource, and keeps back a value that is too long to send', async () => {
    const broker = await scriptedBroker();
    const resource = { type: 'topic', name: 't' };
    const changes = [{ a: '1' }, { b: null }, { c: 'x'.repeat(40_000) }].map((settings) => ({ resource, settings }));
    expect(await connect(broker).configure(changes)).toMatchObject([
      { item: changes[2], failure: { code: 'INVALID_CONFIG' } },
    ]);
    expect(broker.received[0].request.resources).toMatchObject([{ configs: [{ name: 'a' }, { name: 'b' }] }]);
  });
});

it('sends nothing for an empty list', async () => {
  const broker = await scriptedBroker();
  const kafka = connect(broker);
  const calls = [
    'logDirs',
    'settings',
    'committed',
    'offsets',
    'findRecords',
    'wouldCreate',
    'wouldConfigure',
    'createTopic',
    'deleteTopic',
    'truncate',
    'reassign',
    'configure',
    'addPartitions',
    'elect',
    'commit',
  ];
  for (const call of calls) expect([...(await kafka[call]([], { offsets: 'end', findRecords: 0 }[call]))]).toEqual([]);
  expect(broker.received).toEqual([]);
});

it('reads 200,000 partitions, and ignores future replicas', async () => {
  const topics = range(2000).map((n) => ({
    name: `topic-${n}`,
    partitions: range(100).map((partitionIndex) => ({ partitionIndex, replicaNodes: [1, 2, 3], partitionSize: 5n })),
  }));
  const future = { name: 'topic-0', partitions: [{ partitionSize: 1n, isFutureKey: true }] };
  const broker = await scriptedBroker({
    Metadata: (request) => ({ ...listing(broker), topics: request.topics ?? topics }),
    DescribeLogDirs: () => ({ results: [{ topics }, { topics: [future] }, { errorCode: 56, totalBytes: -1n }] }),
  });
  const kafka = connect(broker);
  expect((await kafka.layout()).topics.get('topic-1999').partitions).toHaveLength(100);
  const [full, receiving, failed] = (await kafka.logDirs([1])).get(1).value;
  expect(full.sizes.get('topic-1999').get(99)).toBe(5);
  expect(receiving.sizes.size).toBe(0);
  expect(failed).toEqual({ path: '', offline: true, sizes: new Map() });
});

describe('groups', () => {
  it("takes an old broker's groups as classic, and skips those that read no topics", async () => {
    const groups = [
      { groupId: 'app', protocolType: 'consumer' },
      { groupId: 'workers', protocolType: 'connect' },
    ];
    const script = {
      ListGroups: () => ({ groups }),
      DescribeGroups: (request) => ({ groups: request.groups.map((groupId) => ({ groupId, members: [{}] })) }),
    };
    const kafka = connect(await scriptedBroker(script, { ListGroups: 4, DescribeGroups: 5 }));
    expect(await kafka.groups()).toEqual([{ id: 'app', protocol: 'classic', members: [new Map()] }]);
  });

  it("counts a streams member's source topics as its partitions", async () => {
    const subtopologies = [
      { subtopologyId: '0', sourceTopics: ['orders'] },
      { subtopologyId: '1', sourceTopics: ['users'] },
    ];
    const members = [{ assignment: { activeTasks: [{ subtopologyId: '0', partitions: [2] }] } }];
    const broker = await scriptedBroker({
      ListGroups: () => ({ groups: [{ groupId: 'app', groupType: 'Streams' }] }),
      StreamsGroupDescribe: () => ({ groups: [{ groupId: 'app', topology: { subtopologies }, members }] }),
    });
    expect(await connect(broker).groups()).toEqual([
      { id: 'app', protocol: 'streams', members: [new Map(Object.entries({ orders: [2], users: [] }))] },
    ]);
  });

  it('never takes a listed group that is called dead for a stopped one', async () => {
    const broker = await scriptedBroker({
      ListGroups: () => ({ groups: [{ groupId: 'app', groupType: 'classic' }] }),
      DescribeGroups: () => ({ groups: [{ groupId: 'app', groupState: 'Dead' }] }),
    });
    await expect(connect(broker).groups()).rejects.toMatchObject(named('Unreachable', 'app'));
  });

  it('waits for a coordinator that is loading', async () => {
    const ListGroups = vi.fn().mockReturnValueOnce({ errorCode: 14 });
    expect(await connect(await scriptedBroker({ ListGroups })).groups()).toEqual([]);
  });

  it('fails unless every live broker answers', async () => {
    const stopped = await scriptedBroker();
    stopped.stop();
    const broker = await scriptedBroker({ Metadata: () => listing(broker, stopped) });
    await expect(connect(broker).groups()).rejects.toMatchObject(named('Unreachable', 'broker 2'));
  });
});
