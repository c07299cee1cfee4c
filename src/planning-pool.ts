import { dirname, join } from 'node:path';
import { minBy, range } from 'es-toolkit';
import { Piscina } from 'piscina';
import type { Config } from './config/config.ts';
import { present, Refusal, Unreachable } from './domain/errors.ts';
import type { Serving } from './engine/service.ts';
import type { Planned, Request } from './planning-thread.ts';

const THREADS = 3;
/** A thread that has idled goes, and takes the memory of its largest plan with it. */
const THREAD_IDLE_MS = 10 * 60_000;
/** Twice Node 20's limit, so that the collector copies a large plan less often. The heap grows into it only if needed. */
const YOUNG_HEAP_MB = 96;

/**
 * A plan goes to the least busy thread, so that it need not wait for a large one. Each thread takes many at once,
 * since a plan may be waiting for a cluster that is away. One pool of that kind would fill its first thread before it
 * started a second, so each thread is a pool of its own.
 */
export function openPlanningPool(config: Config) {
  const threads = range(THREADS).map(() => ({
    inHand: 0,
    pool: new Piscina<Request, Planned>({
      filename: join(dirname(import.meta.filename), 'planning-thread.js'),
      name: 'plan',
      workerData: config,
      minThreads: 0,
      maxThreads: 1,
      concurrentTasksPerWorker: 100,
      idleTimeout: THREAD_IDLE_MS,
      atomics: 'disabled',
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
    }),
  }));

  async function run(request: Request) {
    const thread = present(minBy(threads, ({ inHand }) => inHand));
    thread.inHand++;
    const planned = await thread.pool.run(request).finally(() => thread.inHand--);
    if ('refusal' in planned) throw new Refusal(planned.refusal);
    if ('unreachable' in planned) throw new Unreachable(planned.unreachable);
    return planned;
  }
  const propose: Serving['propose'] = async (words, asker) => (await run({ words, asker })).proposal;
  const report: Serving['report'] = async (words, asker) => present((await run({ words, asker, look: true })).view);
  return { propose, report, close: () => Promise.all(threads.map(({ pool }) => pool.destroy())) };
}
