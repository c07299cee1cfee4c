import { uniq, uniqBy } from 'es-toolkit';
import { type Offset, partitionKey, type TopicPartition } from '../domain/cluster.ts';
import type { Answer, Edge, Found, Rejection } from '../domain/kafka.ts';
import { groupBy } from '../domain/maps.ts';
import { ListOffsets } from './apis/offsets.ts';
import { DeleteRecords } from './apis/topics.ts';
import { byTopic, failuresByPartition, rejections } from './batches.ts';
import { layout } from './layout.ts';
import type { Router } from './router.ts';
import type { Send } from './session.ts';

/** What ListOffsets takes in place of a time. */
const MARKS = { end: -1, stable: -1, start: -2, newest: -3 };
/** For a replica id or an epoch. */
const NONE = -1;
/** How long a leader waits for its followers to drop the records too. */
const TRUNCATE_MS = 5000;

/** One request for each leader, whatever the number of partitions. */
async function onLeaders<Item extends TopicPartition, Result>(
  router: Router,
  items: readonly Item[],
  work: (send: Send, led: readonly Item[]) => Promise<Result>,
): Promise<{ led: Item[]; answer: Answer<Result> }[]> {
  if (items.length === 0) return [];
  const [{ topics }, brokers] = await Promise.all([
    layout(router, uniq(items.map(({ topic }) => topic))),
    router.brokers(),
  ]);
  const byLeader = groupBy(items, ({ topic, partition }) => topics.get(topic)?.partitions[partition]?.leader);
  const failure = { code: 'LEADER_NOT_AVAILABLE', message: 'the partition has no leader', transient: true };
  return Promise.all(
    [...byLeader].map(async ([leader, led]) => ({
      led,
      answer: leader === undefined ? { ok: false, failure } : await brokers.ask(leader, (send) => work(send, led)),
    })),
  );
}

async function listOffsets(router: Router, partitions: readonly TopicPartition[], mark: keyof typeof MARKS | number) {
  // Kafka refuses a partition that is named twice.
  const wanted = uniqBy(partitions, partitionKey);
  const timestamp = BigInt(typeof mark === 'number' ? Math.max(0, mark) : MARKS[mark]);
  const answers = await onLeaders(router, wanted, async (send, led) => {
    const { topics } = await send(ListOffsets, {
      replicaId: NONE,
      isolationLevel: Number(mark === 'stable'),
      topics: byTopic(led, ({ partition }) => ({ partitionIndex: partition, currentLeaderEpoch: NONE, timestamp })),
    });
    return topics.flatMap(({ name: topic, partitions: results }) =>
      results.flatMap(({ errorCode, partitionIndex: partition, offset, timestamp: time }) =>
        errorCode === 0 ? { topic, partition, offset, time: Number(time) } : [],
      ),
    );
  });
  const results = answers.flatMap(({ answer }) => (answer.ok ? answer.value : []));
  const byKey = new Map(results.map((result) => [partitionKey(result), result]));
  return wanted.flatMap((partition) => byKey.get(partitionKey(partition)) ?? []);
}

export const offsets = async (router: Router, partitions: readonly TopicPartition[], edge: Edge): Promise<Offset[]> =>
  (await listOffsets(router, partitions, edge)).flatMap(({ topic, partition, offset }) =>
    offset < 0 ? [] : { topic, partition, offset: String(offset) },
  );

/** Kafka's -1 for "no such record" never leaves here, since DeleteRecords would take it for "everything". */
export const findRecords = async (
  router: Router,
  partitions: readonly TopicPartition[],
  which: 'newest' | number,
): Promise<Found[]> =>
  (await listOffsets(router, partitions, which)).map(({ topic, partition, offset, time }) => ({
    topic,
    partition,
    record: offset < 0 || time < 0 ? undefined : { offset: String(offset), time },
  }));

export async function truncate(router: Router, items: readonly Offset[]): Promise<Rejection<Offset>[]> {
  if (items.some(({ offset }) => BigInt(offset) < 0)) throw new Error('A cut must be a real offset');
  const answers = await onLeaders(router, items, async (send, led) => {
    const topics = byTopic(led, ({ partition, offset }) => ({ partitionIndex: partition, offset: BigInt(offset) }));
    return failuresByPartition((await send(DeleteRecords, { topics, timeoutMs: TRUNCATE_MS })).topics);
  });
  return answers.flatMap(({ led, answer }) => rejections(led, answer.ok ? answer.value : () => answer.failure));
}
