import { uniq } from 'es-toolkit';
import { finishedTasks, type Job } from '../domain/job.ts';
import { isRegistered } from '../domain/seen.ts';
import { type LedgerEntry, placeOf } from '../domain/throttle.ts';
import { apply, type Change } from '../domain/transition.ts';
import { agree, list, named, sentence } from '../domain/wording.ts';
import type { Sight } from './sight.ts';

/** How long a finished job waits for its throttles to be restored before it ends and says what is left. */
const TIDYING_MS = 15_000;

/** A job ends once its throttles are back, so "done" means that nothing is left behind, or says what is. */
export function conclude(
  change: Change,
  ledger: readonly LedgerEntry[],
  { seen, leftovers }: Sight,
  now: number,
): Change {
  const { job } = change;
  const left = ledger.filter((entry) => entry.job === job.id && entry.restoredAt === undefined);
  const reachable = left.some(({ resource }) => resource.type === 'topic' || isRegistered(seen, Number(resource.name)));
  const tidyingSince = job.work.tidyingSince ?? now;
  const remaining = leftovers.get(job.id);
  if ((reachable && now - tidyingSince < TIDYING_MS) || (job.vacates && !remaining)) {
    return { ...change, job: { ...job, work: { ...job.work, tidyingSince } } };
  }

  const cutShort = job.state !== 'cancelling' && finishedTasks(job) - job.tally.cancelled < job.totals.tasks;
  const notes = [
    cutShort && 'The time given by until= has passed.',
    remaining && vacancy(job, remaining),
    left.length > 0 &&
      `The throttle on ${list(uniq(left.map(placeOf)))} cannot be restored yet. Steward does so as soon as it can, whenever it is running.`,
  ].filter((note) => typeof note === 'string');
  const followUp = remaining?.length ? `${job.vacates?.again ?? ''} cluster=${job.cluster}` : undefined;
  return apply(change, { type: 'ended', at: now, notes, followUp });
}

function vacancy({ vacates }: Job, remaining: readonly string[]): string {
  const brokers = vacates?.brokers ?? [];
  const subject = `${named('broker', brokers)} ${agree(brokers, 'is', 'are')}`;
  return sentence(
    remaining.length === 0
      ? `${subject} empty, and safe to switch off`
      : `${subject} not empty: ${list(remaining)} still ${agree(remaining, 'has', 'have')} replicas there`,
  );
}
