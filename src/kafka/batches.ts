import { partitionKey, type TopicPartition } from '../domain/cluster.ts';
import type { Failure, Rejection } from '../domain/kafka.ts';
import { groupBy } from '../domain/maps.ts';
import { failureOf, type Outcome } from './failure.ts';

/** The controller refuses a request that makes over 10,000 records. Half leaves room for records of its own. */
const MAX_RECORDS = 5000;

/** Nests partitions under their topics, as requests do. */
export const byTopic = <T extends TopicPartition, Entry>(items: readonly T[], entry: (item: T) => Entry) =>
  [...groupBy(items, ({ topic }) => topic)].map(([name, group]) => ({ name, partitions: group.map(entry) }));

export const partitionNumbers = (items: readonly TopicPartition[]) =>
  byTopic(items, ({ partition }) => partition).map(({ name, partitions }) => ({ topic: name, partitions }));

/** Writes `items` in as few requests as the controller allows, one after another. */
export async function inBatches<Item>(
  items: readonly Item[],
  recordsOf: (item: Item) => number,
  write: (batch: readonly Item[]) => Promise<Rejection<Item>[]>,
): Promise<Rejection<Item>[]> {
  const batches: Item[][] = [];
  let room = -1;
  for (const item of items) {
    if (recordsOf(item) > room) {
      batches.push([]);
      room = MAX_RECORDS;
    }
    batches.at(-1)?.push(item);
    room -= recordsOf(item);
  }
  const rejected: Rejection<Item>[][] = [];
  for (const batch of batches) rejected.push(await write(batch));
  return rejected.flat();
}

type PartitionOutcomes = readonly { name: string; partitions: readonly (Outcome & { partitionIndex: number })[] }[];

/** Looks up each partition's failure in a response that nests them under their topics. */
export function failuresByPartition(topics: PartitionOutcomes, ...harmless: string[]) {
  const failures = new Map(
    topics.flatMap(({ name: topic, partitions }) =>
      partitions.map((result) => [
        partitionKey({ topic, partition: result.partitionIndex }),
        failureOf(result, ...harmless),
      ]),
    ),
  );
  return (item: TopicPartition): Failure | undefined => failures.get(partitionKey(item));
}

export const rejections = <Item>(items: readonly Item[], whyNot: (item: Item) => Failure | undefined) =>
  items.flatMap((item): Rejection<Item>[] => {
    const failure = whyNot(item);
    return failure ? [{ item, failure }] : [];
  });
