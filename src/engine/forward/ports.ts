import type { Logger } from 'pino';
import type { Job } from '../../domain/job.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import type { Checkpoint, Lane } from '../../domain/migration.ts';
import type { Records } from '../../domain/records.ts';

/** One lane's turn to copy. */
export type Stint = { job: number; partition: number };

/** The right to save a lane, until someone else claims it. */
export type Claim = Stint & { token: string };

/** `serial` numbers its latest checkpoint, from 0. `before` replaces the one before that. */
export type LaneSave = { lane: Lane; serial: number; before?: Checkpoint };

export type LaneStore = {
  /** By partition. A lane that has not yet started is absent. */
  lanes(job: number): Promise<Lane[]>;
  /** Ascending: the first, the latest few dozen, and ever fewer of those between. */
  checkpoints(job: number, partition: number): Promise<Checkpoint[]>;
  claimLane(stint: Stint): Promise<{ claim: Claim; lane: Lane | undefined; serial: number }>;
  /** Whether it was saved, which needs the claim to be the newest. */
  saveLane(claim: Claim, save: LaneSave): Promise<boolean>;
  /** Adds what the time and the growth of `offsets`, the sum of the old topic's ends, have earned. Returns the allowance. */
  earn(job: number, throttle: number, offsets: number | undefined): Promise<number>;
  /** The bytes that a throttled job may copy now. It is negative after a large batch. */
  allowance(job: number): Promise<number>;
  spend(job: number, bytes: number, offsets: number): Promise<unknown>;
};

/** A stint that answers `true` has more to do, and joins the back of the queue. */
export type RunStint = (stint: Stint, stop: AbortSignal) => Promise<boolean>;

/** It runs several at once in each process. `add` never waits or fails, and skips a lane that has a stint already. */
export type StintQueue = { add(stints: readonly Stint[]): void; close(): Promise<void> };

export type Forwarder = {
  clusterId: string;
  store: LaneStore & { open(clusterId: string): Promise<Job[]>; job(id: number): Promise<Job> };
  kafka: Pick<KafkaReader, 'layout' | 'offsets'>;
  /** These two are called only once there is something to copy. */
  records(): Promise<Records>;
  openStints(clusterId: string, run: RunStint): Promise<StintQueue>;
  isAttended(job: Job): Promise<boolean>;
  now(): number;
  log: Logger;
};
