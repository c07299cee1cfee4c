import { clamp, range } from 'es-toolkit';
import { feeds, routeOf } from '../../src/domain/migration.ts';
import { partitionOf } from '../../src/domain/partitioner.ts';
import { OutOfRange } from '../../src/domain/records.ts';
import { isDue, verifyRound } from '../../src/engine/verify/round.ts';
import { APPROVER, createWorld, ring, topic } from './world.ts';

const PAGE = 50;
const bytesOf = (text) => (text === null ? null : Buffer.from(text));

/**
 * A world whose topics hold records, with the real verifier and a stand-in for the forwarder, which keeps the promises
 * of `Checkpoint` and nothing else. The forwarder itself is tested on real Kafka.
 */
export async function migrationWorld({
  partitions = 4,
  settings = {},
  partitioner = 'murmur2',
  most = 1000,
  ...options
} = {}) {
  const world = await createWorld({ topics: [topic('orders', ring(partitions, 2), 0, { settings })], ...options });
  const { cluster, store, kafka } = world;
  const logs = new Map();
  const logOf = (name, partition) => {
    const key = `${cluster.topics.get(name).id}:${partition}`;
    return logs.get(key) ?? logs.set(key, []).get(key);
  };
  const stateOf = (name, partition) => cluster.topics.get(name).partitions[partition];
  const stableOf = (name, partition) => stateOf(name, partition).log.openAt ?? logOf(name, partition).length;

  /** Without a record, it is a transaction's marker. */
  function append(name, partition, record, more = {}) {
    const log = logOf(name, partition);
    log.push(
      record && { time: cluster.now, headers: Buffer.from([0]), producer: '-1', ...record, offset: BigInt(log.length) },
    );
    cluster.produce(name, partition, 1, { time: record?.time ?? cluster.now, ...more });
  }

  world.records = {
    rightsLacking: async () => [],
    async read({ topic: name, partition }, from) {
      world.beforeRead?.(name, partition, Number(from));
      if (from < stateOf(name, partition).log.start) throw new OutOfRange('gone');
      const next = Math.min(stableOf(name, partition), Number(from) + PAGE);
      return { records: logOf(name, partition).slice(Number(from), next).filter(Boolean), next: BigInt(next) };
    },
  };

  const checkpoints = [];
  store.checkpoints = async (_, partition) => checkpoints[partition] ?? [];
  store.lanes = async () =>
    checkpoints.map((own, partition) => ({
      partition,
      latest: own.at(-1),
      committedAt: 0,
      producers: [`lane-${partition}`],
      ...world.laneTrouble,
    }));

  function forward(plan, partition) {
    const [old, fresh] = [plan.source.topic, plan.target.topic];
    const targets = () => Object.fromEntries(feeds(plan, partition).map((fed) => [fed, `${logOf(fresh, fed).length}`]));
    const start = `${stateOf(old, partition).log.start}`;
    const last = (checkpoints[partition] ??= [{ position: start, readTo: start, targets: targets() }]).at(-1);
    const end = Math.min(
      stableOf(old, partition),
      Number(last.position) + world.stint,
      plan.copy[partition] ?? Infinity,
    );
    if (end <= last.position || world.laneTrouble) return;
    const records = logOf(old, partition).slice(Number(last.position), end).filter(Boolean);
    const routes = records.map((record) => routeOf(plan, partition, record.key));
    for (const [at, record] of records.entries())
      append(fresh, routes[at], { ...record, producer: `lane-${partition}` });
    for (const route of new Set(routes)) append(fresh, route);
    const readTo = records.length > 0 ? `${records.at(-1).offset + 1n}` : last.readTo;
    checkpoints[partition].push({ position: `${end}`, readTo, targets: targets() });
  }

  async function background() {
    const job = await store.job(1);
    const plan = job.state === 'running' && job.work.runs[0]?.forwarding;
    if (!plan || !cluster.topics.has(plan.target.topic)) return;
    if (plan.copy) for (const partition of range(partitions)) forward(plan, partition);
    world.afterForwarding?.();
    const last = await store.verification(1);
    if (!isDue(plan, last, cluster.now)) return;
    const comparing = {
      kafka,
      records: world.records,
      now: () => cluster.now,
      wait: async (ms) => cluster.advance(ms),
      stop: new AbortController().signal,
      most,
    };
    const lanes = { lanes: store.lanes, checkpoints: (partition) => store.checkpoints(1, partition) };
    await store.saveVerification(1, await verifyRound(comparing, lanes, plan, last));
  }

  const { runUntil } = world;
  let written = 0;
  return Object.assign(world, {
    stint: 100,
    append,
    logOf,
    runUntil: (condition, mostMs) => runUntil(async () => (await background(), condition()), mostMs),
    /** In a dozen strides, since a look every second would make long waits slow to test. */
    async runFor(ms) {
      const end = cluster.now + ms;
      await world.runUntil(() => {
        cluster.advance(clamp(end - cluster.now, 0, ms / 12));
        return cluster.now >= end;
      }, Infinity);
    },
    stage: async () => (await store.job(1)).work.runs[0]?.report?.stage,
    untilStage: (stage) => world.runUntil(async () => (await world.stage()) === stage).then(() => world.step(5)),
    /** As a producer would place them. Each value is unique. */
    write(count, { keys = 500, name = 'orders', ...more } = {}) {
      for (let left = count; left > 0; left--) {
        const key = bytesOf(`key-${written % keys}`);
        const size = cluster.topics.get(name).partitions.length;
        const partition = partitioner ? partitionOf(partitioner, key, size) : (written % keys) % size;
        append(name, partition, { key, value: bytesOf(`value-${written++}`), ...more });
      }
    },
    commit(group, name, offsets) {
      const others = cluster.groups.get(group)?.committed?.filter((offset) => offset.topic !== name) ?? [];
      cluster.groups.set(group, {
        committed: [
          ...others,
          ...offsets.map((offset, partition) => ({ topic: name, partition, offset: `${offset}` })),
        ],
      });
    },
    ends: (name) => cluster.topics.get(name).partitions.map((_, partition) => logOf(name, partition).length),
    /** The values from the group's offsets on. */
    unread: (group, name) =>
      cluster.topics.get(name).partitions.flatMap((_, partition) => {
        const at = cluster.groups
          .get(group)
          .committed.find((offset) => offset.topic === name && offset.partition === partition);
        return logOf(name, partition)
          .slice(Number(at?.offset ?? 0))
          .flatMap((record) => (record ? `${record.value}` : []));
      }),
    async carryOver(group) {
      const { job, text } = await world.ask(`offsets ${group} orders-v2 to=job:1`);
      await world.ask(`approve ${job.id}`, APPROVER);
      await world.finish(job.id);
      return text;
    },
  });
}
