import * as z from 'zod';
import { Partitioner, partitionOf } from './partitioner.ts';

const Side = z.object({ topic: z.string(), id: z.string(), partitions: z.int() });

/** What a running shrink wants done in the background. Like throttles, the copying is derived from this on every tick. */
export const Forwarding = z.object({
  source: Side,
  target: Side,
  /** Without it, each partition is merged whole into its number modulo the new count. */
  partitioner: Partitioner.optional(),
  /** Whether to copy, and whether only up to these offsets, by partition. */
  copy: z.union([z.boolean(), z.array(z.string())]),
  /** How soon what has been copied should be checked. */
  verify: z.enum(['never', 'lazily', 'eagerly']),
  /** The topics are to be compared by key or by content, starting no earlier than this. */
  contentsSince: z.number().optional(),
  compacted: z.boolean(),
  retentionMs: z.number().nullable(),
});
export type Forwarding = z.infer<typeof Forwarding>;

export const routeOf = (
  { partitioner, target }: Pick<Forwarding, 'partitioner' | 'target'>,
  partition: number,
  key: Buffer | null,
): number => (partitioner && partitionOf(partitioner, key, target.partitions)) ?? partition % target.partitions;

/** The new partitions that one old partition feeds. */
export const feeds = (
  { partitioner, target }: Pick<Forwarding, 'partitioner' | 'target'>,
  partition: number,
): number[] =>
  partitioner ? Array.from({ length: target.partitions }, (_, at) => at) : [partition % target.partitions];

/**
 * A point in the copy of one old partition. Its records before `position` have been copied, and the last of them is at
 * `readTo - 1`. In each new partition that it feeds, those copies all lie before `targets`, and all later ones do not.
 */
export const Checkpoint = z.object({
  position: z.string(),
  readTo: z.string(),
  /** By new partition. */
  targets: z.record(z.string(), z.string()),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/** The copy of one old partition. Kafka holds its true position; this can trail that, and is never ahead of it. */
export const Lane = z.object({
  partition: z.int(),
  latest: Checkpoint,
  records: z.number(),
  bytes: z.number(),
  /** Every producer id that it has used, each saved before its first write. */
  producers: z.array(z.string()),
  /** When its position was last committed, which Kafka forgets if that is not done now and then. */
  committedAt: z.number().optional(),
  /** Why its last stint failed, if that may pass. */
  trouble: z.string().optional(),
  /** Why it can never go on: retention overtook it, its position is lost, or Kafka refuses a record. */
  fault: z.string().optional(),
});
export type Lane = z.infer<typeof Lane>;

export const OWN_PREFIX = 'steward-shrink-';

/** The group that holds a job's positions. Its lanes' transactional ids start the same way. */
export const ownGroup = (targetId: string): string => `${OWN_PREFIX}${targetId}`;

export const isOwnGroup = (group: string): boolean => group.startsWith(OWN_PREFIX);
