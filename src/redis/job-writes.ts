import { randomUUID } from 'node:crypto';
import { eventsOf, type JobEvent, needsAttention } from '../domain/events.ts';
import { awaitsApproval, hasEnded, isOpen } from '../domain/job.ts';
import type { Change } from '../domain/transition.ts';
import type { Feed } from '../engine/ports.ts';
import type { Command, Guard } from './atomic.ts';
import type { Keys } from './keys.ts';

export const versionGuard = (keys: Keys, { job }: Change): Guard => [keys.job(job.id), 'version', String(job.version)];

export const appendEvents = (keys: Keys, feed: Feed, events: readonly JobEvent[]): Command[] =>
  events.map((event) => ['RPUSH', keys.events(feed), JSON.stringify(event)]);

export const markUnsent = (keys: Keys, feed: Feed): Command => [
  'HSET',
  keys.unsent,
  JSON.stringify(feed),
  randomUUID(),
];

/** A job's record, its events and every index of it change in one write. */
export function jobWrites(keys: Keys, { job: loaded, events }: Change): Command[] {
  const job = { ...loaded, version: loaded.version + 1 };
  const { id } = job;
  const index = (key: string, member: boolean, score: number): Command =>
    member ? ['ZADD', key, score, id] : ['ZREM', key, id];
  const indexes = [
    index(keys.unfinished, !hasEnded(job), id),
    index(keys.expiring, awaitsApproval(job), job.expiresAt),
    index(keys.open(job.clusterId), isOpen(job), job.approvedAt ?? 0),
  ];
  return [
    ['HSET', keys.job(id), 'version', job.version, 'record', JSON.stringify(job)],
    ...appendEvents(keys, { job: id }, events),
    // Only an event changes a job's state.
    ...(events.length > 0 || loaded.version === 0 ? indexes : []),
    ...eventsOf(events, 'finished')
      .filter(({ stepsStarted }) => stepsStarted > 0)
      .flatMap(({ name }) => (job.migration ? [name, job.migration.target] : name))
      .map((name) => ['ZADD', keys.changes, id, `${name} ${id}`]),
    ...(job.thread || events.some(needsAttention) ? [markUnsent(keys, { job: id })] : []),
  ];
}
