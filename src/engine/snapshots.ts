import { namesOf } from '../domain/names.ts';
import { offsetsOn, type Snapshot, snapshotOf } from '../domain/snapshot.ts';
import type { LedgerEntry } from '../domain/throttle.ts';
import type { Change } from '../domain/transition.ts';
import { attempt, observe, observeReaders } from '../operations/reading/observe.ts';
import { needsMoves, risksOffsets } from '../steps/plan.ts';
import { faultOf } from './fault.ts';
import type { Reconciling } from './pass.ts';
import type { Sight } from './sight.ts';

/** By job, what those that start in this pass found. */
export async function takeSnapshots(
  { kafka, store, now }: Reconciling,
  changes: readonly Change[],
  ledger: readonly LedgerEntry[],
  known: Sight['readers'],
) {
  const snapshots = new Map<number, Snapshot>();
  for (const { job } of changes.filter(({ events }) => events.some(({ type }) => type === 'started'))) {
    const { tasks } = await store.plan(job.id).catch((error: unknown) => {
      throw faultOf(job, error);
    });
    const topics = tasks.flatMap((task) => namesOf(task.topics));

    const [seen, readers] = await Promise.all([
      observe(kafka, { topics, everySetting: true, movesOptional: !needsMoves(tasks) }),
      risksOffsets(tasks) ? (known ?? attempt(() => observeReaders(kafka))) : undefined,
    ]);
    snapshots.set(job.id, {
      ...snapshotOf(seen, topics, ledger, now()),
      groups: readers?.ok ? offsetsOn(readers.value, topics) : undefined,
    });
  }
  return snapshots;
}
