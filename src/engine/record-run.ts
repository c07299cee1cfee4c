import type { JobEvent } from '../domain/events.ts';
import { finishedTasks, type Job, withWork } from '../domain/job.ts';
import { apply, type Change } from '../domain/transition.ts';
import { effortOf } from '../steps/estimate.ts';
import type { Task } from '../steps/plan.ts';
import type { Advanced } from './run.ts';

const FAILURES_THAT_PAUSE = 3;

/** Enters in the job's record what a pass has made of one task: still in hand, set aside or finished. */
export function recordRun(change: Change, { run, ending }: Advanced, planned: Task, now: number): Change {
  const { job } = change;
  const { work } = job;
  const update = (changed: Partial<Job['work']>) => ({ ...change, job: withWork(job, changed) });
  if (!ending) return update({ runs: [...work.runs, run].sort((a, b) => a.task - b.task) });

  const { task, name, stepsStarted } = run;
  const { as, detail } = ending;
  // The last batch has no gate.
  const gated = work.batch && as !== 'done' && work.batch.end < job.totals.tasks ? work.batch : undefined;
  const batch = gated ? { ...gated, leftOut: [...gated.leftOut, task] } : work.batch;
  if (as === 'aside') {
    const aside = [...work.aside, { ...run, stopping: undefined, sent: undefined, awaits: undefined }];
    return apply(update({ batch, aside }), { type: 'setAside', at: now, name, reason: detail ?? '' });
  }
  const closed = update({
    batch,
    copiedBytes: work.copiedBytes + run.copiedBytes,
    plannedBytes: work.plannedBytes + effortOf(planned),
  });
  // A task that was only waiting its turn is no different from those that were never reached.
  if (as === 'cancelled' && stepsStarted === 0 && !run.sent) return closed;
  const finished = apply(closed, { type: 'finished', at: now, task, name, outcome: as, detail, stepsStarted });
  return as === 'failed' ? apply(finished, ...pauseAfterFailure(finished.job, name, now)) : finished;
}

function pauseAfterFailure(job: Job, name: string, at: number): JobEvent[] {
  if (job.state !== 'running' || finishedTasks(job) === job.totals.tasks) return [];
  if (job.work.batch?.canary) return [{ type: 'paused', at, reason: `the canary, ${name}, failed` }];
  const reason = `${FAILURES_THAT_PAUSE} topics failed in a row`;
  return job.failuresInRow >= FAILURES_THAT_PAUSE ? [{ type: 'paused', at, reason }] : [];
}
