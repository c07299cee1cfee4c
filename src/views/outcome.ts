import { copiedBytes, finishedTasks, type Job, succeeded } from '../domain/job.ts';
import { line, type Part, type Span } from '../domain/view.ts';
import { bytes, count, duration } from '../domain/wording.ts';
import { dotted } from './common.ts';

export const troubles = ({ tally, totals }: Job) => [
  tally.failed > 0 && `${tally.failed} failed`,
  tally.blocked + totals.blocked > 0 && `${tally.blocked + totals.blocked} blocked`,
  tally.skipped > 0 && `${tally.skipped} skipped`,
];

export function outcome(job: Job): Part[] {
  const { state, tally, totals, startedAt, endedAt = 0 } = job;
  const by = haltedBy(job, ': ');
  if (state === 'expired') return [line({ strong: 'Expired' }, ' before anyone approved it. Nothing was changed.')];
  if (startedAt === undefined && state === 'cancelled')
    return [line({ strong: 'Cancelled' }, ...by, '. Nothing was changed.')];

  const unreached = totals.tasks - finishedTasks(job);

  const took = duration(endedAt - (startedAt ?? endedAt));
  const counts = dotted(
    `${count(tally.done, 'topic')} ${job.verb ?? 'change'}d`,
    totals.unchanged > 0 && `${totals.unchanged} already there`,
    ...troubles(job),
    tally.cancelled > 0 && `${tally.cancelled} stopped part-way`,
    unreached > 0 && `${unreached} not started`,
    totals.copies > 0 && `${bytes(copiedBytes(job))} copied`,
  );
  return [
    state === 'cancelled'
      ? line({ strong: 'Cancelled' }, ...by, ` after ${took} · ${counts}`)
      : line({ strong: verdictOn(job) }, ` in ${took} · ${counts}`),
  ];
}

function verdictOn(job: Job): string {
  if (succeeded(job)) return 'Done';
  return job.tally.done > 0 ? 'Partly done' : 'Not done';
}

/** Who paused or cancelled it, or else Steward's reason, after `lead`. */
export function haltedBy({ halt }: Job, lead: string): Span[] {
  if (halt?.by !== undefined) return [' by ', { actor: halt.by }];
  return [halt?.reason === undefined ? '' : `${lead}${halt.reason}`];
}
