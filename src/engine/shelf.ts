import { range } from 'es-toolkit';
import { type Job, type Run, withWork } from '../domain/job.ts';
import { raise } from '../domain/maps.ts';
import type { Shelved, Store } from './ports.ts';

/** Enough to word an alert, and to notice when their brokers return. */
const KEPT_IN_RECORD = 10;

const shelfOf = ({ held }: Run): string => held?.brokers.toSorted((a, b) => a - b).join() ?? '';

/**
 * One dead broker can set thousands of topics aside. Those that wait for the same brokers queue on a shelf outside the
 * job's record, behind the few that stay in it, so that a save costs no more for them.
 */
export function shelve(job: Job): { job: Job; shelved: Shelved[] } {
  const shelves = { ...job.work.shelves };
  const kept = new Map<string, number>();
  const aside: Run[] = [];
  const shelved: Shelved[] = [];
  for (const run of job.work.aside) {
    const shelf = shelfOf(run);
    raise(kept, shelf, 1);
    const counts = run.flights.length > 0 || run.copiedBytes > 0;
    if (counts || (kept.get(shelf) ?? 0) <= KEPT_IN_RECORD) aside.push(run);
    else {
      const { start, end } = shelves[shelf] ?? { start: 0, end: 0 };
      shelves[shelf] = { start, end: end + 1 };
      shelved.push({ job: job.id, place: `${shelf}/${end}`, run });
    }
  }
  return { job: shelved.length > 0 ? withWork(job, { aside, shelves }) : job, shelved };
}

/** Takes up to `most` runs from a shelf that has nothing left ahead of it in the record. */
export async function unshelve(store: Store, job: Job, most: number): Promise<Job> {
  const { aside, shelves = {} } = job.work;
  const [shelf, places] =
    Object.entries(shelves).find(
      ([name, { start, end }]) => start < end && !aside.some((run) => shelfOf(run) === name),
    ) ?? [];
  if (shelf === undefined || !places || most <= 0) return job;
  const start = Math.min(places.end, places.start + most);
  const runs = await store.shelved(
    job.id,
    range(places.start, start).map((at) => `${shelf}/${at}`),
  );
  const work = { ...job.work, aside: [...aside, ...runs], shelves: { ...shelves, [shelf]: { ...places, start } } };
  return { ...job, work };
}
