import { uniq } from 'es-toolkit';
import { deadKey } from '../alerts/dead-broker.ts';
import type { BrokerId } from '../domain/cluster.ts';
import { answeredAt, type Job, type Run, withWork } from '../domain/job.ts';
import { isLive, type Seen } from '../domain/seen.ts';
import { deadDependencies } from '../steps/move-checks.ts';

/** The dead brokers that keep a task from going on. */
export const blamed = (run: Run, seen: Seen): BrokerId[] => [
  ...(run.held?.brokers ?? []),
  ...deadDependencies(run.flights, seen),
];

export function noteDown(job: Job, brokers: readonly BrokerId[], seen: Seen, now: number): Job {
  const { downSince } = job.work;
  const down = uniq([...Object.keys(downSince).map(Number), ...brokers]).filter((broker) => !isLive(seen, broker));
  return withWork(job, { downSince: Object.fromEntries(down.map((id) => [id, downSince[id] ?? now])) });
}

/** "Keep waiting" starts the grace again. */
export function isPastGrace(job: Job, broker: BrokerId, now: number): boolean {
  const since = Math.max(job.work.downSince[broker] ?? Infinity, answeredAt(job, deadKey(broker)) ?? 0);
  return now - since >= job.pacing.brokerGraceMs;
}
