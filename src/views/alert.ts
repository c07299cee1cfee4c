import type { Alert } from '../domain/alert.ts';
import type { Job } from '../domain/job.ts';
import { type Action, line, type View } from '../domain/view.ts';
import { clip } from '../domain/wording.ts';
import { steering } from './common.ts';
import { throttleTo } from './job-actions.ts';
import { callFor } from './thread.ts';

const MOST_TOPIC_BUTTONS = 3;
const ANSWERS = { wait: 'Keep waiting', proceed: 'Go on regardless', forward: 'Forward them' };

export function alertActions(job: Job, { key, topics, offers }: Alert): Action[] {
  const actions = offers.flatMap((offer) => {
    if (offer === 'faster')
      return job.throttle === null ? [] : [throttleTo(job, job.throttle * 2, 'Raise the throttle')];
    if (offer === 'skip')
      return topics
        .slice(0, MOST_TOPIC_BUTTONS)
        .map((topic) => steering(job, clip(`Skip ${topic}`, 60), 'skip', topic));
    return [steering(job, ANSWERS[offer], 'resume', `alert=${key}`)];
  });
  return job.state === 'cancelling' ? actions : [...actions, steering(job, 'Cancel', 'cancel', '', 'danger')];
}

export const jobAlert = (job: Job, alert: Alert): View => ({
  parts: [line(...callFor(job), { strong: `Alert: job ${job.id} on ${job.cluster}` }), line(alert.message)],
  actions: alertActions(job, alert),
});

export const foreignAlert = (cluster: string, { message, topics }: Alert): View => ({
  parts: [line({ strong: `Alert: a reassignment on ${cluster} that no job owns` }), line(message)],
  actions: topics
    .slice(0, MOST_TOPIC_BUTTONS)
    .map((topic) => ({ label: clip(`Plan to abort ${topic}`, 60), words: `abort ${topic} cluster=${cluster}` })),
});

export const clearedAlert = ({ message }: Alert, where: string): View => ({
  parts: [line({ strong: `Cleared: ${where}` }), line(`Was: ${message}`)],
});
