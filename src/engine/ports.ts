import type { Logger } from 'pino';
import * as z from 'zod';
import { Alert, Pace } from '../domain/alert.ts';
import type { AuditLine } from '../domain/audit.ts';
import type { Deed } from '../domain/deed.ts';
import type { Diagnosis } from '../domain/diagnosis.ts';
import type { JobEvent } from '../domain/events.ts';
import { Flight } from '../domain/flight.ts';
import { FORMAT, type Job, type Run, type Thread } from '../domain/job.ts';
import type { Kafka } from '../domain/kafka.ts';
import type { Policy } from '../domain/policy.ts';
import type { Records } from '../domain/records.ts';
import type { Snapshot } from '../domain/snapshot.ts';
import type { Abandoned, LedgerEntry } from '../domain/throttle.ts';
import type { Change } from '../domain/transition.ts';
import type { Verification } from '../domain/verification.ts';
import type { File, View } from '../domain/view.ts';
import type { Bulletin, Memory, Round, Snooze } from '../domain/watch.ts';
import type { Alerts, History } from '../operations/ports.ts';
import type { Plan, Task } from '../steps/plan.ts';
import type { LaneStore } from './forward/ports.ts';

export type Log = Logger;

/** Connects on first use. A `caveat` is a warning that every plan for it carries. */
export type Cluster = {
  policy: Policy;
  kafka(): Promise<Kafka>;
  records(): Promise<Records>;
  id(): Promise<string>;
  caveat?: string;
  version?(): Promise<Omit<Diagnosis, 'subject'>>;
};

/** What the watch remembers of other people's moves. */
export const Watch = z.object({
  format: z.literal(FORMAT),
  cluster: z.string(),
  flights: z.array(Flight),
  paces: z.record(z.string(), Pace),
  alerts: z.array(Alert),
});
export type Watch = z.infer<typeof Watch>;

/** Something that Slack should hear of: a job, other people's moves on a cluster, or one of the watch's alerts. */
export type Feed = { job: number } | { clusterId: string; alert?: number };

/** How far Slack has been told. */
export const Delivery = z.object({
  cursor: z.int().default(0),
  /** Of the posts that the event at the cursor calls for. */
  postsMade: z.int().default(0),
  postedAt: z.number().default(0),
  /** Messages that will be edited later. */
  messages: z.record(z.string(), z.string()).default({}),
  card: z.object({ digest: z.string(), state: z.string(), at: z.number() }).optional(),
});
export type Delivery = z.infer<typeof Delivery>;

/** What a cluster's throttles are owed, beyond what its open jobs want. */
export type Books = { ledger: readonly LedgerEntry[]; abandoned: readonly Abandoned[] };

export type Shelved = { job: number; place: string; run: Run };

/** A pass's save. It needs the epoch to be the cluster's newest, so a worker that has been replaced saves nothing. */
export type PassSave = {
  clusterId: string;
  epoch: number;
  changes?: readonly Change[];
  shelved?: readonly Shelved[];
  deeds?: readonly Deed[];
  snapshots?: ReadonlyMap<number, Snapshot>;
  /** Only the difference is written. */
  ledger?: { before: Books['ledger']; after: Books['ledger'] };
  abandoned?: Books['abandoned'];
  watch?: { record: Watch; events: readonly JobEvent[] };
};

/** `spent` snoozes have run out, and are dropped. */
export type RoundSave = { clusterId: string; before: Memory; after: Memory; spent: readonly Snooze[] };

export type WatchStore = Alerts & {
  lastRound(clusterId: string): Promise<Round>;
  memory(clusterId: string): Promise<Memory>;
  bulletins(clusterId: string): Promise<Bulletin[]>;
  snoozes(clusterId: string): Promise<Snooze[]>;
  /** Whether it was saved, which needs `before` to be the last round still. */
  saveRound(save: RoundSave): Promise<boolean>;
};

/** A terminal's audit lines wait here for `serve`, whose log is the one that is kept. */
export type AuditRelay = { leaveAudit(lines: readonly AuditLine[]): Promise<void>; takeAudit(): Promise<AuditLine[]> };

export type Store = History & LaneStore & WatchStore & JobStore & Presence & FeedStore & AuditRelay;

/** Each save is atomic. It needs every job to be at the version that it was loaded with, and raises that by one. */
type JobStore = {
  /** Nothing, if this request has been seen before. */
  create(job: Omit<Job, 'id'>, plan: Plan, request?: string): Promise<Job | undefined>;
  save(change: Change): Promise<'saved' | 'conflict'>;
  savePass(save: PassSave): Promise<'saved' | 'conflict' | 'fenced'>;
  newEpoch(clusterId: string): Promise<number>;
  tasks(job: number, indexes: readonly number[]): Promise<Map<number, Task>>;
  verification(job: number): Promise<Verification>;
  /** A stale worker's save only has some of the work done again. */
  saveVerification(job: number, verification: Verification): Promise<unknown>;
  shelved(job: number, places: readonly string[]): Promise<Run[]>;
  /** In order of approval. */
  open(clusterId: string): Promise<Job[]>;
  /** Whether there is an open job or a ledger entry. */
  hasWork(clusterId: string): Promise<boolean>;
  awaitingApproval(expiringBy?: number): Promise<Job[]>;
  abandoned(clusterId: string): Promise<Abandoned[]>;
  watch(clusterId: string): Promise<Watch | undefined>;
  /** Removes any cluster's jobs that ended over `keepMs` ago, and this one's old notes. Returns how many jobs went. */
  prune(what: { clusterId: string; now: number; keepMs: number }, stop?: AbortSignal): Promise<number>;
};

export type Presence = {
  /** Says that something is alive, for a few seconds. */
  announce(name: string): Promise<unknown>;
  withdraw(name: string): Promise<unknown>;
  isAlive(name: string): Promise<boolean>;
};

export type FeedStore = {
  /** Each save marks its feed anew, and `markSent` clears only the mark that it is given. */
  unsent(): Promise<{ feed: Feed; mark: string }[]>;
  markSent(feed: Feed, mark: string): Promise<void>;
  feedEvents(feed: Feed, from: number): Promise<JobEvent[]>;
  delivery(feed: Feed): Promise<Delivery>;
  saveDelivery(feed: Feed, delivery: Delivery): Promise<unknown>;
};

/** Queues that run one job at a time across every process. A job carries nothing: it is only a reason to look. */
export type Queues = {
  /** Never waits and never fails: a timer makes up for a lost wake-up. A `routine` one is dropped if one is waiting. */
  wake(queue: string, routine?: 'routine'): void;
  consume(queue: string, run: (stop: AbortSignal) => Promise<void>): { close(): Promise<void> };
};

/** Throws `Unreachable` for what is worth trying again, and `Refusal` for what is not. */
export type Chat = {
  post(to: { channel: string; ts?: string }, view: View, broadcast?: boolean): Promise<string>;
  update(message: Thread, view: View): Promise<void>;
  upload(thread: Thread, file: File): Promise<void>;
};

export const passQueue = (clusterId: string): string => `cluster-${clusterId}`;
export const NOTIFY_QUEUE = 'notify';

export const serveOf = (clusterId: string): string => `serve:${clusterId}`;
export const terminalOf = (job: number): string => `terminal:${job}`;
