import { setTimeout as sleep } from 'node:timers/promises';
import { isEqual } from 'es-toolkit';
import { Unreachable } from '../domain/errors.ts';
import type { JobEvent } from '../domain/events.ts';
import { hasEnded, type Job } from '../domain/job.ts';
import { line, type View } from '../domain/view.ts';
import type { History } from '../operations/ports.ts';
import { alertActions } from '../views/alert.ts';
import { eventLines } from '../views/event-lines.ts';
import { progress } from '../views/job.ts';
import { checklist, hasChecklist, reportOf } from '../views/migration.ts';
import { print, renderParts } from './render.ts';

const POLL_MS = 50;
const PLAIN_PROGRESS_MS = 10_000;
const REDIS_PATIENCE_MS = 60_000;
const WORTH_WAITING_MS = 60_000;

export type Following = {
  history: History;
  patiently: boolean;
  /** Asks what Ctrl-C meant, and says whether to leave. */
  onInterrupt: () => Promise<boolean>;
};

/** Shows a job's progress on stderr until it ends, has nothing to do for a long while, or is left. */
export async function follow(
  start: Job,
  { history, patiently, onInterrupt }: Following,
): Promise<{ job: Job; interrupted: boolean }> {
  const { stderr } = process;
  // Loading it holds up the first move, so a log file does without.
  const live = stderr.isTTY ? (await import('log-update')).createLogUpdate(stderr, { showCursor: true }) : undefined;
  const signals: string[] = [];
  const listener = (signal: string) => signals.push(signal);
  process.on('SIGINT', listener).on('SIGTERM', listener);

  let job = start;
  let cursor = (await history.events(job.id)).length;
  let heardAt = Date.now();
  let printed: View['parts'] = [];
  let printedAt = Date.now();
  try {
    for (;;) {
      await sleep(POLL_MS);
      const signal = signals.shift();
      if (signal) live?.clear();
      if (signal === 'SIGTERM' || (signal && (await onInterrupt()))) return { job, interrupted: true };
      const latest = await Promise.all([history.job(job.id), history.events(job.id, cursor)]).catch(
        (error: unknown) => {
          if (!(error instanceof Unreachable) || Date.now() - heardAt > REDIS_PATIENCE_MS) throw error;
          return undefined;
        },
      );
      if (!latest) continue;
      const [, events] = latest;
      [job, heardAt, cursor] = [latest[0], Date.now(), cursor + events.length];

      if (events.length > 0) live?.clear();
      for (const event of events) print(news(job, event), stderr);
      if (hasEnded(job) || isResting(job, start, patiently)) return { job, interrupted: false };
      if (live) live(renderParts(progress(job), stderr));
      else if (Date.now() - printedAt > PLAIN_PROGRESS_MS) {
        const parts = progress(job);
        if (!isEqual(parts, printed)) print({ parts }, stderr);
        [printed, printedAt] = [parts, Date.now()];
      }
    }
  } finally {
    live?.clear();
    process.off('SIGINT', listener).off('SIGTERM', listener);
  }
}

function news(job: Job, event: JobEvent): View {
  if (event.type === 'alerted')
    return { parts: [line({ strong: 'Alert' }, ` ${event.alert.message}`)], actions: alertActions(job, event.alert) };
  if (event.type === 'cleared') return { parts: [line({ strong: 'Cleared' }, ` ${event.alert.message}`)] };
  const groups = event.type === 'reported' && hasChecklist(event.report) ? checklist(job, event.report) : { parts: [] };
  return { ...groups, parts: [...eventLines(job, event), ...groups.parts] };
}

/** Nothing is moving, and nothing will until a person, a broker or a later hour says so. */
function isResting(job: Job, start: Job, patiently: boolean): boolean {
  const { state, work, alerts } = job;
  if (work.runs.some(({ flights, stopping }) => flights.length > 0 || stopping)) return false;
  if (state === 'paused') return true;
  // A shrink forwards, watches and ends only while some process runs it, so `resume` leaves at the cut-over alone.
  const migrating = work.runs.find(({ forwarding }) => forwarding);
  if (migrating) {
    const answered = alerts.some(({ answeredAt }) => answeredAt !== undefined);
    const hasJustCutOver = reportOf(job)?.stage === 'retire' && reportOf(start)?.stage !== 'retire';
    return migrating.awaits?.patient === true && !answered && (!patiently || hasJustCutOver);
  }
  if (patiently || !work.waiting) return false;
  const later = work.waiting.until !== work.restUntil && (work.waiting.until ?? 0) - Date.now() > WORTH_WAITING_MS;
  const asks = alerts.some(({ key, offers }) => key === 'gate' || offers.includes('proceed'));
  return later || asks || work.waiting.for === 'broker';
}
