import { Queue, Worker } from 'bullmq';
import { memoize } from 'es-toolkit';
import type { RedisAccess } from '../domain/redis.ts';
import type { Log, Queues } from '../engine/ports.ts';
import { createClient, RETRY_MS } from './options.ts';

/** A killed worker's turn passes on within these two, where BullMQ's defaults take a minute. */
const LOCK_MS = 5000;
const STALL_CHECK_MS = 2000;
/** By default a job's second stall fails it, and a pass is always safe to run again. */
const MOST_STALLS = 1_000_000;

export function openQueues(access: RedisAccess, log: Log): Queues & { close(): Promise<void> } {
  const quietly = (error: unknown) => log.debug({ err: error }, 'queue error');
  const connection = createClient(access, { maxRetriesPerRequest: null }).on('error', quietly);
  // Where INFO is hidden, the version check would leave every queue dead.
  const options = { connection, prefix: `${access.prefix}:bull`, skipVersionCheck: true };
  const opened: Queue[] = [];
  const queueNamed = memoize((name: string) => {
    const queue = new Queue(name, options).on('error', quietly);
    opened.push(queue);
    queue.setGlobalConcurrency(1).catch(quietly);
    return queue;
  });
  // A Redis that comes back empty has forgotten the limit.
  connection.on('ready', () => {
    for (const queue of opened) queue.setGlobalConcurrency(1).catch(quietly);
  });

  return {
    wake(name, routine) {
      if (routine && connection.status !== 'ready') return;
      const deduplication = routine && { id: routine };
      queueNamed(name).add('look', {}, { removeOnComplete: true, removeOnFail: true, deduplication }).catch(quietly);
    },

    consume(name, run) {
      const closing = new AbortController();
      let running = Promise.resolve();
      queueNamed(name);
      const worker = new Worker(name, () => (running = run(closing.signal)), {
        ...options,
        lockDuration: LOCK_MS,
        stalledInterval: STALL_CHECK_MS,
        maxStalledCount: MOST_STALLS,
        runRetryDelay: RETRY_MS,
      });
      worker
        .on('error', quietly)
        .on('failed', (_job, error) => log.warn({ err: error, queue: name }, 'queue job failed'));
      return {
        async close() {
          closing.abort();
          await running.catch(quietly);
          // With Redis away, a patient close would wait for its return.
          await worker.close(connection.status !== 'ready');
        },
      };
    },

    async close() {
      // Wake-ups that were asked for a moment ago go out first.
      if (connection.status === 'ready') await Promise.all(opened.map((queue) => queue.close()));
      connection.disconnect();
    },
  };
}
