import { approversOf, awaitsApproval, type Job } from '../domain/job.ts';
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

export const people = (job: Job): Part =>
  line(
    'Asked by ',
    { actor: job.requester },
    ...approversOf(job).flatMap((actor, at) => [at === 0 ? ' · approved by ' : ', ', { actor }]),
    ...(job.breakGlass ? [' · ', { strong: 'break glass' }] : []),
    awaitsApproval(job) && job.needs !== undefined ? ` · needs ${job.needs}` : '',
    job.reason === undefined ? '' : ` · reason: ${clip(job.reason, 300)}`,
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
    approvers: job.approvers,
    breakGlass: job.breakGlass,
    plan: planHash,
    ...times,
    totals,
    tally,
  };
}
