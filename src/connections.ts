import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from './config/config.ts';
import type { RunStint } from './engine/forward/ports.ts';
import type { Cluster, Log } from './engine/ports.ts';
import { discreetly } from './secrets.ts';

/** A frozen Redis never answers a goodbye. */
const CLOSING_MS = 1000;

/** Remembers a success. After a failure, the next call tries again. */
function lazily<T>(open: () => Promise<T>): () => Promise<T> {
  let opening: Promise<T> | undefined;
  return () =>
    (opening ??= open().catch((error: unknown) => {
      opening = undefined;
      throw error;
    }));
}

/** Each adapter is loaded and connected only when a command first needs it. */
export function connectLazily(config: Config, log: Log) {
  const opened: { close(): unknown }[] = [];
  const closing = <T extends (typeof opened)[number]>(open: () => Promise<T>) =>
    lazily(async () => {
      const resource = discreetly(config.secrets, await discreetly(config.secrets, { open }).open());
      opened.push(resource);
      return resource;
    });

  const clusters = config.clusters.map(({ policy, access }): Cluster => {
    const kafka = closing(async () => (await import('./kafka/client.ts')).connectKafka(access));
    const records = closing(async () => (await import('./kafka/records/client.ts')).connectRecords(access));
    return { policy, kafka, records, id: lazily(async () => (await (await kafka()).layout([])).clusterId) };
  });
  return {
    clusters,
    store: closing(async () => (await import('./redis/store.ts')).openStore(config.redis)),
    queues: closing(async () => (await import('./redis/queues.ts')).openQueues(config.redis, log)),
    openStints: async (clusterId: string, run: RunStint) =>
      (await import('./redis/stints.ts')).openStints(config.redis, log, clusterId, run),
    now: Date.now,
    wait: sleep,
    log,
    keepHistoryMs: config.keepHistoryMs,
    close: () => Promise.race([Promise.allSettled(opened.map((resource) => resource.close())), sleep(CLOSING_MS)]),
  };
}

export type Connections = ReturnType<typeof connectLazily>;
