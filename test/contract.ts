import { pick } from 'es-toolkit';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import type { Kafka } from '../src/domain/kafka.ts';

/** A healthy cluster of brokers 1 to 6 in racks a b c a b c, and a caller with every right. */
export type Harness = {
  kafka: Kafka;
  /** Resolves once reads show the topic. `bytes` are spread evenly over the partitions. */
  createTopic(spec: {
    name: string;
    assignment: number[][];
    settings?: Record<string, string>;
    bytes?: number;
  }): Promise<void>;
  deleteTopic(name: string): Promise<void>;
  killBroker(id: number): Promise<void>;
  /** Does nothing if it runs. Resolves once reads show it. */
  startBroker(id: number): Promise<void>;
  /** Lets time pass, in steps of at most a second, until `check` stops throwing. */
  eventually<T>(check: () => Promise<T>): Promise<T>;
};

const MB = 1_000_000;
const BROKERS = [1, 2, 3, 4, 5, 6];
const LEADER_RATE = 'leader.replication.throttled.rate';
const FOLLOWER_RATE = 'follower.replication.throttled.rate';

const topicOf = (name) => ({ type: 'topic', name });
const brokerOf = (id) => ({ type: 'broker', name: String(id) });
const codes = (rejections) => rejections.map(({ failure }) => failure.code);

/** What the engine relies on. `getHarness` is called before each test, and may give the same cluster every time. */
export function kafkaContract(getHarness: () => Harness | Promise<Harness>) {
  let harness: Harness;
  let kafka: Kafka;
  let undo = [];
  let topicCount = 0;

  beforeEach(async () => {
    harness = await getHarness();
    kafka = harness.kafka;
  });

  afterEach(async () => {
    const steps = undo.reverse();
    undo = [];
    for (const step of steps) await step();
  });

  const eventually = (check) => harness.eventually(check);
  const settles = (read, expected) => eventually(async () => expect(await read()).toEqual(expected));
  const partitions = async (topic) => (await kafka.layout([topic])).topics.get(topic).partitions;
  const replicas = async (topic) => (await partitions(topic)).map((partition) => partition.replicas);
  const leader = async (topic) => (await partitions(topic))[0].leader;
  const movesOf = async (topic) => (await kafka.moves()).filter((move) => move.topic === topic);
  const move = (topic, target) => kafka.reassign([{ topic, partition: 0, replicas: target }]);
  const settingsOf = async (resource, keys) => (await kafka.settings([resource], keys))[0].value;

  async function create(assignment, more = {}) {
    const name = `contract-${++topicCount}`;
    await harness.createTopic({ name, assignment, ...more });
    undo.push(() => harness.deleteTopic(name));
    return name;
  }

  async function sizeOn(broker, topic) {
    const dirs = (await kafka.logDirs([broker], [{ topic, partition: 0 }])).get(broker).value;
    return dirs.reduce((sum, { sizes }) => sum + (sizes.get(topic)?.get(0) ?? 0), 0);
  }

  async function setRates(ids, rate) {
    const write = async (value) => {
      const settings = { [LEADER_RATE]: value, [FOLLOWER_RATE]: value };
      expect(await kafka.configure(ids.map((id) => ({ resource: brokerOf(id), settings })))).toEqual([]);
    };
    await write(rate);
    undo.push(async () => {
      await write(null);
      for (const id of ids) {
        await eventually(async () =>
          expect((await settingsOf(brokerOf(id), [LEADER_RATE]))[LEADER_RATE]?.value).not.toBe(rate),
        );
      }
    });
  }

  /** Starts moving [3, 1, 2] to [1, 2, 4], throttled to take most of a minute. */
  async function startSlowMove() {
    const settings = {
      'leader.replication.throttled.replicas': '0:3,0:1,0:2',
      'follower.replication.throttled.replicas': '0:4',
    };
    const topic = await create([[3, 1, 2]], { bytes: 30 * MB });
    // Only after filling: a listed partition's writes use up the budget of the next ten seconds.
    expect(await kafka.configure([{ resource: topicOf(topic), settings }])).toEqual([]);
    await setRates([1, 2, 3, 4], String(0.6 * MB));
    expect(await move(topic, [1, 2, 4])).toEqual([]);
    return topic;
  }

  async function kill(id) {
    await harness.killBroker(id);
    undo.push(() => harness.startBroker(id));
    await settles(
      async () => (await kafka.layout([])).brokers.map((broker) => broker.id),
      BROKERS.filter((other) => other !== id),
    );
  }

  describe('reading', () => {
    it('gives just the brokers for an empty list of topics', async () => {
      await create([[1]]);
      const layout = await kafka.layout([]);
      expect(layout.brokers).toEqual(BROKERS.map((id) => ({ id, rack: 'abcabc'[id - 1] })));
      expect(layout.clusterId).not.toBe('');
      expect(layout.topics.size).toBe(0);
    });

    it('gives partitions by number and replicas in their order', async () => {
      const name = await create([
        [3, 1],
        [2, 6],
        [5, 4],
      ]);
      const topic = (await kafka.layout()).topics.get(name);
      expect(topic.partitions.map((partition) => ({ ...partition, isr: partition.isr.toSorted() }))).toEqual([
        { leader: 3, replicas: [3, 1], isr: [1, 3] },
        { leader: 2, replicas: [2, 6], isr: [2, 6] },
        { leader: 5, replicas: [5, 4], isr: [4, 5] },
      ]);
      const rights = expect.arrayContaining(['describe', 'alter', 'describeConfigs', 'alterConfigs']);
      expect([...topic.rights]).toEqual(rights);
      expect([...(await kafka.clusterRights())]).toEqual(rights);
    });

    it('gives a recreated topic a new id', async () => {
      const name = await create([[1]]);
      const { id } = (await kafka.layout([name])).topics.get(name);
      await harness.deleteTopic(name);
      await harness.createTopic({ name, assignment: [[1]] });
      await eventually(async () => expect((await kafka.layout([name])).topics.get(name).id).not.toBe(id));
    });

    it('creates a topic once, and deletes it by id, sparing a namesake', async () => {
      const topic = 'contract-made';
      const spec = {
        topic,
        assignment: [
          [2, 1],
          [3, 4],
        ],
        settings: { 'retention.ms': '5000000', 'retention.bytes': '9000000' },
      };
      const idNow = async () => (await kafka.layout([topic])).topics.get(topic)?.id;
      undo.push(() => harness.deleteTopic(topic));
      expect(codes(await kafka.wouldCreate([{ ...spec, settings: { 'retention.ms': 'soon' } }]))).toEqual([
        'INVALID_CONFIG',
      ]);
      expect([await kafka.wouldCreate([spec]), await kafka.createTopic([spec])]).toEqual([[], []]);
      expect(codes(await kafka.createTopic([spec]))).toEqual(['TOPIC_ALREADY_EXISTS']);
      await settles(() => replicas(topic), spec.assignment);
      expect(await kafka.wouldConfigure([{ resource: topicOf(topic), settings: { 'retention.ms': '7' } }])).toEqual([]);

      const id = await idNow();
      expect(await kafka.allowsDeletion()).toBe(true);
      expect(pick(await settingsOf(topicOf(topic)), Object.keys(spec.settings))).toEqual({
        'retention.ms': { value: '5000000', own: true },
        'retention.bytes': { value: '9000000', own: true, beneath: '-1' },
      });
      expect((await settingsOf(brokerOf(1), ['log.retention.hours']))['log.retention.hours'].value).toBe('168');
      expect(await kafka.deleteTopic([{ topic, id }])).toEqual([]);
      expect(await kafka.createTopic([spec])).toEqual([]);
      expect(await kafka.deleteTopic([{ topic, id }])).toEqual([]);
      await create([[1]]);
      expect([id, undefined]).not.toContain(await idNow());
    });

    it('finds records by time, and deletes those before an offset', async () => {
      const topic = await create([[1, 2]], { bytes: 100_000 });
      const compacted = await create([[1]], { bytes: 100_000, settings: { 'cleanup.policy': 'compact' } });
      const at = { topic, partition: 0 };
      const edge = async (which) => (await kafka.offsets([at], which))[0].offset;
      const find = async (which) => (await kafka.findRecords([at], which))[0].record;
      const { time } = await find('newest');
      expect([(await find(0)).offset, await find(time + 1)]).toEqual(['0', undefined]);
      expect([await edge('start'), await edge('stable')]).toEqual(['0', await edge('end')]);

      const refused = await kafka.truncate([
        { ...at, offset: '999' },
        { topic: compacted, partition: 0, offset: '1' },
      ]);
      expect(codes(refused)).toEqual(['OFFSET_OUT_OF_RANGE', 'POLICY_VIOLATION']);
      for (const offset of ['4', '2']) expect(await kafka.truncate([{ ...at, offset }])).toEqual([]);
      expect([await edge('start'), (await find(0)).offset]).toEqual(['4', '4']);
    });

    it("removes one of a group's offsets, and all of those on a deleted topic", async () => {
      const topic = await create([[1], [2]]);
      const group = 'contract-forgetful';
      const commits = [0, 1].map((partition) => ({ group, topic, partition, offset: '3' }));
      const committed = async () => (await kafka.committed([group])).get(group);
      await settles(() => kafka.commit(commits), []);
      expect(await kafka.commit([{ ...commits[0], offset: null }])).toEqual([]);
      await settles(committed, [{ topic, partition: 1, offset: '3' }]);
      await harness.deleteTopic(topic);
      await settles(committed, []);
    });

    it('creates nothing', async () => {
      const topic = 'contract-missing';
      expect((await kafka.layout([topic])).topics.size).toBe(0);
      expect(await kafka.offsets([{ topic, partition: 0 }], 'end')).toEqual([]);
      expect(await kafka.settings([topicOf(topic)])).toMatchObject([
        { ok: false, failure: { code: 'UNKNOWN_TOPIC_OR_PARTITION' } },
      ]);
      // A creation would have shown by the time that a later one does.
      await create([[1]]);
      expect((await kafka.layout()).topics.has(topic)).toBe(false);
    });

    it("gives each broker's own sizes, and only those asked for", async () => {
      const topic = await create([[1], [1], [2]], { bytes: 3 * MB });
      const sizes = async (only) =>
        [...(await kafka.logDirs([1, 2, 3], only)).values()].map(({ value }) =>
          value
            .flatMap((dir) => [...(dir.sizes.get(topic) ?? [])].map(([n, size]) => [n, Math.round(size / MB)]))
            .sort(),
        );
      expect(await sizes(undefined)).toEqual([
        [
          [0, 1],
          [1, 1],
        ],
        [[2, 1]],
        [],
      ]);
      expect(await sizes([{ topic, partition: 1 }])).toEqual([[[1, 1]], [], []]);

      const [{ offline, volume }] = (await kafka.logDirs([1])).get(1).value;
      expect(offline).toBe(false);
      expect(volume.totalBytes).toBeGreaterThanOrEqual(volume.usableBytes);
    });
  });

  describe('moves', () => {
    it('lists the target and then the leaving replicas, and keeps the leader', async () => {
      const topic = await startSlowMove();
      expect(await movesOf(topic)).toEqual([
        { topic, partition: 0, replicas: [1, 2, 4, 3], adding: [4], removing: [3] },
      ]);
      await settles(() => replicas(topic), [[1, 2, 4, 3]]);
      expect(await leader(topic)).toBe(3);
    });

    it('keeps a throttled move listed while it grows, and ends it once the throttle is lifted', async () => {
      const topic = await startSlowMove();
      const growsPast = (size) =>
        eventually(async () => {
          const now = await sizeOn(4, topic);
          expect(now).toBeGreaterThan(size);
          return now;
        });
      expect(await growsPast(await growsPast(0))).toBeLessThan(await sizeOn(3, topic));
      expect(await movesOf(topic)).toHaveLength(1);
      expect((await partitions(topic))[0].isr).not.toContain(4);

      const settings = {
        'leader.replication.throttled.replicas': null,
        'follower.replication.throttled.replicas': null,
      };
      expect(await kafka.configure([{ resource: topicOf(topic), settings }])).toEqual([]);
      await settles(() => movesOf(topic), []);
      await settles(() => replicas(topic), [[1, 2, 4]]);
      expect((await partitions(topic))[0].isr.toSorted()).toEqual([1, 2, 4]);
      expect(await leader(topic)).toBe(1);
    });

    it('restores the set of replicas on cancel, but not their order', async () => {
      const topic = await startSlowMove();
      expect(await move(topic, null)).toEqual([]);
      expect(await movesOf(topic)).toEqual([]);
      await settles(() => replicas(topic), [[1, 2, 3]]);
    });

    it('takes the cancelling of no move as no failure', async () => {
      expect(await move(await create([[1, 2]]), null)).toEqual([]);
    });

    it.each([
      ['a reorder', [3, 1, 2]],
      ['a lowering', [1, 3]],
    ])('ends %s at once, with the same leader', async (_, target) => {
      const topic = await create([[1, 2, 3]], { bytes: MB });
      expect(await move(topic, target)).toEqual([]);
      expect(await movesOf(topic)).toEqual([]);
      await settles(() => replicas(topic), [target]);
      expect(await leader(topic)).toBe(1);
    });

    it('rejects the bad items of a request and starts the rest', async () => {
      const topic = await create([[1], [1], [1]]);
      const items = [
        { topic, partition: 0, replicas: [1, 2] },
        { topic, partition: 1, replicas: [1, 99] },
        { topic, partition: 2, replicas: [1, 1] },
        { topic: 'contract-missing', partition: 0, replicas: [1] },
      ];
      expect(await kafka.reassign(items)).toMatchObject([
        { item: items[1], failure: { code: 'INVALID_REPLICA_ASSIGNMENT', transient: false } },
        { item: items[2], failure: { code: 'INVALID_REPLICA_ASSIGNMENT', transient: false } },
        { item: items[3], failure: { code: 'UNKNOWN_TOPIC_OR_PARTITION' } },
      ]);
      await settles(() => replicas(topic), [[1, 2], [1], [1]]);
    });

    it('elects the preferred leader, and takes a needless election as no failure', async () => {
      const topic = await create([
        [1, 2],
        [3, 4],
      ]);
      await move(topic, [2, 1]);
      expect(await kafka.elect([0, 1].map((partition) => ({ topic, partition })))).toEqual([]);
      await settles(async () => (await partitions(topic)).map((partition) => partition.leader), [2, 3]);
    });
  });

  it('adds partitions where it is told to, and only once', async () => {
    const topic = await create([[1, 2]]);
    const item = {
      topic,
      count: 3,
      added: [
        [4, 3],
        [5, 6],
      ],
    };
    expect(await kafka.addPartitions([item])).toEqual([]);
    await settles(
      () => replicas(topic),
      [
        [1, 2],
        [4, 3],
        [5, 6],
      ],
    );
    expect(codes(await kafka.addPartitions([item]))).toEqual(['INVALID_PARTITIONS']);
  });

  describe('settings', () => {
    it('leaves alone those that are not named, and inherits a deleted one again', async () => {
      const resource = topicOf(await create([[1, 2]], { settings: { 'retention.ms': '86400000' } }));
      const read = () => settingsOf(resource, ['retention.ms', 'min.insync.replicas']);
      const retention = { 'retention.ms': { value: '86400000', own: true } };
      const before = { ...retention, 'min.insync.replicas': { value: '1', own: false } };
      expect(await read()).toEqual(before);

      expect(await kafka.configure([{ resource, settings: { 'min.insync.replicas': '2' } }])).toEqual([]);
      await settles(read, { ...retention, 'min.insync.replicas': { value: '2', own: true } });
      expect(await kafka.configure([{ resource, settings: { 'min.insync.replicas': null } }])).toEqual([]);
      await settles(read, before);
    });

    it("tells a broker's own rate from the cluster's default, and omits an unset one", async () => {
      const read = async () =>
        (await kafka.settings([brokerOf(2), brokerOf(1)], [LEADER_RATE])).map(({ value }) => value[LEADER_RATE]);
      expect(await read()).toEqual([undefined, undefined]);
      await setRates([1], '7000000');
      await settles(read, [undefined, { value: '7000000', own: true }]);
      await setRates([''], '9000000');
      await settles(read, [
        { value: '9000000', own: false },
        { value: '7000000', own: true },
      ]);
    });
  });

  describe('with a dead broker', () => {
    it('fails only what needs that broker', async () => {
      const [offline, shrunk] = [await create([[6]]), await create([[6, 1]])];
      await kill(6);
      await settles(() => leader(offline), undefined);
      await settles(() => partitions(shrunk), [{ leader: 1, replicas: [6, 1], isr: [1] }]);
      expect((await kafka.layout()).topics.get(offline).partitions[0].replicas).toEqual([6]);

      const away = { ok: false, failure: { code: 'UNREACHABLE', transient: true } };
      expect([...(await kafka.logDirs([1, 6])).values()]).toMatchObject([{ ok: true }, away]);
      const resources = [brokerOf(6), topicOf(offline), brokerOf(1)];
      expect(await kafka.settings(resources, [LEADER_RATE])).toMatchObject([away, { ok: true }, { ok: true }]);
      const changes = [6, 1].map((id) => ({ resource: brokerOf(id), settings: { [LEADER_RATE]: null } }));
      expect(await kafka.configure(changes)).toMatchObject([{ item: changes[0], failure: away.failure }]);
      expect(codes(await kafka.elect([{ topic: shrunk, partition: 0 }]))).toEqual(['PREFERRED_LEADER_NOT_AVAILABLE']);
      await settles(
        () =>
          kafka.offsets(
            [offline, shrunk].map((topic) => ({ topic, partition: 0 })),
            'end',
          ),
        [{ topic: shrunk, partition: 0, offset: '0' }],
      );

      const created = await create([[2]], { bytes: MB });
      expect(await move(created, [2, 3])).toEqual([]);
      expect(await move(shrunk, [1, 2])).toEqual([]);
      await settles(() => replicas(shrunk), [[1, 2]]);
      await settles(() => kafka.moves(), []);
    });

    it('accepts it as a target and waits for it; it returns with its rate', async () => {
      const topic = await create([[1]], { bytes: MB });
      await setRates([5], '8000000');
      await kill(5);
      expect(await move(topic, [1, 5])).toEqual([]);
      expect(await movesOf(topic)).toMatchObject([{ adding: [5], removing: [] }]);

      await harness.startBroker(5);
      await settles(() => movesOf(topic), []);
      await settles(() => settingsOf(brokerOf(5), [LEADER_RATE]), { [LEADER_RATE]: { value: '8000000', own: true } });
    });
  });
}
