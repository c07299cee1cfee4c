import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../domain/errors.ts';

const PROBE_EVERY_MS = 5000;

/** What was wrong at the last check, if anything. */
export type Probe = () => string | undefined;

export type Probes = { redis: Probe; slack: Probe; clusters: ReadonlyMap<string, Probe> };

/** Checks in the background, so that no endpoint ever waits for something that is away. */
export function startProbe(check: () => Promise<unknown>, stop: AbortSignal): Probe {
  let problem: string | undefined = 'not reached yet';
  void (async () => {
    while (!stop.aborted) {
      problem = await check().then(() => undefined, messageOf);
      await sleep(PROBE_EVERY_MS, undefined, { signal: stop }).catch(() => undefined);
    }
  })();
  return () => problem;
}

/** A process is of use with Redis, Slack and any one cluster. */
export function readiness({ redis, slack, clusters }: Probes, stopping: boolean) {
  const said = (probe: Probe) => probe() ?? 'ok';
  const anyCluster = [...clusters.values()].some((probe) => probe() === undefined);
  return {
    ready: !stopping && anyCluster && redis() === undefined && slack() === undefined,
    stopping: stopping || undefined,
    redis: said(redis),
    slack: said(slack),
    clusters: Object.fromEntries([...clusters].map(([name, probe]) => [name, said(probe)])),
  };
}
