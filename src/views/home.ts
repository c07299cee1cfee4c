import { uniqBy } from 'es-toolkit';
import type { Alert } from '../domain/alert.ts';
import type { Job } from '../domain/job.ts';
import { line, type View } from '../domain/view.ts';
import type { Bulletin, Snooze } from '../domain/watch.ts';
import { bytes, count, duration } from '../domain/wording.ts';
import { alertActions, foreignAlert } from './alert.ts';
import { bulletinView } from './bulletin.ts';
import { dotted, heading, people } from './common.ts';
import { jobCard } from './job.ts';
import { unreadLines } from './look.ts';

const MOST_IN_A_SECTION = 8;

export type Overview = {
  now: number;
  /** Plans that this person can approve, and those of their own that they cannot. */
  theirs: readonly Job[];
  asked: readonly Job[];
  /** Why some of theirs may be missing. */
  doubt?: string;
  running: readonly Job[];
  bulletins: readonly (Bulletin & { snooze?: Snooze })[];
  foreign: readonly { cluster: string; alert: Alert }[];
  unread: readonly string[];
};

/** One person's page, as cards from top to bottom. */
export function homeCards({ now, theirs, asked, doubt, running, bulletins, foreign, unread }: Overview): View[] {
  const alerts = [
    ...running.filter((job) => job.alerts.length > 0).map(alertsOf),
    ...bulletins.map(bulletinView),
    ...foreign.map(({ cluster, alert }) => foreignAlert(cluster, alert)),
  ];
  const plans = (jobs: readonly Job[]) => jobs.map((job) => waiting(job, now));
  return [
    ...section('Waiting for you', plans(theirs), 'No plan needs your approval.', 'status'),
    ...(doubt === undefined ? [] : [{ parts: [line(doubt)] }]),
    ...section('Alerts', alerts, unread.length > 0 ? 'None that can be seen.' : 'None is open.', 'health'),
    ...(unread.length > 0 ? [{ parts: unreadLines(unread) }] : []),
    ...section('Running', running.map(underWay), 'No job is running.', 'status'),
    ...(asked.length > 0 ? section('Waiting for others', plans(asked), '', 'status') : []),
  ];
}

function section(name: string, cards: readonly View[], none: string, command: string): View[] {
  if (cards.length === 0) return [{ title: name, parts: [line(none)] }];
  const more = cards.length - MOST_IN_A_SECTION;
  return [
    { title: dotted(name, `${cards.length}`), parts: [] },
    ...cards.slice(0, MOST_IN_A_SECTION),
    ...(more > 0 ? [{ parts: [line(`And ${more} more. See `, { command }, '.')] }] : []),
  ];
}

const named = (job: Job) => line({ strong: heading(job.title, job.cluster, job) });

/** There is no Approve here, so that nobody approves a plan by its title. */
function waiting(job: Job, now: number): View {
  const { totals } = job;
  const facts = dotted(
    count(totals.tasks, 'topic'),
    totals.copies > 0 && `copies ${bytes(totals.copyBytes)}`,
    totals.blocked > 0 && `${totals.blocked} blocked`,
    (job.final === true || job.confirm !== undefined) && 'cannot be undone',
    `expires in ${duration(job.expiresAt - now)}`,
  );
  return {
    parts: [named(job), people(job), line(facts)],
    actions: [{ label: `Review job ${job.id}`, words: `status ${job.id}` }],
  };
}

function underWay(job: Job): View {
  const { parts, actions } = jobCard({ ...job, alerts: [] });
  return { parts: [named(job), ...parts], actions };
}

const alertsOf = (job: Job): View => ({
  parts: [
    line({ strong: `Alert: job ${job.id} on ${job.cluster}` }),
    ...job.alerts.map(({ message }) => line(message)),
  ],
  actions: uniqBy(
    job.alerts.flatMap((alert) => alertActions(job, alert)),
    ({ words }) => words,
  ),
});
