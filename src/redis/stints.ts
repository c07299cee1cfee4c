import { Queue, Worker } from 'bullmq';
import type { RedisAccess } from '../domain/redis.ts';
import type { RunStint, Stint, StintQueue } from '../engine/forward/ports.ts';
import type { Log } from '../engine/ports.ts';
import { createClient, RETRY_MS } from './options.ts';

/** In each process. A lane mostly waits for brokers, and holds a few megabytes meanwhile. */
const LANES_AT_ONCE = 4;

/** A killed worker's lanes pass on within ten seconds, and a stint is always safe to run again. */
const TAKEOVER = { lockDuration: 5000, stalledInterval: 2000, maxStalledCount: 1_000_000, runRetryDelay: RETRY_MS };

export function openStints(access: RedisAccess, log: Log, clusterId: string, run: RunStint): StintQueue {
  const quietly = (error: unknown) => log.debug({ err: error }, 'queue error');
  const connection = createClient(access, { maxRetriesPerRequest: null }).on('error', quietly);
  const options = { connection, prefix: `${access.prefix}:bull`, skipVersionCheck: true };
  const name = `forward-${clusterId}`;
  const queue = new Queue<Stint>(name, { ...options, streams: { events: { maxLen: 100 } } }).on('error', quietly);
  const closing = new AbortController();
  const running = new Set<Promise<boolean>>();

  // The id keeps a lane to one stint at a time, for as long as that job exists.
  const add = (stints: readonly Stint[]) => {
    const jobs = stints.map((data) => ({
      name: 'stint',
      data,
      opts: { jobId: `${data.job}-${data.partition}`, removeOnComplete: true, removeOnFail: true },
    }));
    if (jobs.length > 0) queue.addBulk(jobs).catch(quietly);
  };

  function runTracked({ data }: { data: Stint }): Promise<boolean> {
    const stint = closing.signal.aborted ? Promise.resolve(false) : run(data, closing.signal);
    running.add(stint);
    return stint.finally(() => running.delete(stint));
  }

  const worker = new Worker<Stint, boolean>(name, runTracked, { ...options, ...TAKEOVER, concurrency: LANES_AT_ONCE })
    .on('error', quietly)
    .on('failed', (_job, error) => log.warn({ err: error, queue: name }, 'queue job failed'))
    .on('completed', ({ data }, more) => more && add([data]));

  return {
    add(stints) {
      if (!['reconnecting', 'close'].includes(connection.status)) add(stints);
    },
    async close() {
      closing.abort();
      // Stops it taking stints that another process could run.
      await Promise.allSettled([worker.pause(true), ...running]);
      // With Redis away, a patient close would wait for its return.
      await worker.close(connection.status !== 'ready');
      if (connection.status === 'ready') await queue.close();
      connection.disconnect();
    },
  };
}
