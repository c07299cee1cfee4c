import { Refusal } from '../domain/errors.ts';
import type { JobEvent } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import { HOUR_MS } from '../domain/spans.ts';
import { apply } from '../domain/transition.ts';
import { logChange } from './logging.ts';
import type { Log, Store } from './ports.ts';

const PRUNE_EVERY_MS = HOUR_MS;

export type Pruning = { store: Store; log: Log; now: () => number; keepHistoryMs: number };

/** Records one event by compare-and-set. If the job changed meanwhile, the event is judged again on what it is now. */
export async function recordEvent(
  { store, log }: { store: Store; log: Log },
  id: number,
  eventFor: (job: Job) => JobEvent | undefined | Promise<JobEvent | undefined>,
): Promise<Job> {
  for (;;) {
    const job = await store.job(id);
    const event = await eventFor(job);
    if (!event) return job;
    const change = apply({ job, events: [] }, event);
    if ((await store.save(change)) === 'conflict') continue;
    logChange(log, change);
    return change.job;
  }
}

export async function expirePlans(deps: { store: Store; log: Log }, now: number): Promise<void> {
  for (const { id } of await deps.store.awaitingApproval(now)) {
    await recordEvent(deps, id, () => ({ type: 'expired', at: now })).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
    });
  }
}

/** Returns a call that removes what is past keeping: at once, and then no more than hourly. */
export function createPruner({ store, log, now, keepHistoryMs }: Pruning, stop: AbortSignal) {
  let dueAt = 0;
  return async (clusterId: string): Promise<void> => {
    if (now() < dueAt) return;
    const jobs = await store.prune({ clusterId, now: now(), keepMs: keepHistoryMs }, stop);
    dueAt = now() + PRUNE_EVERY_MS;
    if (jobs > 0) log.info({ jobs }, 'removed old jobs');
  };
}
