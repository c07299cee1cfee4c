import type { Job } from '../domain/job.ts';
import type { Action } from '../domain/view.ts';
import { rate } from '../domain/wording.ts';
import { steering } from './common.ts';
import { reportOf, retirement } from './migration.ts';

export function controls(job: Job): Action[] {
  if (job.state === 'cancelling') return [];
  const { throttle } = job;
  const speeds =
    throttle === null || (job.totals.copies === 0 && reportOf(job)?.stage !== 'copy')
      ? []
      : [throttleTo(job, throttle / 2, 'Slower'), throttleTo(job, throttle * 2, 'Faster')];
  return [
    job.state === 'paused' ? steering(job, 'Resume', 'resume', '', 'primary') : steering(job, 'Pause', 'pause'),
    ...speeds,
    steering(job, 'Cancel', 'cancel', '', 'danger'),
  ];
}

export function throttleTo(job: Job, bytesPerSecond: number, label: string): Action {
  const shown = rate(Math.max(1000, bytesPerSecond));
  return steering(job, `${label}: ${shown}`, 'throttle', shown.replace(' ', ''));
}

export function followUps(job: Job): Action[] {
  const { tally, totals, skips, id, changed } = job;
  if (job.startedAt === undefined) return [];
  const undone = totals.tasks + totals.blocked - tally.done - Math.min(skips.length, tally.skipped) > 0;
  return [
    ...(undone
      ? [
          {
            label: tally.failed + tally.blocked + totals.blocked > 0 ? 'Retry failed' : 'Retry the rest',
            words: `retry ${id}`,
          },
        ]
      : []),
    ...(job.followUp === undefined ? [] : [{ label: 'Plan for what is left', words: job.followUp }]),
    ...retirement(job),
    ...(changed && !job.final ? [{ label: 'Undo', words: `undo ${id}` }] : []),
  ];
}
