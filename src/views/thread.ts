import { union } from 'es-toolkit';
import type { EventOf, JobEvent } from '../domain/events.ts';
import { approversOf, type Job } from '../domain/job.ts';
import { isUrgent } from '../domain/report.ts';
import type { Snapshot } from '../domain/snapshot.ts';
import { type File, line, type Span, type View } from '../domain/view.ts';
import { count } from '../domain/wording.ts';
import { heading, people, steering } from './common.ts';
import { eventLines } from './event-lines.ts';
import { checklist, hasChecklist, stageLine } from './migration.ts';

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
  if (event.type === 'started') return [{ key: event.type, view: { parts, actions: [cancel] } }];
  if (event.type !== 'paused' || event.by !== undefined) return [{ view: { parts } }];
  const actions = [steering(job, 'Resume', 'resume'), cancel];
  const call = line(...callFor(job), `job ${job.id} needs you.`);
  return [{ key: event.type, broadcast: true, view: { parts: [call, ...parts], actions } }];
}

/** Takes the buttons off the last announcement of that type, once they would do nothing. */
export function withoutButtons(job: Job, events: readonly JobEvent[], type: 'started' | 'paused'): Post[] {
  const event = events.findLast((past) => past.type === type && !('by' in past && past.by));
  return event ? [{ replaces: type, view: { parts: eventLines(job, event) } }] : [];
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
