import { Refusal } from '../domain/errors.ts';
import { eventsOf } from '../domain/events.ts';
import { isOpen } from '../domain/job.ts';
import { didYouMean } from '../domain/names.ts';
import { atTerminal, mayApprove } from '../domain/policy.ts';
import { rate as showRate } from '../domain/wording.ts';
import { type Steering, steer } from './command.ts';
import { job, optional, phrase, positional, rate, word } from './fields.ts';

// Buttons name their plan, since job numbers start again if Redis is ever lost.
const plan = optional(word('<hash>', 'act only if the job has this plan'));

function needApprover({ job, actor, policy }: Steering, what: string): void {
  if (mayApprove(policy, actor, job.requester)) return;
  const who =
    actor === job.requester
      ? 'an approver other than you, since you asked for it'
      : `one of ${policy.name}'s approvers`;
  throw new Refusal(`${what} needs ${who}.`);
}

export const approve = steer({
  name: 'approve',
  summary: 'approves a plan, which then runs',
  example: '42',
  fields: {
    job,
    confirm: optional(word('<text>', 'for a plan that deletes data: topic:partitions, or cluster:topics:partitions')),
    plan,
  },
  follows: 'until-it-waits',
  wish(args, steering) {
    const { id, confirm, state } = steering.job;
    needApprover(steering, `Job ${id}`);
    if (state === 'proposed' && confirm !== undefined && args.confirm !== confirm) {
      throw new Refusal(`Job ${id} deletes data for good. To approve it, add confirm=${confirm}.`);
    }
    return { type: 'approved' };
  },
});

export const cancel = steer({
  name: 'cancel',
  summary: 'withdraws a plan, or stops a job and reverts the moves under way',
  example: '42',
  fields: { job, plan },
  follows: 'patiently',
  wish: (_args, { job, actor }) =>
    job.state === 'cancelling' && atTerminal(actor) ? undefined : { type: 'cancelled' },
});

export const pause = steer({
  name: 'pause',
  summary: 'lets the current wave finish, and starts no more',
  example: '42',
  fields: { job, plan },
  wish: () => ({ type: 'paused' }),
});

export const resume = steer({
  name: 'resume',
  summary: 'carries on with a job that is paused or was left',
  example: '42',
  fields: { job, alert: optional(word('<key>', 'answers an alert: keep waiting, or go on regardless')), plan },
  follows: 'patiently',
  wish({ alert: key }, steering) {
    const { job, actor } = steering;
    if (key !== undefined) {
      const overrides = job.alerts.some((alert) => alert.key === key && alert.offers.includes('proceed'));
      if (overrides) needApprover(steering, 'Going on regardless');
      return { type: 'answered', key };
    }
    if (job.state !== 'paused' && isOpen(job) && atTerminal(actor)) return undefined;
    if (job.state === 'paused' && job.halt?.by !== actor)
      needApprover(steering, 'Resuming a job that you did not pause');
    return { type: 'resumed' };
  },
});

export const skip = steer({
  name: 'skip',
  summary: 'leaves one topic out of a job, reverting its moves under way',
  example: '42 biz-audit',
  fields: { job, topic: positional(phrase('<topic>', "the topic's name")), plan },
  async wish({ topic: name }, { job, history }) {
    const [{ tasks }, events] = await Promise.all([history.plan(job.id), history.events(job.id)]);
    const names = tasks.map((task) => task.name);
    if (!names.includes(name)) throw new Refusal(`Job ${job.id} does not change ${name}.${didYouMean(name, names)}`);
    // At the gate, skipping a finished topic is how to stop waiting for it.
    if (job.work.batch?.gateSince === undefined && eventsOf(events, 'finished').some((event) => event.name === name)) {
      throw new Refusal(`Job ${job.id} has already finished with ${name}.`);
    }
    return { type: 'skipped', name };
  },
});

export const throttle = steer({
  name: 'throttle',
  summary: "changes a job's copy rate",
  example: '42 80MB/s',
  fields: { job, rate: positional(rate('per broker, or off')), plan },
  wish(args, steering) {
    const { job, policy } = steering;
    const allowed = Math.max(policy.maxThrottle, job.pacing.throttle ?? Infinity);
    if ((args.rate ?? Infinity) > allowed) needApprover(steering, `A rate above ${showRate(allowed)}`);
    return { type: 'throttled', rate: args.rate };
  },
});
