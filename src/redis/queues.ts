import type { Queue } from 'bullmq';
import { memoize } from 'es-toolkit';
import type { RedisAccess } from '../domain/redis.ts';
import type { Log, Queues } from '../engine/ports.ts';
import { FORGET, openBull } from './bull.ts';

export function openQueues(access: RedisAccess, log: Log): Queues & { close(): Promise<void> } {
  const bull = openBull(access, log);
  const opened: Queue[] = [];
  const limit = (queue: Queue) => void queue.setGlobalConcurrency(1).catch(bull.quietly);
  const queueNamed = memoize((name: string) => {
    const queue = bull.queue(name);
    opened.push(queue);
    limit(queue);
    return queue;
  });
  // A Redis that comes back empty has forgotten the limit.
  bull.connection.on('ready', () => opened.forEach(limit));

  return {
    wake(name, routine) {
      if (routine && !bull.isReady()) return;
      queueNamed(name)
        .add('look', {}, { ...FORGET, deduplication: routine && { id: routine } })
        .catch(bull.quietly);
    },

    consume(name, run) {
      const closing = new AbortController();
      let running = Promise.resolve();
      queueNamed(name);
      const worker = bull.worker(name, () => (running = run(closing.signal)));
      return {
        async close() {
          closing.abort();
          await running.catch(bull.quietly);
          await bull.stop(worker);
        },
      };
    },

    close: () => bull.close(opened),
  };
}
