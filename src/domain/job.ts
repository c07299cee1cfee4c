import { sum, sumBy } from 'es-toolkit';
import * as z from 'zod';
import { Alert, Pace } from './alert.ts';
import { Flight } from './flight.ts';
import { Forwarding } from './migration.ts';
import { Pacing } from './pacing.ts';
import { Report } from './report.ts';

/** Of everything in Redis. A change that an earlier record would not survive needs a new number and a migration. */
export const FORMAT = 1;

/** `blocked` stopped before its first write, and `failed` after it. */
export const Outcome = z.enum(['done', 'failed', 'blocked', 'skipped', 'cancelled']);
export type Outcome = z.infer<typeof Outcome>;

/** A task in hand: where it has got to, and what it must remember between passes. */
export const Run = z.object({
  task: z.int(),
  name: z.string(),
  step: z.int(),
  /** The current step's own notes. */
  memo: z.unknown().optional(),
  /** What its finished steps had to say. */
  notes: z.array(z.string()).optional(),
  flights: z.array(Flight),
  forwarding: Forwarding.optional(),
  report: Report.optional(),
  copiedBytes: z.number(),
  /** How many steps may have written something. */
  stepsStarted: z.int(),
  /** The last writes, so that the same ones are repeated only after a wait. */
  sent: z.object({ digest: z.string(), at: z.number(), tries: z.int(), error: z.string().optional() }).optional(),
  /** Something unexpected, which may yet prove to be a stale read. */
  odd: z.object({ reason: z.string(), since: z.number() }).optional(),
  /** What keeps it from going on, and the dead brokers that are to blame. */
  held: z.object({ reason: z.string(), since: z.number(), brokers: z.array(z.int()) }).optional(),
  /** What it is waiting for outside Steward, and the alert that people should see about that. */
  awaits: z
    .object({
      reason: z.string(),
      alert: z.enum(['readers', 'sick', 'kept']).optional(),
      /** An alert in the step's own words. */
      asks: Alert.pick({ key: true, message: true, offers: true }).optional(),
      /** It will take hours or days, or a person's doing. */
      patient: z.boolean().optional(),
    })
    .optional(),
  stopping: z.object({ as: z.enum([...Outcome.options, 'aside']), reason: z.string(), at: z.number() }).optional(),
});
export type Run = z.infer<typeof Run>;

export const Lag = z.record(z.string(), z.number());
export type Lag = z.infer<typeof Lag>;

const Batch = z.object({
  start: z.int(),
  end: z.int(),
  canary: z.boolean(),
  /** By group; null where it could not be read. */
  lagBefore: Lag.nullable().optional(),
  /** Tasks that did not end as planned, which the gate ignores. */
  leftOut: z.array(z.int()),
  copiedBytesBefore: z.number(),
  gateSince: z.number().optional(),
});

/** Kafka throttles in bursts of about ten seconds, so a rate of copying means little over much less than this. */
export const RATE_SPAN_MS = 60_000;

const Sample = z.object({
  at: z.number(),
  copiedBytes: z.number(),
  effort: z.number().optional(),
  /** The most that any one broker has yet to send or receive, for the tasks in hand. */
  busiest: z.number().optional(),
});

/** The reconciler's memory of a job. It names only the tasks in hand, so its size does not grow with the plan. */
const Work = z.object({
  next: z.int(),
  batches: z.int(),
  batch: Batch.optional(),
  runs: z.array(Run),
  aside: z.array(Run),
  /** The places of further runs that are set aside and stored singly, by the brokers that they wait for. */
  shelves: z.record(z.string(), z.object({ start: z.int(), end: z.int() })).optional(),
  /** Tasks that were stopped during the grace period. */
  spared: z.array(z.int()).optional(),
  restUntil: z.number().optional(),
  /** Of the finished tasks: what they copied, and their part of `totals.effort`. */
  copiedBytes: z.number(),
  plannedBytes: z.number(),
  samples: z.array(Sample),
  paces: z.record(z.string(), Pace),
  downSince: z.record(z.string(), z.number()),
  /** How many partitions of each topic were unhealthy already, which holds nothing up. */
  knownSick: z.record(z.string(), z.int()),
  /** Since when passes have been unable to read Kafka. */
  blindSince: z.number().optional(),
  /** When someone last changed one of the job's throttles. */
  tamperedAt: z.number().optional(),
  /** Since when only the restoring of throttles has been left. */
  tidyingSince: z.number().optional(),
  waiting: z
    .object({ for: z.enum(['time', 'rival', 'kafka', 'broker']), reason: z.string(), until: z.number().optional() })
    .optional(),
});
export type Work = z.infer<typeof Work>;

export const NO_WORK: Work = {
  next: 0,
  batches: 0,
  runs: [],
  aside: [],
  copiedBytes: 0,
  plannedBytes: 0,
  samples: [],
  paces: {},
  downSince: {},
  knownSick: {},
};

/** The brokers that a plan is to leave empty, and the command that plans for whatever is on them at the end. */
export const Vacates = z.object({ brokers: z.array(z.int()), again: z.string() });

export const Thread = z.object({ channel: z.string(), ts: z.string() });
export type Thread = z.infer<typeof Thread>;

export const Job = z.object({
  format: z.literal(FORMAT),
  id: z.int(),
  version: z.int(),
  state: z.enum(['draft', 'proposed', 'approved', 'running', 'paused', 'cancelling', 'done', 'cancelled', 'expired']),
  cluster: z.string(),
  clusterId: z.string(),
  operation: z.string(),
  /** For a retry or an undo, also the commands that it stands for. */
  commands: z.array(z.string()).optional(),
  words: z.string(),
  title: z.string(),
  reason: z.string().optional(),
  planHash: z.string(),
  /** What its approver must type, if it destroys data. */
  confirm: z.string().optional(),
  /** Something that it does cannot be undone. */
  lasting: z.boolean().optional(),
  /** Nothing that it does can be undone. */
  final: z.boolean().optional(),
  /** What it does to a topic, if not just change it. */
  verb: z.string().optional(),
  pacing: Pacing,
  totals: z.object({
    tasks: z.int(),
    unchanged: z.int(),
    blocked: z.int(),
    copies: z.int(),
    /** The brokers that are to get a replica. */
    receivers: z.array(z.int()),
    copyBytes: z.number(),
    /** The bytes that take time: of each task, those that pass through its busiest broker. */
    effort: z.number().optional(),
    /** The plan's estimate, without pauses. */
    copyMs: z.number(),
  }),
  vacates: Vacates.optional(),
  /** For a shrink, its two topics. */
  migration: z.object({ source: z.string(), target: z.string() }).optional(),
  /** What people should know about how it ended. */
  notes: z.array(z.string()).optional(),
  /** The command that would finish what the job set out to do. */
  followUp: z.string().optional(),
  requester: z.string(),
  /** Everyone who has approved so far, and the one whose approval started it. */
  approvers: z.array(z.string()).optional(),
  approver: z.string().optional(),
  /** The approvals that it still wanted when last judged, if that is more than one of the cluster's. */
  needs: z.string().optional(),
  breakGlass: z.literal(true).optional(),
  /** The channel in which `serve` is to post the card of a terminal's plan. */
  submittedTo: z.string().optional(),
  thread: Thread.optional(),
  askedAt: z.number(),
  expiresAt: z.number(),
  approvedAt: z.number().optional(),
  startedAt: z.number().optional(),
  endedAt: z.number().optional(),
  /** Starts as the plan's, and can be steered. */
  throttle: z.number().nullable(),
  skips: z.array(z.string()),
  /** Who paused or cancelled it. Without `by` it was Steward, for `reason`. */
  halt: z.object({ by: z.string().optional(), reason: z.string().optional() }).optional(),
  tally: z.record(Outcome, z.int()),
  failuresInRow: z.int(),
  /** Whether any finished task left Kafka other than it found it. */
  changed: z.boolean(),
  alerts: z.array(Alert),
  work: Work,
});
export type Job = z.infer<typeof Job>;

export const approversOf = ({ approvers, approver }: Job): string[] =>
  approvers ?? (approver === undefined ? [] : [approver]);

export const awaitsApproval = ({ state }: Job): boolean => state === 'draft' || state === 'proposed';

export const hasEnded = ({ state }: Job): boolean => state === 'done' || state === 'cancelled' || state === 'expired';

/** Approved and not yet ended: the reconciler's business. */
export const isOpen = (job: Job): boolean => !awaitsApproval(job) && !hasEnded(job);

/** It lasts until the first batch opens, however long a pause or a closed window puts that off. */
export const isInGrace = ({ pacing, state, startedAt, work }: Job): boolean =>
  pacing.graceMs !== undefined &&
  startedAt !== undefined &&
  work.batches === 0 &&
  (state === 'running' || state === 'paused');

export const succeeded = (job: Job): boolean =>
  job.state === 'done' && job.tally.done === job.totals.tasks && job.totals.blocked === 0 && !job.followUp;

export const runsOf = ({ work }: Job): Run[] => [...work.runs, ...work.aside];

export const countAside = ({ work }: Job): number =>
  work.aside.length + sumBy(Object.values(work.shelves ?? {}), ({ start, end }) => end - start);

export const flightsOf = (job: Job): Flight[] => runsOf(job).flatMap((run) => run.flights);

export const copiedBytes = (job: Job): number => job.work.copiedBytes + sumBy(runsOf(job), (run) => run.copiedBytes);

export const finishedTasks = ({ tally }: Job): number => sum(Object.values(tally));

export const withWork = (job: Job, changed: Partial<Work>): Job => ({ ...job, work: { ...job.work, ...changed } });

export const answeredAt = (job: Job, key: string): number | undefined =>
  job.alerts.find((alert) => alert.key === key)?.answeredAt;
