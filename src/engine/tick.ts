import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from './ports.ts';
import { TICK_MS } from './reconciler.ts';

/** Calls `work` about once a second until told to stop. A failure is logged when it begins, not every second. */
export async function everyTick(log: Log, stop: AbortSignal, work: () => Promise<void>): Promise<void> {
  let failing: string | undefined;
  while (!stop.aborted) {
    try {
      await work();
      failing = undefined;
    } catch (error) {
      if (failing !== String(error)) log.warn({ err: error }, 'will keep trying');
      failing = String(error);
    }
    await sleep(TICK_MS, undefined, { signal: stop }).catch(() => undefined);
  }
}
