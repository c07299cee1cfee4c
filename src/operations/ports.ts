import type { Deed } from '../domain/deed.ts';
import type { JobEvent } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import type { Checkpoint, Lane } from '../domain/migration.ts';
import type { Snapshot } from '../domain/snapshot.ts';
import type { LedgerEntry } from '../domain/throttle.ts';
import type { Bulletin, Snooze } from '../domain/watch.ts';
import type { Plan } from '../steps/plan.ts';

/** Past and present jobs. Asking for one that does not exist is refused. */
export type History = {
  job(id: number): Promise<Job>;
  plan(id: number): Promise<Plan>;
  events(id: number, from?: number): Promise<JobEvent[]>;
  snapshot(id: number): Promise<Snapshot | undefined>;
  /** Those that have not ended, oldest first. */
  unfinished(): Promise<Job[]>;
  /** Those that wrote to a matching topic, newest first. */
  changesTo(patterns: readonly string[], most: number): Promise<Job[]>;
  ledger(clusterId: string): Promise<LedgerEntry[]>;
  lanes(job: number): Promise<Lane[]>;
  /** Of one old partition, in order. */
  checkpoints(job: number, partition: number): Promise<Checkpoint[]>;
  /** Oldest first, from `since` on. */
  deeds(clusterId: string, since: number): Promise<Deed[]>;
  /** Topics that the watch saw disappear, whoever deleted them. It forgets each after 7 days, but only while it runs. */
  vanished(clusterId: string): Promise<{ topic: string; at: number }[]>;
};

/** What the watch has posted. */
export type Alerts = {
  bulletin(clusterId: string, alert: number): Promise<(Bulletin & { snooze?: Snooze }) | undefined>;
  snooze(clusterId: string, snooze: Snooze): Promise<void>;
};
