import type { BrokerId } from '../domain/cluster.ts';
import type { Flight } from '../domain/flight.ts';
import type { Run } from '../domain/job.ts';
import type { Writes } from '../domain/kafka.ts';
import type { Pacing } from '../domain/pacing.ts';
import type { Seen } from '../domain/seen.ts';
import type { Evidence } from '../domain/usage.ts';
import type { Copying } from '../domain/verification.ts';
import type { Load } from './wave.ts';

export type Write = { [Kind in keyof Writes]: { kind: Kind; item: Writes[Kind] } }[keyof Writes];

/** Reads trail writes by milliseconds. What still looks wrong after this long is no stale read. */
export const SETTLE_MS = 5000;
/** Kafka can apply a write well after its answer has timed out. */
export const WRITE_LINGERS_MS = 15_000;

/** What a step may know, and may begin, in one pass. Whatever it has already begun, it always sees through. */
export type Turn = Evidence & {
  now: number;
  pacing: Pacing;
  throttle: number | null;
  /** The job's other moves. */
  load: Load;
  /** Each level includes those before it: any write, then a reassignment, then one that copies data. */
  may: { write: boolean; move: boolean; copy: boolean };
  /** What has newly gone wrong anywhere in the cluster. */
  sick?: string;
  paused: boolean;
  copying?: Copying;
  /** Whether someone has answered the alert with that key. */
  answered(key: string): boolean;
};

export type Waiting = {
  state: 'waiting';
  memo?: Run['memo'];
  flights?: Flight[];
  copiedBytes?: number;
  /** What would bring Kafka to the wanted state. The same writes, asked for again, are repeated only after a wait. */
  writes?: Write[];
  /** A fault that keeps it from going on, and the dead brokers to blame. */
  held?: { reason: string; brokers: BrokerId[] };
  awaits?: Run['awaits'];
  forwarding?: Run['forwarding'];
  report?: Run['report'];
};

/** After a stop, `stillMoving` could not be reverted, and `asBefore` says that the step has left no trace. */
export type Done = { state: 'done'; note?: string; stillMoving?: Flight[]; asBefore?: boolean };

export type Verdict =
  | Waiting
  | Done
  /** Kafka is neither where the step starts nor on its way to the end. Believed once it has lasted `SETTLE_MS`. */
  | { state: 'conflict'; reason: string }
  /** A check that passed for the plan fails now. */
  | { state: 'blocked'; reason: string };

type Needs = {
  moves?: boolean;
  readers?: boolean;
  logs?: boolean;
  settings?: readonly string[];
  /** Where that topic's records of this age start. */
  expiry?: { topic: string; ageMs: number };
};

/** A step is a state to reach. Its check compares that with Kafka, and so is also crash recovery and drift detection. */
export type StepKind<Step> = {
  check(step: Step, run: Run, turn: Turn): Verdict;
  /** Winds down what is under way, for cancel, skip, failure and set-aside alike. Absent where writes are instant. */
  stop?(step: Step, run: Run, turn: Turn): Waiting | Done;
  describe(step: Step): string;
  /** From today's state back to where the step began. */
  inverse?(step: Step, seen: Seen): Step;
  /** Why it cannot be undone. */
  irreversible?(step: Step): string | undefined;
  /** Whether it deletes records, and so needs a typed confirmation and a grace period. */
  destroys?(step: Step): boolean;
  /** What has happened since the plan that its approver would not have allowed. Asked all through the grace period. */
  objection?(step: Step, evidence: Evidence): string | undefined;
  /** Whether it changes only where replicas and leaders sit, which is the cluster's business and not a topic's owners'. */
  onlyPlaces?(step: Step): boolean;
  /** The brokers that it gives a replica. */
  receivers?(step: Step): readonly BrokerId[];
  /** What a pass must read for it, beyond layout and sizes. */
  needs?(step: Step): Needs;
  /** It overwrites groups' offsets, so the job's snapshot holds them, if they can be read. */
  movesGroups?: true;
  /** It changes which partition a key belongs in, which a running shrink of the topic could not follow. */
  repartitions?: true;
  verb?: 'create' | 'delete' | 'purge';
};

export const heldBy = (reason: string, brokers: BrokerId[] = []): Verdict => ({
  state: 'waiting',
  held: { reason, brokers },
});

/** For a step that one write completes. */
export const send = (writes: Write[], turn: Turn): Verdict => ({
  state: 'waiting',
  writes: turn.may.write ? writes : [],
});
