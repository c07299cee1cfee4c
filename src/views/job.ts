import { copiedBytes, countAside, finishedTasks, hasEnded, isInGrace, type Job } from '../domain/job.ts';
import { showTime } from '../domain/time.ts';
import { bar, line, type Part, type View } from '../domain/view.ts';
import { bytes, count, list, percent, rate } from '../domain/wording.ts';
import { dotted, heading, jobData, people } from './common.ts';
import { controls, followUps } from './job-actions.ts';
import { reportOf, stageLine } from './migration.ts';
import { haltedBy, outcome, troubles } from './outcome.ts';
import { outlook, timeLeft } from './outlook.ts';

const GAUGE_WIDTH = 24;

/** The card of a job that has been decided on. It is drawn from the job's record alone, whatever the plan's size. */
export const jobCard = (job: Job): View => ({
  title: heading(job.title, job.cluster, job),
  parts: [
    people(job),
    ...(hasEnded(job) ? [...outcome(job), ...(job.notes ?? []).map((note) => line(note))] : progress(job)),
  ],
  actions: hasEnded(job) ? followUps(job) : controls(job),
  footer: dotted(!hasEnded(job) && job.totals.copies > 0 && throttleOf(job), `plan ${job.planHash}`),
  data: {
    ...jobData(job),
    copiedBytes: Math.round(copiedBytes(job)),
    report: reportOf(job),
    waitingFor: job.work.waiting?.reason,
    alerts: job.alerts,
  },
});

const throttleOf = ({ throttle, migration }: Job) =>
  throttle === null ? 'unthrottled' : `throttle ${rate(throttle)}${migration ? '' : ' per broker'}`;

export function progress(job: Job): Part[] {
  const { totals, work } = job;
  const report = reportOf(job);
  if (report)
    return [stageLine(report), ...(report.stage === 'copy' ? [gauge(job)] : []), ...standing(job), ...alertLines(job)];
  const moving = work.runs.filter(({ flights }) => flights.length > 0).map(({ name }) => name);
  const topics = dotted(
    `${job.tally.done} of ${count(totals.tasks, 'topic')} done`,
    ...troubles(job),
    countAside(job) > 0 && `${countAside(job)} set aside`,
    moving.length > 0 && `${job.state === 'cancelling' ? 'reverting' : 'moving'} ${list(moving, 3)}`,
  );
  return [
    ...(job.startedAt === undefined || isInGrace(job) ? [] : [gauge(job), line(topics)]),
    ...(isInGrace(job) && finishedTasks(job) > 0
      ? [line(dotted(`${count(totals.tasks - finishedTasks(job), 'topic')} still to go`, ...troubles(job)))]
      : []),
    ...standing(job),
    ...alertLines(job),
  ];
}

const gauge = (job: Job) => line({ code: bar(shareDone(job), GAUGE_WIDTH) }, ` ${figures(job)}`);

const alertLines = ({ alerts }: Job) => alerts.map(({ message }) => line({ strong: 'Alert' }, ` ${message}`));

const shareDone = (job: Job) =>
  job.totals.copyBytes > 0 ? copiedBytes(job) / job.totals.copyBytes : finishedTasks(job) / job.totals.tasks;

function figures(job: Job): string {
  if (job.totals.copyBytes === 0) return percent(shareDone(job));
  const { perSecond, leftMs } = outlook(job);
  return dotted(
    percent(Math.floor(shareDone(job) * 100) / 100),
    `${bytes(copiedBytes(job))} of ${bytes(job.totals.copyBytes)}`,
    perSecond > 0 && rate(perSecond),
    leftMs !== undefined && leftMs > 0 && timeLeft(job, leftMs),
  );
}

function standing(job: Job): Part[] {
  const { state, pacing } = job;
  const { waiting } = job.work;
  const by = haltedBy(job, ' because ');
  if (state === 'paused') return [line({ strong: 'Paused' }, ...by, '.')];
  if (state === 'cancelling') return [line({ strong: 'Being cancelled' }, ...by, '.')];
  if (!waiting) return state === 'approved' ? [line({ strong: 'Starting' })] : [];
  const until = waiting.until === undefined ? '' : `, until ${showTime(waiting.until, pacing.zone)}`;
  return [line({ strong: 'Waiting' }, ` for ${waiting.reason.replace(/\.$/, '')}${until}.`)];
}
