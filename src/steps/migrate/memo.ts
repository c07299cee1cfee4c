import * as z from 'zod';
import type { Log } from '../../domain/log.ts';
import { Partitioner } from '../../domain/partitioner.ts';
import { Stage } from '../../domain/report.ts';
import type { Copying } from '../../domain/verification.ts';
import type { Turn, Waiting } from '../step.ts';

/** Carries a topic's records, readers and writers over to one that an earlier step has created. */
export const Migrate = z.object({
  kind: z.literal('migrate'),
  source: z.object({ topic: z.string(), id: z.string(), partitions: z.int() }),
  target: z.object({ topic: z.string(), partitions: z.int() }),
  partitioner: Partitioner.optional(),
  forward: z.boolean(),
  bytes: z.number(),
  compacted: z.boolean(),
  /** Null where the old topic deletes nothing. */
  retentionMs: z.number().nullable(),
  /** Without it, two business days. */
  soakMs: z.number().optional(),
  /** Settings that would refuse or restamp copies: the value until cut-over, and the one after. Null is unset. */
  heldBack: z.record(z.string(), z.object({ until: z.string(), after: z.string().nullable() })),
});
export type Migrate = z.infer<typeof Migrate>;

const Offsets = z.array(z.string());

export const Memo = z.object({
  targetId: z.string(),
  stage: Stage,
  since: z.number(),
  /** What the stage was announced with. */
  text: z.string(),
  /** The old topic's ends as the stage began, which the copy or its check must reach. */
  goal: Offsets,
  /** How long the copy took to reach its last goal, and whether that was no better than the time before. */
  lap: z.object({ ms: z.number(), losing: z.boolean() }).optional(),
  /** The old topic's ends, summed; when that last changed; and the longest silences so far and now. */
  writes: z.object({ total: z.string(), at: z.number(), longestGapMs: z.number(), gapMs: z.number() }),
  /** Since when the copy has been behind at this position, summed. */
  stall: z.object({ position: z.string(), since: z.number() }).optional(),
  /** Since when every round of verification has failed to read the topics. */
  blindSince: z.number().optional(),
  /** Both topics' ends as the gate opened. `source` moves on as late writes are forwarded. */
  cutover: z.object({ source: Offsets, target: Offsets }).optional(),
  /** Late writes that people have been told of. */
  late: z.object({ upTo: Offsets, approved: z.boolean() }).optional(),
  readAt: z.number().optional(),
});
export type Memo = z.infer<typeof Memo>;

/** One look at a migration. The logs are by partition, and whole. */
export type Moment = Copying & {
  step: Migrate;
  memo: Memo;
  turn: Turn;
  source: readonly Log[];
  target: readonly Log[];
};

/** A stage goes on as it is, hands over to the next, or ends the step. */
export type Outcome = Pick<Waiting, 'awaits' | 'writes'> & {
  memo?: Partial<Memo>;
  next?: { stage: Stage; text: string };
  done?: string;
};

export const stablesOf = (logs: readonly Log[]): string[] => logs.map(({ stable }) => String(stable));

export const totalOf = (offsets: readonly (string | bigint)[]): bigint =>
  offsets.reduce<bigint>((sum, offset) => sum + BigInt(offset), 0n);

/** How many offsets the positions lack to reach the goal. A partition with no position has reached nothing. */
export function shortfall(goal: readonly string[], positionOf: (partition: number) => string | undefined): number {
  return goal.reduce((sum, end, partition) => {
    const position = positionOf(partition);
    return (
      sum + (position === undefined ? Math.max(1, Number(end)) : Math.max(0, Number(BigInt(end) - BigInt(position))))
    );
  }, 0);
}

export const uncopied = ({ lanes }: Copying, goal: readonly string[]): number => {
  const positions = new Map(
    lanes.flatMap(({ partition, latest, committedAt }) =>
      committedAt === undefined ? [] : [[partition, latest.position]],
    ),
  );
  return shortfall(goal, (partition) => positions.get(partition));
};

/** Why late writes cannot be forwarded, if they cannot. None of these reasons passes. */
export function whyNoForwarding({ step, lanes, target }: Moment): string | undefined {
  if (!step.forward) return 'Steward does not forward in this job';
  if (target.length > step.target.partitions)
    return `${step.target.topic} has more partitions now, so Steward cannot place them`;
  return lanes.some(({ fault }) => fault !== undefined) ? 'Steward can no longer forward' : undefined;
}

export const unchecked = ({ verification }: Copying, goal: readonly string[]): number =>
  shortfall(goal, (partition) => verification.cuts[partition]?.position);
