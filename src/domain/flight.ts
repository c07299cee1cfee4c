import { sumBy, union } from 'es-toolkit';
import * as z from 'zod';
import { type BrokerId, inSyncOn, Replicas } from './cluster.ts';
import { partitionBytes, replicaBytes, type Seen, without } from './seen.ts';

/** One partition on its way. Throttles, progress and stuck alerts are all derived from flights. */
export const Flight = z.object({
  topic: z.string(),
  partition: z.int(),
  from: Replicas,
  to: Replicas,
  /** Those of `to` that need a copy. */
  added: Replicas,
  /** The replicas that were in sync when it set out. */
  sources: Replicas,
  /** The brokers that have been seen to have it on disk. */
  holders: Replicas,
  bytes: z.number(),
  /** What the new replicas still lack, summed. */
  gapBytes: z.number(),
  /** Producers' writes in bytes a second; absent until measured. */
  inbound: z.number().optional(),
  sample: z.object({ at: z.number(), bytes: z.number() }),
  /** Whether Kafka has been seen running it. */
  listed: z.boolean(),
  /** Whether we have cancelled it. The order of replicas that someone else's cancel leaves is theirs to choose. */
  cancelled: z.boolean().optional(),
  /** Kafka's reason for refusing our last write about it. */
  refused: z.string().optional(),
});
export type Flight = z.infer<typeof Flight>;

export type Course = Pick<Flight, 'topic' | 'partition' | 'from' | 'to' | 'added'>;

export const courseOf = (topic: string, partition: number, from: Replicas, to: Replicas): Course => ({
  topic,
  partition,
  from,
  to,
  added: without(to, from),
});

/** It ends inside the request, whoever is dead or behind. */
export const isReorder = ({ from, to, added }: Course): boolean => added.length === 0 && from.length === to.length;

const FIRST_SAMPLE_MS = 1000;
const SAMPLE_MS = 5000;
/** A smaller change in traffic is not worth rewriting the throttle. */
const NOTABLE_CHANGE = 0.2;

export function launch(course: Course, seen: Seen, now: number): Flight {
  const sizes = sizesOf(course, seen);
  const sources = inSyncOn(seen, course);
  return { ...course, ...sizes, sources, holders: sources, sample: { at: now, bytes: sizes.bytes }, listed: false };
}

export function measure(flight: Flight, seen: Seen, now: number): Flight {
  const { topic, partition, sample } = flight;
  const listed = flight.listed || seen.moves.get(topic)?.has(partition) === true;
  const leader = leaderOf(flight, seen);
  if (leader === undefined || replicaBytes(seen, leader, topic, partition) === undefined) {
    // A wave must not wait for ever for a leader that reports no sizes.
    return { ...flight, listed, inbound: flight.inbound ?? (now - sample.at < SAMPLE_MS ? undefined : 0) };
  }

  const begun = flight.added.filter((broker) => replicaBytes(seen, broker, topic, partition) !== undefined);
  const measured = { ...flight, ...sizesOf(flight, seen), holders: union(flight.holders, begun), listed };
  if (now - sample.at < (flight.inbound === undefined ? FIRST_SAMPLE_MS : SAMPLE_MS)) return measured;
  const known = flight.inbound ?? 0;
  const growth = Math.round(((measured.bytes - sample.bytes) * 1000) / (now - sample.at));
  // A log that shrank has met retention, which says nothing of its traffic.
  const inbound = growth >= 0 && Math.abs(growth - known) > NOTABLE_CHANGE * known ? growth : known;
  return { ...measured, inbound, sample: { at: now, bytes: measured.bytes } };
}

export const leaderOf = ({ topic, partition }: Course, seen: Seen): BrokerId | undefined =>
  seen.topics.get(topic)?.partitions[partition]?.leader;

/** Kafka's own `offsetLag` reads 0 for a follower that is far behind, so sizes are the only measure. */
function sizesOf(course: Course, seen: Seen): Pick<Flight, 'bytes' | 'gapBytes'> {
  const { topic, partition } = course;
  const bytes = partitionBytes(seen, topic, partition);
  const lacks = (broker: BrokerId) => Math.max(0, bytes - (replicaBytes(seen, broker, topic, partition) ?? 0));
  return { bytes, gapBytes: sumBy(course.added, lacks) };
}
