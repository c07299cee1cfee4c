import { type Processor, Queue, Worker } from 'bullmq';
import type { RedisAccess } from '../domain/redis.ts';
import type { Log } from '../engine/ports.ts';
import { createClient, RETRY_MS } from './options.ts';

/**
 * A killed worker's job passes on within ten seconds, where BullMQ's defaults take a minute. By default a job's second
 * stall also fails it, and Steward's are always safe to run again.
 */
const TAKEOVER = { lockDuration: 5000, stalledInterval: 2000, maxStalledCount: 1_000_000, runRetryDelay: RETRY_MS };

export const FORGET = { removeOnComplete: true, removeOnFail: true };

/** Queues and workers on one connection. Redis being away is reported by the store, so here it is passed over. */
export function openBull(access: RedisAccess, log: Log) {
  const quietly = (error: unknown) => log.debug({ err: error }, 'queue error');
  const connection = createClient(access, { maxRetriesPerRequest: null }).on('error', quietly);
  // Where INFO is hidden, the version check would leave every queue dead.
  const options = { connection, prefix: `${access.prefix}:bull`, skipVersionCheck: true };
  const isReady = () => connection.status === 'ready';

  return {
    connection,
    quietly,
    isReady,
    queue: (name: string) => new Queue(name, { ...options, streams: { events: { maxLen: 100 } } }).on('error', quietly),
    worker: <Data, Result>(name: string, run: Processor<Data, Result>, concurrency = 1) =>
      new Worker(name, run, { ...options, ...TAKEOVER, concurrency })
        .on('error', quietly)
        .on('failed', (_job, error) => log.warn({ err: error, queue: name }, 'queue job failed')),
    /** With Redis away, a patient close would wait for its return. */
    stop: (worker: Pick<Worker, 'close'>) => worker.close(!isReady()),
    async close(queues: readonly Queue[]): Promise<void> {
      // Jobs that were added a moment ago go out first.
      if (isReady()) await Promise.all(queues.map((queue) => queue.close()));
      connection.disconnect();
    },
  };
}
