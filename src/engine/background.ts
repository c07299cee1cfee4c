import { once } from 'node:events';
import { auditTo } from './audit.ts';
import { createPruner, expirePlans, type Pruning } from './jobs.ts';
import { type Migrating, tendMigrations } from './migrations.ts';
import { createNotifier } from './notify.ts';
import type { Reconciling } from './pass.ts';
import { type Chat, type Cluster, NOTIFY_QUEUE, serveOf } from './ports.ts';
import { startReconciler } from './reconciler.ts';
import { everyTick } from './tick.ts';
import { createWatch } from './watch.ts';

export type Background = Pruning & Pick<Reconciling, 'onPass'> & Migrating;

/** Everything that `serve` does besides answering people. Each cluster has its own loop, so none can slow another. */
export async function runBackground(deps: Background, clusters: readonly Cluster[], chat: Chat, stop: AbortSignal) {
  const { store, queues, now, log } = deps;
  const alertChannel = (name: string) =>
    (clusters.find(({ policy }) => policy.name === name) ?? (clusters.length === 1 ? clusters[0] : undefined))?.policy
      .alertChannel;
  const audit = auditTo(log);
  const notifier = queues.consume(NOTIFY_QUEUE, createNotifier({ store, chat, now, log, alertChannel }));
  await Promise.all([
    everyTick(log, stop, async () => {
      await expirePlans(deps, now());
      audit(await store.takeAudit());
      if ((await store.unsent()).length > 0) queues.wake(NOTIFY_QUEUE, 'routine');
    }).then(() => notifier.close()),
    ...clusters.flatMap((cluster) => [
      serveCluster(deps, cluster, stop),
      watchCluster(deps, cluster, stop),
      pruneCluster(deps, cluster, stop),
      tendMigrations(deps, cluster, () => Promise.resolve(true), stop),
    ]),
  ]);
}

async function serveCluster(deps: Background, cluster: Cluster, stop: AbortSignal): Promise<void> {
  const { store, queues } = deps;
  const log = deps.log.child({ cluster: cluster.policy.name });
  let reconciler: ReturnType<typeof startReconciler> | undefined;
  await everyTick(log, stop, async () => {
    const clusterId = await cluster.id();
    await store.announce(serveOf(clusterId));
    const onEvents = () => queues.wake(NOTIFY_QUEUE);
    const reconciling = {
      ...deps,
      clusterId,
      kafka: await cluster.kafka(),
      onEvents,
      isAttended: () => Promise.resolve(true),
    };
    reconciler ??= startReconciler({ ...reconciling, log }, queues, cluster.policy);
    await reconciler.tick();
  });
  await reconciler?.close();
}

async function watchCluster(deps: Background, cluster: Cluster, stop: AbortSignal): Promise<void> {
  const log = deps.log.child({ cluster: cluster.policy.name });
  const onEvents = () => deps.queues.wake(NOTIFY_QUEUE);
  let watch: ReturnType<typeof createWatch> | undefined;
  const watching = everyTick(log, stop, async () => {
    const reach = { clusterId: await cluster.id(), kafka: await cluster.kafka() };
    watch ??= createWatch({ ...deps, ...reach, log, onEvents }, cluster.policy);
    await watch.tick();
  });
  // A round that is cut short loses nothing, so a slow one is not waited for.
  await Promise.race([watching, once(stop, 'abort')]);
}

function pruneCluster(deps: Background, cluster: Cluster, stop: AbortSignal): Promise<void> {
  const prune = createPruner(deps, stop);
  return everyTick(deps.log, stop, async () => {
    // The cluster's own loop reports that it is away.
    const clusterId = await cluster.id().catch(() => undefined);
    if (clusterId !== undefined) await prune(clusterId);
  });
}
