import type { Job } from '../domain/job.ts';
import type { Background } from './background.ts';
import { createPruner } from './jobs.ts';
import { tendMigrations } from './migrations.ts';
import { type Cluster, passQueue, serveOf, terminalOf } from './ports.ts';
import { type Reconciler, startReconciler } from './reconciler.ts';
import { everyTick } from './tick.ts';

/**
 * A terminal stands in for `serve` while there is none. It sees every move through, but starts new ones only for jobs
 * whose own terminal is alive: someone who walked away did not ask for a stranger's process to carry on.
 */
export async function attend(deps: Background, cluster: Cluster, job: Job, stop: AbortSignal): Promise<void> {
  const { store, queues } = deps;
  const { clusterId } = job;
  const kafka = await cluster.kafka();
  const isAttended = ({ id }: Job) => store.isAlive(terminalOf(id));
  let reconciler: Reconciler | undefined;

  await store.announce(terminalOf(job.id));
  queues.wake(passQueue(clusterId));
  const prune = createPruner(deps, stop);
  const isOursToRun = async ({ id }: Job) => id === job.id && !(await store.isAlive(serveOf(clusterId)));
  const migrating = job.migration && tendMigrations(deps, cluster, isOursToRun, stop);
  const pruning = everyTick(deps.log, stop, async () => {
    if (!(await store.isAlive(serveOf(clusterId)))) await prune(clusterId);
  });
  await everyTick(deps.log, stop, async () => {
    const [served] = await Promise.all([store.isAlive(serveOf(clusterId)), store.announce(terminalOf(job.id))]);
    if (served) await reconciler?.close();
    if (served) reconciler = undefined;
    else reconciler ??= startReconciler({ ...deps, clusterId, kafka, isAttended, onEvents: () => undefined }, queues);
    await reconciler?.tick();
  });
  await Promise.all([reconciler?.close(), pruning, migrating]);
  await store.withdraw(terminalOf(job.id));
}
