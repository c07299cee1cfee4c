import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { createTopics, deleteTopics } from '../../sandbox/kafka/data.ts';
import { Denied } from '../../src/domain/errors.ts';
import { connectKafka } from '../../src/kafka/client.ts';
import { sharedCluster } from './cluster.ts';

const [OPEN, HIDDEN] = ['secure-open', 'secure-hidden'];
let cluster;

beforeAll(async () => {
  cluster = await sharedCluster();
  await createTopics(
    cluster.bootstrap,
    [OPEN, HIDDEN].map((name) => ({ name, assignment: [[1, 2]] })),
  );
});

afterAll(async () => {
  await cluster.secure.grant();
  await deleteTopics(cluster.bootstrap, [OPEN, HIDDEN]);
});

function connect(user, changes = {}) {
  const { bootstrap, caPem, users } = cluster.secure;
  const kafka = connectKafka({ brokers: bootstrap.slice(0, 2), tls: { ca: caPem }, sasl: users[user], ...changes });
  onTestFinished(() => kafka.close());
  return kafka;
}

const codes = (rejections) => rejections.map(({ failure }) => failure.code);

describe('over TLS and SCRAM', () => {
  it('reads from every broker and writes through the controller', async () => {
    const kafka = connect('admin');
    const answers = await kafka.logDirs(cluster.brokerIds);
    expect([...answers.values()].map(({ ok }) => ok)).toEqual(Array(6).fill(true));
    expect(await kafka.reassign([{ topic: HIDDEN, partition: 0, replicas: [2, 1] }])).toEqual([]);
    await vi.waitFor(
      async () => expect((await kafka.layout()).topics.get(HIDDEN).partitions[0].replicas).toEqual([2, 1]),
      30_000,
    );
  });
});

describe('under the authorizer', () => {
  it('hides topics from a user with no rights, and denies each item of a write', async () => {
    await cluster.secure.grant();
    const kafka = connect('limited');
    expect((await kafka.layout()).topics.size).toBe(0);
    expect((await kafka.layout([OPEN])).topics.size).toBe(0);
    expect(await kafka.clusterRights()).toEqual(new Set());
    await expect(kafka.moves()).rejects.toThrow(Denied);
    await expect(kafka.committed(['any'])).rejects.toThrow(Denied);

    const [byCluster, byTopic] = ['CLUSTER_AUTHORIZATION_FAILED', 'TOPIC_AUTHORIZATION_FAILED'];
    expect((await kafka.logDirs([1])).get(1).failure).toMatchObject({ code: byCluster, transient: false });
    const resources = [
      { type: 'topic', name: OPEN },
      { type: 'broker', name: '1' },
    ];
    expect(codes(await kafka.settings(resources))).toEqual([byTopic, byCluster]);
    const settings = { 'leader.replication.throttled.rate': null };
    expect(codes(await kafka.configure(resources.map((resource) => ({ resource, settings }))))).toEqual([
      byTopic,
      byCluster,
    ]);

    const partitions = [OPEN, HIDDEN].map((topic) => ({ topic, partition: 0 }));
    expect(codes(await kafka.reassign(partitions.map((each) => ({ ...each, replicas: [1] }))))).toEqual([
      byCluster,
      byCluster,
    ]);
    expect(codes(await kafka.elect(partitions))).toEqual([byCluster, byCluster]);
    expect(codes(await kafka.addPartitions([{ topic: OPEN, count: 2, added: [[1, 2]] }]))).toEqual([byTopic]);
    expect(codes(await kafka.commit([{ group: 'any', ...partitions[0], offset: '0' }]))).toEqual([
      'GROUP_AUTHORIZATION_FAILED',
    ]);
  });

  it("reports a group's rights", async () => {
    const admin = connect('admin');
    const commits = ['secure-ours', 'secure-theirs'].map((group) => ({
      group,
      topic: OPEN,
      partition: 0,
      offset: '0',
    }));
    await expect.poll(() => admin.commit(commits), { timeout: 60_000 }).toEqual([]);
    await cluster.secure.grant(
      { group: 'secure-*', operations: ['describe'] },
      { group: 'secure-ours', operations: ['read'] },
    );
    expect((await connect('limited').groups()).map(({ id, rights }) => [id, [...rights]])).toEqual([
      ['secure-ours', ['read', 'describe']],
      ['secure-theirs', ['describe']],
    ]);
  });

  it('reports the rights that were granted, and those that they imply', async () => {
    await cluster.secure.grant(
      { cluster: true, operations: ['alter'] },
      { topic: 'secure-o*', operations: ['read', 'alterConfigs'] },
    );
    const kafka = connect('limited');
    const { topics } = await kafka.layout();
    expect([...topics.keys()]).toEqual([OPEN]);
    expect(topics.get(OPEN).rights).toEqual(new Set(['read', 'describe', 'alterConfigs', 'describeConfigs']));
    expect(await kafka.clusterRights()).toEqual(new Set(['alter', 'describe']));
    expect(await kafka.reassign([{ topic: OPEN, partition: 0, replicas: [2, 1] }])).toEqual([]);
  });
});
