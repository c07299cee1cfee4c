import { mapValues, pickBy } from 'es-toolkit';
import * as z from 'zod';
import { Replicas, type Resource } from './cluster.ts';
import { byName } from './names.ts';
import {
  brokerResource,
  partitionBytes,
  type Reader,
  replicasOf,
  resourceKey,
  type Seen,
  settingsOf,
  topicResource,
} from './seen.ts';
import type { LedgerEntry } from './throttle.ts';

const Values = z.record(z.string(), z.string());

/** Kafka's reassignment JSON, with additions that Apache's tool ignores. */
export const Snapshot = z.object({
  version: z.literal(1),
  clusterId: z.string(),
  takenAt: z.string(),
  brokers: z.array(z.object({ id: z.int(), rack: z.string().optional(), settings: Values.optional() })),
  topics: z.array(z.object({ name: z.string(), id: z.string(), settings: Values.optional() })),
  partitions: z.array(z.object({ topic: z.string(), partition: z.int(), replicas: Replicas, bytes: z.number() })),
  /** The offsets on those topics, for a job that may take them away. */
  groups: z
    .array(
      z.object({
        id: z.string(),
        offsets: z.array(z.object({ topic: z.string(), partition: z.int(), offset: z.string() })),
      }),
    )
    .optional(),
});
export type Snapshot = z.infer<typeof Snapshot>;

/** Holds each resource's own settings. One that another job has borrowed is recorded as that job found it. */
export function snapshotOf(
  seen: Seen,
  names: readonly string[],
  ledger: readonly LedgerEntry[],
  now: number,
): Snapshot {
  const own = (resource: Resource) => {
    const settings = settingsOf(seen, resource);
    if (!settings) return undefined;
    const values: Record<string, string | null> = mapValues(settings, ({ own, value }) => (own ? value : null));
    for (const entry of ledger) {
      if (entry.restoredAt === undefined && resourceKey(entry.resource) === resourceKey(resource))
        values[entry.key] = entry.found;
    }
    return pickBy(values, (value) => value !== null) as Record<string, string>;
  };
  const topics = names.toSorted(byName).flatMap((name) => seen.topics.get(name) ?? []);
  return {
    version: 1,
    clusterId: seen.clusterId,
    takenAt: new Date(now).toISOString(),
    brokers: seen.brokers.map(({ id, rack }) => ({ id, rack, settings: own(brokerResource(id)) })),
    topics: topics.map(({ name, id }) => ({ name, id, settings: own(topicResource(name)) })),
    partitions: topics.flatMap(({ name: topic }) =>
      replicasOf(seen, topic).map((replicas, partition) => ({
        topic,
        partition,
        replicas,
        bytes: partitionBytes(seen, topic, partition),
      })),
    ),
  };
}

export function offsetsOn(readers: readonly Reader[], topics: readonly string[]): NonNullable<Snapshot['groups']> {
  const wanted = new Set(topics);
  return readers
    .map(({ id, committed }) => ({ id, offsets: committed.filter(({ topic }) => wanted.has(topic)) }))
    .filter(({ offsets }) => offsets.length > 0);
}
