import { present } from '../domain/errors.ts';
import { type JobEvent, needsAttention } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import type { History } from '../operations/ports.ts';
import { clearedAlert, foreignAlert, jobAlert } from '../views/alert.ts';
import { planFiles, planRecord, planThread } from '../views/plan-detail.ts';
import { summary } from '../views/summary.ts';
import {
  announcement,
  isProgressNews,
  type Post,
  progressNews,
  snapshotPost,
  withoutButtons,
} from '../views/thread.ts';
import type { Watch } from './ports.ts';

/** What a job's thread gets for one event, or for a run of progress news. */
export async function jobPosts(history: History, job: Job, events: readonly JobEvent[]): Promise<Post[]> {
  const event = present(events[0]);
  if (!job.thread && !needsAttention(event)) return [];
  if (isProgressNews(event)) return progressNews(job, events);
  const decided = async (): Promise<Post> => ({
    replaces: 'plan',
    view: planRecord(await history.plan(job.id), job),
  });

  switch (event.type) {
    case 'proposed': {
      const plan = await history.plan(job.id);
      return [{ key: 'plan', view: planThread(plan, job) }, ...planFiles(plan, job)];
    }
    case 'approved':
    case 'expired':
    case 'cancelled':
      return [await decided(), ...announcement(job, event)];
    case 'started':
      return [snapshotPost(job, present(await history.snapshot(job.id))), ...announcement(job, event)];
    case 'alerted':
      return [{ key: event.alert.key, broadcast: true, view: jobAlert(job, event.alert) }];
    case 'cleared':
      return [{ replaces: event.alert.key, view: clearedAlert(event.alert, `job ${job.id} on ${job.cluster}`) }];
    case 'resumed': {
      const past = (await history.events(job.id)).filter(({ at }) => at <= event.at);
      return [...withoutButtons(job, past, 'paused'), ...announcement(job, event)];
    }
    case 'ended': {
      const past = await history.events(job.id);
      const view = summary(job, await history.plan(job.id), past);
      return [{ view }, ...withoutButtons(job, past, 'started'), ...withoutButtons(job, past, 'paused')];
    }
    default:
      return announcement(job, event);
  }
}

export const watchPosts = ({ cluster }: Watch, events: readonly JobEvent[]): Post[] =>
  events.flatMap((event): Post[] => {
    if (event.type === 'alerted') return [{ key: event.alert.key, view: foreignAlert(cluster, event.alert) }];
    return event.type === 'cleared' ? [{ replaces: event.alert.key, view: clearedAlert(event.alert, cluster) }] : [];
  });
