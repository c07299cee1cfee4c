import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { aroundCalls } from './around-calls.ts';
import { Refusal } from './domain/errors.ts';

/** A plan that is not ready this long after the signal is given up, which leaves time to say so. */
const PLAN_PATIENCE_MS = 1500;
/** Being killed at any moment is safe, so nothing is worth a longer wait. Docker kills after 10 s. */
const PATIENCE_MS = 4000;

/** Listens for SIGTERM and SIGINT, and lets what is under way end first, for a few seconds. */
export function prepareToStop() {
  const stopping = new AbortController();
  const { signal } = stopping;
  // Every cluster's loops listen, which Node would take for a leak.
  setMaxListeners(Infinity, signal);
  const asked = new Promise((resolve) => signal.addEventListener('abort', resolve));
  for (const name of ['SIGTERM', 'SIGINT']) process.once(name, () => stopping.abort());
  const underWay = new Set<Promise<unknown>>();
  const plans = new Set<(reason: Error) => void>();

  async function untilIdle(): Promise<void> {
    // A conversation's next call starts as its last one ends.
    do await Promise.allSettled(underWay).then(() => nextTurn());
    while (underWay.size > 0);
  }

  return {
    signal,
    asked,

    /** The same object, whose calls a stop waits for. */
    awaited: <Target extends object>(target: Target): Target =>
      aroundCalls(target, (call) => {
        underWay.add(call);
        return call.finally(() => underWay.delete(call));
      }),

    /** Whoever asked for a plan that a stop cuts short is told to ask again. */
    interruptible: <T>(plan: Promise<T>): Promise<T> =>
      new Promise((resolve, reject) => {
        plans.add(reject);
        void plan.then(resolve, reject).finally(() => plans.delete(reject));
      }),

    /** Whether everything ended in time. */
    async stop(work: Promise<unknown>): Promise<boolean> {
      stopping.abort();
      void sleep(PLAN_PATIENCE_MS).then(() => {
        const refusal = new Refusal('Steward is stopping, so that plan was not finished. Ask again once it is back.');
        for (const giveUp of plans) giveUp(refusal);
      });
      return Promise.race([Promise.allSettled([work, untilIdle()]).then(() => true), sleep(PATIENCE_MS, false)]);
    },
  };
}
