import { union } from 'es-toolkit';
import type { EventOf, JobEvent } from '../domain/events.ts';
import { approversOf, type Job } from '../domain/job.ts';
import { isUrgent } from '../domain/report.ts';
import type { Snapshot } from '../domain/snapshot.ts';
import { showTime } from '../domain/time.ts';
import { type File, line, type Part, type Span, type View } from '../domain/view.ts';
import { count, list, rate } from '../domain/wording.ts';
import { heading, people, steering } from './common.ts';
import { checklist, hasChecklist, stageLine } from './migration.ts';
import { resultLine } from './summary.ts';

const MOST_NEWS = 15;

/** A message with a `key` can be replaced later. One that `keeps` a key is posted once, and edited after that.
 * One for `alerts` goes to that channel. `instead` is the terminal command that shows what a file holds. */
export type Post =
  | { view: View; key?: string; broadcast?: true }
  | { view: View; alerts: true; key?: undefined; broadcast?: undefined }
  | { view: View; replaces: string }
  | { view: View; keeps: string }
  | { file: File; instead: string };

export const isProgressNews = ({ type }: JobEvent): boolean =>
  type === 'finished' || type === 'milestone' || type === 'setAside';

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
      return [
        line(
          who,
          event.reason === undefined
            ? ` paused the job. ${job.migration ? 'Nothing is forwarded meanwhile' : 'Its current wave will finish'}.`
            : ` paused the job, because ${event.reason}.`,
        ),
      ];
    case 'resumed':
      return [line(who, ' resumed the job.')];
    case 'skipped':
      return [line(who, ` asked to skip ${event.name}.`)];
    case 'throttled':
      return [
        line(
          who,
          event.rate === null ? ' turned the throttle off.' : ` set the throttle to ${rate(event.rate)} per broker.`,
        ),
      ];
    case 'answered':
      return [
        line(
          who,
          event.key.startsWith('late-')
            ? ' accepted the late writes.'
            : /^(readers|sick|stragglers|differ-)/.test(event.key)
              ? ' chose to go on regardless.'
              : ' chose to keep waiting.',
        ),
      ];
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

function milestone(
  { totals, verb, migration }: Job,
  { batch, canary, done, lagBefore, lagAfter }: EventOf<'milestone'>,
): Part[] {
  const figure = (lag: typeof lagBefore, group: string) => lag?.[group]?.toLocaleString('en') ?? '?';
  // A deleted topic's offsets go with it.
  const groups = verb === 'delete' || migration ? [] : union(Object.keys(lagAfter ?? {}), Object.keys(lagBefore ?? {}));
  const lags = groups.map((group) => `${group} ${figure(lagBefore, group)} → ${figure(lagAfter, group)}`);
  const lag = lags.length > 0 ? ` Lag in records: ${list(lags, 5)}.` : lagAfter ? '' : ' Lag could not be read.';
  // The summary says the rest.
  if (done === totals.tasks && lag === '') return [];
  return [line(`${canary ? 'Canary' : `Batch ${batch}`} over: ${done} of ${count(totals.tasks, 'topic')} done.${lag}`)];
}

export function announcement(job: Job, event: JobEvent): Post[] {
  if (event.type === 'reported') return reportPosts(job, event);
  const parts = eventLines(job, event);
  const cancel = steering(job, 'Cancel', 'cancel', '', 'danger');
  if (parts.length === 0) return [];
  if (event.type === 'approved' && event.breakGlass) {
    return [
      { view: { parts } },
      { alerts: true, view: { title: heading(job.title, job.cluster, job), parts: [...parts, people(job)] } },
    ];
  }
  if (event.type === 'started') return [{ view: { parts, actions: [cancel] } }];
  if (event.type !== 'paused' || event.by !== undefined) return [{ view: { parts } }];
  const actions = [steering(job, 'Resume', 'resume'), cancel];
  return [{ broadcast: true, view: { parts: [line(...callFor(job), `job ${job.id} needs you.`), ...parts], actions } }];
}

/** Each stage is announced once. The checklist is one message, which is edited from then on. */
function reportPosts(job: Job, { report, news }: EventOf<'reported'>): Post[] {
  const call = line(...callFor(job), { strong: `Job ${job.id} on ${job.cluster}` });
  const announced: Post = isUrgent(report)
    ? { broadcast: true, view: { parts: [call, stageLine(report)] } }
    : { view: { parts: [stageLine(report)] } };
  return [
    ...(news ? [announced] : []),
    ...(job.thread && hasChecklist(report) ? [{ keeps: 'checklist', view: checklist(job, report) }] : []),
  ];
}

export const callFor = (job: Job): Span[] =>
  union([job.requester], approversOf(job)).flatMap((actor) => [{ actor }, ' ']);

export function progressNews(job: Job, events: readonly JobEvent[]): Post[] {
  const parts = events.flatMap((event) => eventLines(job, event));
  const earlier =
    parts.length > MOST_NEWS ? [line(`${count(parts.length - MOST_NEWS, 'earlier line')} left out.`)] : [];
  return parts.length > 0 ? [{ view: { parts: [...earlier, ...parts.slice(-MOST_NEWS)] } }] : [];
}

export const snapshotPost = ({ id }: Job, snapshot: Snapshot): Post => ({
  file: { name: `job-${id}-snapshot.json`, content: JSON.stringify(snapshot) },
  instead: `snapshot job=${id}`,
});

export const uploadFailed = ({ file, instead }: Extract<Post, { file: File }>, error: Error): View => ({
  parts: [
    line(
      `Could not attach ${file.name}. ${error.message} In a terminal, `,
      { code: `steward ${instead}` },
      ' shows it.',
    ),
  ],
});
