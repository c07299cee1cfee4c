import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { chunk, groupBy, range } from 'es-toolkit';
import kafkajs, { type Producer, type ProducerConfig } from 'kafkajs';
import type { Replicas, TopicPartition } from '../../src/domain/cluster.ts';
import { present } from '../../src/domain/errors.ts';
import type { Rejection } from '../../src/domain/kafka.ts';
import { Metadata } from '../../src/kafka/apis/cluster.ts';
import { byTopic } from '../../src/kafka/batches.ts';
import { layout } from '../../src/kafka/layout.ts';
import { metadataRequest } from '../../src/kafka/router.ts';
import { createTopic, deleteTopic } from '../../src/kafka/topics.ts';
import { untilAllBrokers, withRouter } from './admin.ts';

type Bootstrap = readonly string[];

export type TopicSpec = {
  name: string;
  /** Each partition's replicas. Kafka wants as many for each. */
  assignment: readonly Replicas[];
  settings?: Readonly<Record<string, string>>;
  /** Spread evenly over the partitions. */
  bytes?: number;
};

const RECORD_BYTES = 10_000;
/** Under Kafka's default limit of about a megabyte for one batch. */
const BATCH_BYTES = 500_000;
const TICK_MS = 100;

/** Resolves once every broker shows a leader for each partition, and the bytes are written. */
export async function createTopics(bootstrap: Bootstrap, specs: readonly TopicSpec[]): Promise<void> {
  await withRouter(bootstrap, async (router) => {
    const topics = specs.map(({ name, assignment, settings = {} }) => ({ topic: name, assignment, settings }));
    expectNone(await createTopic(router, topics));
    const request = metadataRequest(specs.map(({ name }) => name));
    await untilAllBrokers(router, 'the new topics', async (send) =>
      (await send(Metadata, request)).topics.every(
        ({ errorCode, partitions }) => errorCode === 0 && partitions.every(({ leaderId }) => leaderId >= 0),
      ),
    );
  });
  const filled = specs.flatMap(({ name, bytes }) => (bytes ? [{ name, bytes }] : []));
  await fillTopics(bootstrap, filled);
}

function expectNone([rejection]: readonly Rejection<unknown>[]): void {
  if (rejection) throw new Error(`${rejection.failure.code}: ${rejection.failure.message}`);
}

/** Resolves once no broker shows them. A topic that does not exist is no failure. */
export const deleteTopics = (bootstrap: Bootstrap, names: readonly string[]) =>
  withRouter(bootstrap, async (router) => {
    const { topics } = await layout(router, [...new Set(names)]);
    expectNone(
      await deleteTopic(
        router,
        [...topics.values()].map(({ name, id }) => ({ topic: name, id })),
      ),
    );
    await untilAllBrokers(router, 'the topics gone', async (send) =>
      (await send(Metadata, metadataRequest(names))).topics.every(({ errorCode }) => errorCode !== 0),
    );
  });

/** Adds incompressible bytes to each topic, spread evenly over its partitions, in records of 10 kB. */
export async function fillTopics(bootstrap: Bootstrap, topics: readonly { name: string; bytes: number }[]) {
  if (topics.length === 0) return;
  const partitions = await partitionsOf(
    bootstrap,
    topics.map(({ name }) => name),
  );
  const producer = await connectProducer(bootstrap);
  try {
    for (const some of chunk(topics, 4)) {
      const fills = some.map(async ({ name, bytes }) => {
        const own = partitions.filter(({ topic }) => topic === name);
        // When one of several brokers refuses a send, kafkajs doubles the records of those that are still answering.
        const byLeader = Object.values(groupBy(own, ({ leader = -1 }) => leader));
        for (const size of split(Math.ceil(bytes / own.length), BATCH_BYTES))
          await Promise.all(byLeader.map((led) => write(producer, led, size)));
      });
      await Promise.all(fills);
    }
  } finally {
    await producer.disconnect();
  }
}

/** Writes `bytesPerSecond` in all, spread evenly over the topics' partitions. `stop` tells how it went. */
export async function startTraffic(bootstrap: Bootstrap, topics: readonly string[], bytesPerSecond: number) {
  const partitions = await partitionsOf(bootstrap, topics);
  const producer = await connectProducer(bootstrap);
  const stopped = new AbortController();
  const totals = { bytes: 0, failedWrites: 0 };

  async function run(): Promise<void> {
    let last = performance.now();
    while (!stopped.signal.aborted) {
      await sleep(TICK_MS);
      // Paced by the clock, so that slow writes do not lower the rate; but an outage is not made up for.
      const seconds = Math.min(2, (performance.now() - last) / 1000);
      const due = Math.floor((bytesPerSecond * seconds) / partitions.length);
      if (due === 0) continue;
      last = performance.now();
      try {
        for (const size of split(due, BATCH_BYTES)) await write(producer, partitions, size);
        totals.bytes += due * partitions.length;
      } catch {
        totals.failedWrites++;
      }
    }
  }

  const running = run();
  return {
    async stop() {
      stopped.abort();
      await running;
      await producer.disconnect();
      return totals;
    },
  };
}

async function partitionsOf(bootstrap: Bootstrap, names: readonly string[]) {
  const { topics } = await withRouter(bootstrap, (router) => layout(router, names));
  return names.flatMap((topic) =>
    present(topics.get(topic), `a topic ${topic}`).partitions.map(({ leader }, partition) => ({
      topic,
      partition,
      leader,
    })),
  );
}

export const clientFor = (bootstrap: Bootstrap) =>
  new kafkajs.Kafka({
    clientId: 'sandbox',
    brokers: [...bootstrap],
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 5000,
    retry: { initialRetryTime: 100, maxRetryTime: 1000, retries: 8 },
  });

/** Each job gets its own, since kafkajs remembers every topic it has seen and fails on any that has since broken. */
export async function connectProducer(bootstrap: Bootstrap, options: ProducerConfig = {}): Promise<Producer> {
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  const producer = clientFor(bootstrap).producer({ allowAutoTopicCreation: false, createPartitioner, ...options });
  await producer.connect();
  return producer;
}

/** Records have keys, so that compacted topics take them too. */
function write(producer: Producer, partitions: readonly TopicPartition[], bytesEach: number) {
  const topicMessages = byTopic(partitions, ({ partition }) =>
    split(bytesEach, RECORD_BYTES).map((size) => ({ partition, key: randomBytes(8), value: randomBytes(size) })),
  ).map(({ name, partitions: records }) => ({ topic: name, messages: records.flat() }));
  return producer.sendBatch({ acks: -1, topicMessages });
}

const split = (total: number, most: number) => range(0, total, most).map((done) => Math.min(most, total - done));
