import * as z from 'zod';
import { Checkpoint, type Lane } from './migration.ts';

/** How far the two topics of a shrink have been read back and compared. */
export const Verification = z.object({
  at: z.number(),
  /** By old partition: everything before these agrees. */
  cuts: z.record(z.string(), Checkpoint),
  /** By new partition: nobody else has written before these offsets. */
  scanned: z.record(z.string(), z.string()),
  records: z.number(),
  /** Retention removed some records before they could be compared. */
  partial: z.boolean().optional(),
  /** The last comparison by key or by content. Without `differs`, the topics agreed. */
  contents: z.object({ startedAt: z.number(), compared: z.number(), differs: z.string().optional() }).optional(),
  /** Why the last round failed, if that may pass. */
  trouble: z.string().optional(),
  /** What is wrong with the new topic for good. */
  fault: z.string().optional(),
});
export type Verification = z.infer<typeof Verification>;

export const UNVERIFIED: Verification = { at: 0, cuts: {}, scanned: {}, records: 0 };

/** What the background has done for a shrink. It is read before Kafka is, so it never seems further on than it is. */
export type Copying = { lanes: readonly Lane[]; verification: Verification };
