import type { Job } from '../domain/job.ts';
import { type Action, line, type Part } from '../domain/view.ts';
import { clip } from '../domain/wording.ts';

export const dotted = (...phrases: (string | false | undefined)[]): string => phrases.filter(Boolean).join(' · ');

export const heading = (title: string, cluster: string, job?: Job): string =>
  dotted(clip(title, 100), cluster, job && `job ${job.id}`);

/** Names the plan too, so that a button on an old card cannot act on another job. */
export const steering = (job: Job, label: string, verb: string, more = '', style?: Action['style']): Action => ({
  label,
  words: [verb, job.id, more, `plan=${job.planHash}`].filter(Boolean).join(' '),
  style,
});

export const people = ({ requester, approver, reason }: Job): Part =>
  line(
    'Asked by ',
    { actor: requester },
    ...(approver === undefined ? [] : [' · approved by ', { actor: approver }]),
    reason === undefined ? '' : ` · reason: ${clip(reason, 300)}`,
  );

export function jobData(job: Job) {
  const { id, state, cluster, title, words, reason, requester, approver, planHash, totals, tally } = job;
  const time = (at: number | undefined) => (at === undefined ? undefined : new Date(at).toISOString());
  const times = { askedAt: time(job.askedAt), startedAt: time(job.startedAt), endedAt: time(job.endedAt) };
  return {
    job: id,
    state,
    cluster,
    title,
    command: words,
    reason,
    requester,
    approver,
    plan: planHash,
    ...times,
    totals,
    tally,
  };
}
