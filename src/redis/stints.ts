import type { RedisAccess } from '../domain/redis.ts';
import type { RunStint, Stint, StintQueue } from '../engine/forward/ports.ts';
import type { Log } from '../engine/ports.ts';
import { FORGET, openBull } from './bull.ts';

/** In each process. A lane mostly waits for brokers, and holds a few megabytes meanwhile. */
const LANES_AT_ONCE = 4;

export function openStints(access: RedisAccess, log: Log, clusterId: string, run: RunStint): StintQueue {
  const bull = openBull(access, log);
  const name = `forward-${clusterId}`;
  const queue = bull.queue(name);
  const closing = new AbortController();
  const running = new Set<Promise<boolean>>();

  // The id keeps a lane to one stint at a time, for as long as that job exists.
  const add = (stints: readonly Stint[]) => {
    const jobs = stints.map((data) => ({
      name: 'stint',
      data,
      opts: { ...FORGET, jobId: `${data.job}-${data.partition}` },
    }));
    if (jobs.length > 0) queue.addBulk(jobs).catch(bull.quietly);
  };

  function runTracked({ data }: { data: Stint }): Promise<boolean> {
    const stint = closing.signal.aborted ? Promise.resolve(false) : run(data, closing.signal);
    running.add(stint);
    return stint.finally(() => running.delete(stint));
  }

  const worker = bull
    .worker<Stint, boolean>(name, runTracked, LANES_AT_ONCE)
    .on('completed', ({ data }, more) => more && add([data]));

  return {
    add(stints) {
      if (!['reconnecting', 'close'].includes(bull.connection.status)) add(stints);
    },
    async close() {
      closing.abort();
      // Stops it taking stints that another process could run.
      await Promise.allSettled([worker.pause(true), ...running]);
      await bull.stop(worker);
      await bull.close([queue]);
    },
  };
}
