import { union } from 'es-toolkit';
import type { EventOf, JobEvent } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import { showTime } from '../domain/time.ts';
import { line, type Part, type Span } from '../domain/view.ts';
import { count, figure, list, rate } from '../domain/wording.ts';
import { stageLine } from './migration.ts';
import { resultLine } from './summary.ts';

/** One event in a line or two, or nothing if people need not hear of it. The thread and the terminal share these. */
export function eventLines(job: Job, event: JobEvent): Part[] {
  const who: Span = event.by === undefined ? 'Steward' : { actor: event.by };
  switch (event.type) {
    case 'approved':
      return [
        event.breakGlass
          ? line({ strong: 'Break glass' }, ' ', who, ' approved their own urgent plan.')
          : line(who, ' approved.'),
      ];
    case 'endorsed':
      return [line(who, ` approved. It still needs ${event.needs}.`)];
    case 'started': {
      const { graceMs, zone } = job.pacing;
      return graceMs ? [line(`Nothing is deleted before ${showTime(event.at + graceMs, zone, 'exact')}.`)] : [];
    }
    case 'expired':
      return [line('The plan expired before anyone approved it.')];
    case 'cancelled':
      return [line(who, ' cancelled.')];
    case 'paused':
      return [line(who, pausing(job, event))];
    case 'resumed':
      return [line(who, ' resumed the job.')];
    case 'skipped':
      return [line(who, ` asked to skip ${event.name}.`)];
    case 'throttled':
      return [line(who, throttling(job, event))];
    case 'answered':
      return [line(who, answering(event))];
    case 'finished':
      return event.outcome === 'done' || event.outcome === 'cancelled' ? [] : [resultLine(event)];
    case 'reported':
      return event.news ? [stageLine(event.report)] : [];
    case 'setAside':
      return [line({ strong: 'Set aside' }, ` ${event.name}: ${event.reason}. It is tried again when that changes.`)];
    case 'milestone':
      return milestone(job, event);
    default:
      return [];
  }
}

function pausing({ migration }: Job, { reason }: EventOf<'paused'>): string {
  if (reason !== undefined) return ` paused the job, because ${reason}.`;
  return ` paused the job. ${migration ? 'Nothing is forwarded meanwhile' : 'Its current wave will finish'}.`;
}

function throttling({ migration }: Job, event: EventOf<'throttled'>): string {
  if (event.rate === null) return ' turned the throttle off.';
  return ` set the throttle to ${rate(event.rate)} ${migration ? 'for the whole copy' : 'per broker'}.`;
}

function answering({ key }: EventOf<'answered'>): string {
  if (key.startsWith('late-')) return ' accepted the late writes.';
  return /^(readers|sick|stragglers|differ-)/.test(key) ? ' chose to go on regardless.' : ' chose to keep waiting.';
}

function milestone(
  { totals, verb, migration }: Job,
  { batch, canary, done, lagBefore, lagAfter }: EventOf<'milestone'>,
): Part[] {
  // A deleted topic's offsets go with it.
  const groups = verb === 'delete' || migration ? [] : union(Object.keys(lagAfter ?? {}), Object.keys(lagBefore ?? {}));
  const lags = groups.map((group) => `${group} ${figure(lagBefore?.[group])} → ${figure(lagAfter?.[group])}`);
  const unread = lagAfter ? '' : ' Lag could not be read.';
  const lag = lags.length > 0 ? ` Lag in records: ${list(lags, 5)}.` : unread;
  // The summary says the rest.
  if (done === totals.tasks) return lag === '' ? [] : [line(lag.trim())];
  return [line(`${canary ? 'Canary' : `Batch ${batch}`} over: ${done} of ${count(totals.tasks, 'topic')} done.${lag}`)];
}
