import { union } from 'es-toolkit';
import { Refusal } from './errors.ts';
import type { JobEvent } from './events.ts';
import { awaitsApproval, hasEnded, isOpen, type Job } from './job.ts';

const STANDING: Record<Job['state'], string> = {
  draft: 'was never shown in full, so it cannot be approved. Ask for the change again',
  proposed: 'is still awaiting approval',
  approved: 'is already approved',
  running: 'is already running',
  paused: 'is approved, and paused',
  cancelling: 'is being cancelled',
  done: 'has already finished',
  cancelled: 'was cancelled',
  expired: 'expired before it was approved. Ask for the change again',
};

/** The only way in which a job's state changes. An event that does not fit is refused with the reason. */
export function transition(job: Job, event: JobEvent): Job {
  const { at, by } = event;
  const need = (fits: boolean, state = job.state) => {
    if (!fits) throw new Refusal(`Job ${job.id} ${STANDING[state]}.`);
  };
  const steerable = isOpen(job) && job.state !== 'cancelling';

  switch (event.type) {
    case 'submitted':
      need(job.state === 'draft');
      return { ...job, submittedTo: event.channel };
    case 'proposed':
      need(job.state === 'draft');
      return { ...job, state: 'proposed', thread: event.thread };
    case 'endorsed':
    case 'approved': {
      need(job.state === 'proposed');
      need(at < job.expiresAt, 'expired');
      const approvers = union(job.approvers ?? [], by === undefined ? [] : [by]);
      if (event.type === 'endorsed') return { ...job, approvers, needs: event.needs };
      return { ...job, state: 'approved', approvers, approver: by, approvedAt: at, breakGlass: event.breakGlass };
    }
    case 'expired':
      need(awaitsApproval(job));
      return { ...job, state: 'expired', endedAt: at };
    case 'cancelled': {
      need(!hasEnded(job) && job.state !== 'cancelling');
      const halted = { ...job, halt: { by, reason: event.reason } };
      // A started job may have moves to revert, so only a pass can end it.
      return job.startedAt === undefined
        ? { ...halted, state: 'cancelled', endedAt: at }
        : { ...halted, state: 'cancelling' };
    }
    case 'paused':
      need(steerable && job.state !== 'paused');
      return { ...job, state: 'paused', halt: { by, reason: event.reason } };
    case 'resumed':
      need(job.state === 'paused');
      return { ...job, state: job.startedAt === undefined ? 'approved' : 'running', halt: undefined, failuresInRow: 0 };
    case 'skipped':
      need(steerable);
      if (job.skips.includes(event.name)) throw new Refusal(`Job ${job.id} is already skipping ${event.name}.`);
      return { ...job, skips: [...job.skips, event.name] };
    case 'throttled':
      need(isOpen(job));
      return { ...job, throttle: event.rate, work: { ...job.work, samples: [] } };
    case 'answered':
      need(steerable);
      if (!job.alerts.some(({ key }) => key === event.key)) throw new Refusal('That alert has cleared.');
      return { ...job, alerts: job.alerts.map((old) => (old.key === event.key ? { ...old, answeredAt: at } : old)) };
    case 'started':
      need(job.state === 'approved');
      return { ...job, state: 'running', startedAt: at };
    case 'finished': {
      const { outcome } = event;
      const failuresInRow = outcome === 'done' ? 0 : job.failuresInRow + Number(outcome === 'failed');
      return {
        ...job,
        failuresInRow,
        changed: job.changed || event.stepsStarted > 0,
        tally: { ...job.tally, [outcome]: job.tally[outcome] + 1 },
      };
    }
    case 'alerted':
      return { ...job, alerts: [...job.alerts, event.alert] };
    case 'cleared':
      return { ...job, alerts: job.alerts.filter(({ key }) => key !== event.alert.key) };
    case 'ended':
      need(isOpen(job));
      return {
        ...job,
        state: job.state === 'cancelling' ? 'cancelled' : 'done',
        endedAt: at,
        notes: event.notes,
        followUp: event.followUp,
      };
    case 'reported':
    case 'setAside':
    case 'milestone':
      return job;
  }
}

/** A job, and the events that brought it here since it was loaded. */
export type Change = { job: Job; events: readonly JobEvent[] };

/** However a job ends, its alerts end with it. */
export function apply(change: Change, ...more: JobEvent[]): Change {
  const job = more.reduce(transition, change.job);
  const cleared = job.alerts.flatMap((alert) =>
    job.endedAt === undefined ? [] : { type: 'cleared' as const, at: job.endedAt, alert },
  );
  return { job: cleared.reduce(transition, job), events: [...change.events, ...more, ...cleared] };
}
