import type { Job } from '../domain/job.ts';
import type { Forwarder } from './forward/ports.ts';
import { startForwarder } from './forwarder.ts';
import type { Cluster, Log, Queues, Store } from './ports.ts';
import { everyTick } from './tick.ts';
import { startVerifier } from './verify/verifier.ts';

export type Migrating = Pick<Forwarder, 'openStints' | 'now'> & {
  store: Store;
  queues: Queues;
  wait: (ms: number) => Promise<unknown>;
  log: Log;
};

/** Forwards and verifies for a cluster's shrinks. It has a loop of its own, so that neither can delay the reconciler. */
export async function tendMigrations(
  deps: Migrating,
  cluster: Cluster,
  isAttended: (job: Job) => Promise<boolean>,
  stop: AbortSignal,
): Promise<void> {
  let workers: { tick(): Promise<void>; close(): Promise<unknown> }[] | undefined;
  await everyTick(deps.log, stop, async () => {
    // The cluster's own loop reports that it is away.
    const clusterId = await cluster.id().catch(() => undefined);
    if (clusterId === undefined) return;
    const shared = { ...deps, clusterId, kafka: await cluster.kafka(), records: () => cluster.records(), isAttended };
    workers ??= [startForwarder(shared), startVerifier(shared)];
    await Promise.all(workers.map((worker) => worker.tick()));
  });
  await Promise.all(workers?.map((worker) => worker.close()) ?? []);
}
