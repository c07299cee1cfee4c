import { type Job, type Run, withWork } from '../domain/job.ts';
import type { Seen } from '../domain/seen.ts';
import { apply, type Change } from '../domain/transition.ts';
import { canRevert } from '../steps/revert.ts';
import { isUrgent } from './rivals.ts';
import { stop } from './run.ts';

/**
 * A job that is not urgent gives way to one that is: it is paused as that one starts, and reverts whichever of its
 * moves are in the way. It stays paused, since its plan may put replicas back on a broker that has been drained.
 */
export function giveWay(job: Job, rivals: readonly Job[], seen: Seen, now: number): Change {
  const urgent = rivals.find(isUrgent);
  // A shrink moves no replica, and readers of its new topic depend on its going on.
  if (!urgent || job.pacing.urgent || job.work.runs.some(({ forwarding }) => forwarding)) return { job, events: [] };

  const isInTheWay = ({ name, flights }: Run) =>
    flights.some((flight) => canRevert(flight, seen)) &&
    (urgent.work.runs.some((run) => run.name === name) ||
      flights.some(({ to }) => to.some((broker) => urgent.vacates?.brokers.includes(broker))));
  const reason = `urgent job ${urgent.id} goes first`;
  const runs = job.work.runs.map((run) =>
    isInTheWay(run) ? stop({ ...run, held: undefined }, 'aside', reason, now) : run,
  );
  const change = { job: withWork(job, { runs }), events: [] };
  const pauses = urgent.startedAt === now && (job.state === 'running' || job.state === 'approved');
  return pauses ? apply(change, { type: 'paused', at: now, reason }) : change;
}
