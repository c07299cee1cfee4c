import { setTimeout as sleep } from 'node:timers/promises';
import type { Policy } from '../domain/policy.ts';
import { hasLanded } from './landing.ts';
import { type NextLook, QUICK_LOOK_MS, SLOW_LOOK_MS } from './next-look.ts';
import { createPass, type Reconciling } from './pass.ts';
import { passQueue, type Queues } from './ports.ts';
import { watchMoves } from './watch-moves.ts';

/** The timer's period. A look that is due sooner than this is waited for without leaving the queue's job. */
export const TICK_MS = 1000;

export type Reconciler = { tick(): Promise<void>; close(): Promise<void> };

/** Consumes a cluster's queue. `watching` also keeps an eye on other people's moves. */
export function startReconciler(deps: Reconciling, queues: Queues, watching?: Policy): Reconciler {
  const { clusterId, store, kafka, now, log } = deps;
  const pass = createPass(deps);
  // Only hints: a process that has just started looks at once.
  let passDue = 0;
  let watchDue = watching ? 0 : Infinity;

  async function run(stop: AbortSignal): Promise<void> {
    const epoch = await store.newEpoch(clusterId);
    while (!stop.aborted) {
      const next = await pass(epoch);
      if (next === 'fenced') return;
      passDue = now() + next.inMs;
      if (watching && now() >= watchDue) {
        watchDue = now() + SLOW_LOOK_MS;
        await watchMoves(deps, watching, epoch);
      }
      if (next.inMs > TICK_MS) return;
      await waitFor(next, stop);
    }
  }

  async function waitFor({ landing }: NextLook, stop: AbortSignal): Promise<void> {
    while (now() < passDue && !stop.aborted) {
      await sleep(Math.min(passDue - now(), landing.length > 0 ? QUICK_LOOK_MS : 100));
      if (landing.length > 0 && (await hasLanded(kafka, landing))) return;
    }
  }

  const consumer = queues.consume(passQueue(clusterId), (stop) =>
    run(stop).catch((error: unknown) => {
      passDue = now() + TICK_MS;
      watchDue = Math.max(watchDue, now() + SLOW_LOOK_MS);
      log.warn({ err: error }, 'pass failed, and will be tried again');
    }),
  );
  return {
    async tick() {
      const due = now() >= watchDue || (now() >= passDue && (await store.hasWork(clusterId)));
      if (due) queues.wake(passQueue(clusterId), 'routine');
    },
    close: () => consumer.close(),
  };
}
