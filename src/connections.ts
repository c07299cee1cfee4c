import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from './config/config.ts';
import type { Cluster, Log } from './engine/ports.ts';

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
      const resource = await open();
      opened.push(resource);
      return resource;
    });

  const clusters = config.clusters.map(({ policy, access }): Cluster => {
    const kafka = closing(async () => (await import('./kafka/client.ts')).connectKafka(access));
    return { policy, kafka, id: lazily(async () => (await (await kafka()).layout([])).clusterId) };
  });
  return {
    clusters,
    store: closing(async () => (await import('./redis/store.ts')).openStore(config.redis)),
    queues: closing(async () => (await import('./redis/queues.ts')).openQueues(config.redis, log)),
    now: Date.now,
    wait: sleep,
    log,
    close: () => Promise.all(opened.map((resource) => resource.close())),
  };
}

export type Connections = ReturnType<typeof connectLazily>;
