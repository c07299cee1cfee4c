// An error in one job's record, or in the code that advances it, stops that job and no other.

import { alertEvents } from '../alerts/stuck.ts';
import type { Alert } from '../domain/alert.ts';
import { topicsIn } from '../domain/cluster.ts';
import { Denied, Unreachable } from '../domain/errors.ts';
import { flightsOf, type Job, type Run, withWork } from '../domain/job.ts';
import type { Seen } from '../domain/seen.ts';
import { apply, type Change } from '../domain/transition.ts';
import type { InHand } from './hand.ts';

const KEY = 'fault';

export class JobFault extends Error {
  readonly job: number;

  constructor({ id }: Job, cause: unknown) {
    super(`Job ${id} could not be advanced`, { cause });
    this.job = id;
  }
}

/** With a `fault`, nothing is decided or written for the job. */
export type Hand = InHand & { fault?: JobFault };

/** Trouble with Kafka or Redis is no job's fault. */
export function faultOf(job: Job, error: unknown): JobFault {
  if (error instanceof Unreachable || error instanceof Denied) throw error;
  return new JobFault(job, error);
}

export function blaming<T>(job: Job, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw faultOf(job, error);
  }
}

export const faultAlerts = ({ alerts }: Job): Alert[] => alerts.filter(({ key }) => key === KEY);

/** Its flights stay as they are, and so do the throttles that follow from them. */
export function freeze(job: Job, now: number): Change {
  const alert = {
    key: KEY,
    message:
      'An error inside Steward keeps this job from going on. The log has the details. Moves already sent carry on under their throttle.',
    topics: topicsIn(flightsOf(job)),
    offers: [],
  };
  const alerted = apply(
    { job: withWork(job, { waiting: undefined }), events: [] },
    ...alertEvents(faultAlerts(job), [alert], now),
  );
  const pauses = job.state === 'approved' || job.state === 'running';
  return pauses ? apply(alerted, { type: 'paused', at: now, reason: 'of an error inside Steward' }) : alerted;
}

/** As other jobs should see it: a frozen job never notes that a move has ended, and must not keep its turn for that. */
export function withoutLanded(job: Job, { moves }: Seen): Job {
  const moving = (run: Run) => ({
    ...run,
    flights: run.flights.filter(({ topic, partition }) => moves.get(topic)?.has(partition)),
  });
  return withWork(job, { runs: job.work.runs.map(moving), aside: job.work.aside.map(moving) });
}
