import { clamp } from 'es-toolkit';
import { hasEnded, type Job, type Run } from '../domain/job.ts';
import { Load } from '../steps/wave.ts';
import type { Decision } from './decide.ts';

export const QUICK_LOOK_MS = 20;
export const SLOW_LOOK_MS = 5000;
const LANDING_SOON_MS = 2000;
/** A move that has been about to end for this long is not about to end. */
const HOPE_MS = 60_000;

/** `landing` names topics whose moves should end any moment, which is worth watching for more closely than by passes. */
export type NextLook = { inMs: number; landing: string[] };

export function nextLook({ changes, throttles, writes }: Decision, now: number): NextLook {
  const acted = writes.length > 0 || changes.some(({ events }) => events.length > 0);
  const jobs = changes.map(({ job }) => job).filter((job) => !hasEnded(job));
  const waits = jobs.flatMap((job) => [forJob(job, now), ...job.work.runs.map((run) => forRun(job, run, now))]);
  const unconfirmed = throttles.writes.length > 0 ? [1000] : [];
  const landing = jobs.flatMap((job) =>
    job.work.runs.filter((run) => isLanding(job, run, now)).map(({ name }) => name),
  );
  return { inMs: acted ? 0 : Math.min(landing.length > 0 ? 1000 : SLOW_LOOK_MS, ...unconfirmed, ...waits), landing };
}

/** Quick at first, when a write is about to show, and ever slower if it does not. */
const soonAfter = (since: number, now: number) => clamp((now - since) / 4, QUICK_LOOK_MS, 1000);

function forJob({ work, state }: Job, now: number): number {
  const since = work.tidyingSince ?? work.batch?.gateSince;
  if (since !== undefined) return soonAfter(since, now);
  if (work.waiting) return work.waiting.for === 'rival' ? 1000 : (work.waiting.until ?? Infinity) - now;
  return state === 'paused' || work.runs.length > 0 ? Infinity : QUICK_LOOK_MS * 10;
}

const copyMs = ({ throttle }: Job, run: Run) => (Load.of(run.flights).heaviestBytes * 1000) / (throttle ?? 1e9);

function forRun(job: Job, run: Run, now: number): number {
  const { odd, stopping, sent, flights, held, awaits } = run;
  if (odd) return soonAfter(odd.since, now);
  if (held ?? awaits) return awaits?.alert === undefined && !awaits?.patient ? 1000 : SLOW_LOOK_MS;
  if (run.forwarding) return soonAfter(sent?.at ?? 0, now);
  if (stopping) return soonAfter(sent?.at ?? stopping.at, now);
  const [first] = flights;
  if (!first && sent) return soonAfter(sent.at, now);
  if (!first) return job.work.runs.some((other) => other.flights.length > 0) ? Infinity : 1000;
  if (!flights.every(({ listed }) => listed)) return soonAfter(sent?.at ?? first.sample.at, now);
  return clamp(copyMs(job, run) / 4, 1000, SLOW_LOOK_MS);
}

function isLanding(job: Job, run: Run, now: number): boolean {
  const hopeful = now - (job.work.paces[run.name]?.progressedAt ?? -Infinity) < HOPE_MS;
  const clear = !run.odd && !run.stopping && !job.alerts.some(({ topics }) => topics.includes(run.name));
  return run.flights.length > 0 && clear && hopeful && copyMs(job, run) < LANDING_SOON_MS;
}
