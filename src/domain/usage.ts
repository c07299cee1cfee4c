import { memoize, sumBy } from 'es-toolkit';
import { partitionKey, partitionsIn } from './cluster.ts';
import type { Answer } from './kafka.ts';
import { type Log, type Logs, recordsBetween } from './log.ts';
import type { Reader, Seen } from './seen.ts';

/** What shows whether records are still wanted. */
export type Evidence = {
  seen: Seen;
  logs?: Logs;
  readers?: Answer<readonly Reader[]>;
  /** By an age in milliseconds and then `partitionKey`: where the records that are younger start. */
  expiries?: ReadonlyMap<number, ReadonlyMap<string, bigint>>;
};

/** One group's interest in one topic. `offsets` is by partition. */
export type Reading = { group: string; live: boolean; offsets: ReadonlyMap<number, bigint> };

/** Made once for each look, so that judging every topic costs no more than reading every group. */
const readingsByTopic = memoize(
  (readers: readonly Reader[]) => {
    const byTopic = new Map<string, Reading[]>();
    for (const { id: group, members, committed } of readers) {
      const subscribed = new Set(members.flatMap((member) => [...member.keys()]));
      const offsets = new Map([...subscribed].map((topic) => [topic, new Map<number, bigint>()]));
      for (const { topic, partition, offset } of committed) {
        offsets.set(topic, (offsets.get(topic) ?? new Map<number, bigint>()).set(partition, BigInt(offset)));
      }
      // In mid-rebalance a classic member shows no subscription at all.
      const undecided = members.some((member) => member.size === 0);
      for (const [topic, own] of offsets) {
        if (!byTopic.has(topic)) byTopic.set(topic, []);
        byTopic.get(topic)?.push({ group, live: undecided || subscribed.has(topic), offsets: own });
      }
    }
    return byTopic;
  },
  { cache: new WeakMap() as Map<readonly Reader[], Map<string, Reading[]>> },
);

export const readingsOf = ({ readers }: Pick<Evidence, 'readers'>, topic: string): readonly Reading[] =>
  (readers?.ok && readingsByTopic(readers.value).get(topic)) || [];

/** Those of the topic's partitions whose leaders answered. */
export const logsOf = ({ seen, logs }: Evidence, topic: string): Log[] =>
  partitionsIn(seen, topic).flatMap((_, partition) => logs?.get(partitionKey({ topic, partition })) ?? []);

/** Why nothing can be concluded about the topic, or about just those of its partitions. */
export function whatIsUnknown({ seen, logs, readers }: Evidence, topic: string, only?: readonly number[]) {
  if (!readers?.ok) return `its groups cannot be read (${readers?.failure.message ?? 'no answer'})`;
  const partitions = only ?? [...partitionsIn(seen, topic).keys()];
  const silent = partitions.find((partition) => !logs?.has(partitionKey({ topic, partition })));
  return silent === undefined ? undefined : `partition ${silent} has no leader that answers`;
}

/** A group with no offset on a partition has read none of it. */
export const unreadIn = ({ offsets }: Reading, log: Log, upTo?: bigint): number =>
  recordsBetween(log, offsets.get(log.partition) ?? 0n, upTo);

export const lagOf = (reading: Reading, logs: readonly Log[]): number => sumBy(logs, (log) => unreadIn(reading, log));
