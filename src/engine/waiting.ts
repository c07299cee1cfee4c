import { uniq } from 'es-toolkit';
import { countAside, isInGrace, type Job, type Work } from '../domain/job.ts';
import { namesOf } from '../domain/names.ts';
import { nextStart } from '../domain/pacing.ts';
import { count, list, named } from '../domain/wording.ts';
import { isAwaitingGroups } from './hand.ts';
import type { Rivals } from './rivals.ts';

type Obstacles = Rivals & { outOfSync: readonly string[]; groupsReadable: boolean };

/** Why a job has nothing moving, for people to read. */
export function whatItWaitsFor(
  job: Job,
  { claimant, copier, outOfSync, groupsReadable }: Obstacles,
  now: number,
): Work['waiting'] {
  const { runs, aside, next, restUntil = 0 } = job.work;
  if (runs.some(({ flights }) => flights.length > 0) || job.state === 'cancelling') return undefined;
  const migrating = runs.find(({ forwarding }) => forwarding);
  if (migrating) return migrating.awaits && { for: 'kafka', reason: migrating.awaits.reason };
  if (outOfSync.length > 0) return { for: 'kafka', reason: `${list(outOfSync, 3)} to be in sync` };

  const more = runs.length > 0 || next < job.totals.tasks;
  const until = nextStart(job.pacing, Math.max(now, restUntil));
  if (more && until > now) return { for: 'time', reason: whatEndsAt(job, until), until };
  const stalled = runs.find(({ held, awaits }) => held ?? awaits);
  if (stalled) return { for: 'kafka', reason: `${stalled.name}: ${(stalled.held ?? stalled.awaits)?.reason ?? ''}` };

  if (isAwaitingGroups(job) && !groupsReadable)
    return { for: 'kafka', reason: 'its groups to be readable, for the snapshot' };

  const rival =
    runs.map(({ name }) => claimant(name)).find((id) => id !== undefined) ??
    (job.totals.copies > 0 ? copier : undefined);
  if (more && rival !== undefined) return { for: 'rival', reason: `job ${rival}` };
  if (more || aside.length === 0) return undefined;
  const brokers = uniq(aside.flatMap(({ held }) => held?.brokers ?? []));
  const topics = countAside(job) > 3 ? count(countAside(job), 'topic') : list(namesOf(aside));
  return { for: 'broker', reason: `${named('broker', brokers)} to return, for ${topics}` };
}

function whatEndsAt(job: Job, until: number): string {
  if (until === job.work.restUntil) return isInGrace(job) ? 'the grace period' : 'the pause between batches';
  return until === job.pacing.at ? 'its start time' : 'the change window';
}
