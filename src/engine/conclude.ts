import { uniq } from 'es-toolkit';
import { finishedTasks, type Job, withWork } from '../domain/job.ts';
import { isRegistered } from '../domain/seen.ts';
import { placeOf } from '../domain/throttle.ts';
import { apply, type Change } from '../domain/transition.ts';
import { type Vacancy } from '../domain/vacancy.ts';
import { agree, list, named, sentence } from '../domain/wording.ts';
import type { Books } from './ports.ts';
import type { Sight } from './sight.ts';

/** How long a finished job waits for its throttles to be restored before it ends and says what is left. */
const TIDYING_MS = 15_000;

/** A job ends once its throttles are back, so "done" means that nothing is left behind, or says what is. */
export function conclude(
  change: Change,
  books: Books,
  jobs: readonly Job[],
  { seen, leftovers }: Sight,
  now: number,
): Change {
  const { job } = change;
  const moving = uniq(books.abandoned.flatMap((move) => (move.job === job.id ? move.flight.topic : [])));
  const left = books.ledger.filter((entry) => entry.job === job.id && entry.restoredAt === undefined);
  const reachable = left.some(({ resource }) => resource.type === 'topic' || isRegistered(seen, Number(resource.name)));
  const tidyingSince = job.work.tidyingSince ?? now;
  const vacancy = leftovers.get(job.id);
  if ((reachable && moving.length === 0 && now - tidyingSince < TIDYING_MS) || (job.vacates && !vacancy)) {
    return { ...change, job: withWork(job, { tidyingSince }) };
  }

  const cutShort = job.state !== 'cancelling' && finishedTasks(job) - job.tally.cancelled < job.totals.tasks;
  const doubt = vacancy && whyNotSafe(job, vacancy, jobs);
  const brokers = job.vacates?.brokers ?? [];
  const notes = [
    cutShort && 'The time given by until= has passed.',
    vacancy &&
      sentence(
        `${named('broker', brokers)} ${agree(brokers, 'is', 'are')} ${doubt ?? 'empty, and safe to switch off'}`,
      ),
    left.length > 0 &&
      (moving.length > 0
        ? `${list(moving)} ${agree(moving, 'is', 'are')} still moving, and the throttle stays until that ends.`
        : `The throttle on ${list(uniq(left.map(placeOf)))} cannot be restored yet. Steward does so as soon as it can, whenever it is running.`),
  ].filter((note) => typeof note === 'string');
  const followUp = doubt && `${job.vacates?.again ?? ''} cluster=${job.cluster}`;
  return apply(change, { type: 'ended', at: now, notes, followUp });
}

function whyNotSafe({ id, vacates }: Job, { topics, unchecked }: Vacancy, jobs: readonly Job[]): string | undefined {
  if (topics.length > 0) return `not empty: ${list(topics)} still ${agree(topics, 'has', 'have')} replicas there`;
  if (unchecked.length > 0) return `not known to be empty: ${named('broker', unchecked)} did not say what is on disk`;
  const fillers = jobs.filter(
    (other) => other.id !== id && other.totals.receivers.some((broker) => vacates?.brokers.includes(broker)),
  );
  if (fillers.length === 0) return undefined;
  const ids = fillers.map((other) => other.id);
  return `empty now, but ${named('job', ids)} may put replicas there. Cancel that before switching off`;
}
