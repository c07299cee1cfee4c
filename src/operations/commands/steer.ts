import { needsApprover } from '../../domain/alert.ts';
import { Refusal } from '../../domain/errors.ts';
import { eventsOf } from '../../domain/events.ts';
import { isOpen, type Job } from '../../domain/job.ts';
import { didYouMean } from '../../domain/names.ts';
import { type Actor, atTerminal } from '../../domain/policy.ts';
import { mayBreakGlass, stillNeeded } from '../../domain/roles.ts';
import { rate as showRate } from '../../domain/wording.ts';
import { steer } from '../command.ts';
import { job, optional, phrase, positional, rate, word } from '../grammar/fields.ts';
import { type History } from '../ports.ts';

const RECENT_JOBS = 200;

// Buttons name their plan, since job numbers start again if Redis is ever lost.
const plan = optional(word('<hash>', 'act only if the job has this plan'));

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
  async wish(args, steering) {
    const { job, actor, policy, person, seats } = steering;
    const { id, confirm, state } = job;
    steering.needApprover(`Job ${id}`);
    if (state === 'proposed' && confirm !== undefined && args.confirm !== confirm) {
      throw new Refusal(`Job ${id} deletes data for good. To approve it, add confirm=${confirm}.`);
    }
    // Earlier approvals count only while their givers still hold the role.
    const others = await Promise.all(
      (job.approvers ?? []).filter((earlier) => earlier !== actor).map(steering.identify),
    );
    const needs = stillNeeded(policy, seats, job, [...others, person]);
    if (needs === undefined) return { type: 'approved' };
    if (mayBreakGlass(policy, person, job)) return { type: 'approved', breakGlass: true };
    if (state === 'proposed' && job.approvers?.includes(actor))
      throw new Refusal(`You have approved job ${id}. It still needs ${needs}.`);
    return { type: 'endorsed', needs };
  },
});

export const cancel = steer({
  name: 'cancel',
  summary: 'withdraws a plan, or stops a job and reverts the moves under way',
  example: '42',
  fields: { job, plan },
  follows: 'patiently',
  stops: true,
  wish: (_args, { job, actor }) =>
    job.state === 'cancelling' && atTerminal(actor) ? undefined : { type: 'cancelled' },
});

export const pause = steer({
  name: 'pause',
  summary: 'lets the current wave finish, and starts no more',
  example: '42',
  fields: { job, plan },
  stops: true,
  wish: () => ({ type: 'paused' }),
});

export const resume = steer({
  name: 'resume',
  summary: 'carries on with a job that is paused or was left',
  example: '42',
  fields: { job, alert: optional(word('<key>', 'answers an alert: keep waiting, or go on regardless')), plan },
  follows: 'patiently',
  wish({ alert: key }, steering) {
    const { job, actor, history } = steering;
    if (key !== undefined) {
      const overrides = job.alerts.some((alert) => alert.key === key && needsApprover(alert));
      if (overrides) steering.needApprover('Going on regardless');
      return { type: 'answered', key };
    }
    if (job.state !== 'paused' && isOpen(job) && atTerminal(actor)) return undefined;
    if (job.state !== 'paused') return { type: 'resumed' };
    return whyNotTheirPause(job, actor, history).then((why) => {
      if (why !== undefined) steering.needApprover(`Resuming ${why}`);
      return { type: 'resumed' as const };
    });
  },
});

/** Steward does not pause a job that is paused already, so one's own pause may hide a reason of Steward's. */
async function whyNotTheirPause(job: Job, actor: Actor, history: History): Promise<string | undefined> {
  if (job.halt?.by !== actor) return 'a job that you did not pause';
  const [events, open, recent] = await Promise.all([
    history.events(job.id),
    history.unfinished(),
    history.changesTo(['*'], RECENT_JOBS),
  ]);
  const pausedAt = eventsOf(events, 'paused').at(-1)?.at ?? 0;
  const failed = eventsOf(events, 'finished').some(({ outcome, at }) => outcome === 'failed' && at >= pausedAt);
  if (failed || job.failuresInRow > 0) return 'after a failure';
  const urgent = [...open, ...recent].find(
    ({ pacing, clusterId, startedAt = -1 }) => pacing.urgent && clusterId === job.clusterId && startedAt >= pausedAt,
  );
  return urgent && !job.pacing.urgent && !job.migration ? `after urgent job ${urgent.id}` : undefined;
}

export const skip = steer({
  name: 'skip',
  summary: 'leaves one topic out of a job, reverting its moves under way',
  example: '42 biz-audit',
  fields: { job, topic: positional(phrase('<topic>', "the topic's name")), plan },
  async wish({ topic: name }, { job, history, needApprover }) {
    const [{ tasks }, events] = await Promise.all([history.plan(job.id), history.events(job.id)]);
    const names = tasks.map((task) => task.name);
    if (!names.includes(name)) throw new Refusal(`Job ${job.id} does not change ${name}.${didYouMean(name, names)}`);
    // At the gate, skipping a finished topic is how to stop waiting for it.
    const finished = eventsOf(events, 'finished').some((event) => event.name === name);
    if (finished && job.work.batch?.gateSince === undefined)
      throw new Refusal(`Job ${job.id} has already finished with ${name}.`);
    if (finished) needApprover('Going on without waiting for a topic to be in sync');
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
    if ((args.rate ?? Infinity) > allowed) steering.needApprover(`A rate above ${showRate(allowed)}`);
    return { type: 'throttled', rate: args.rate };
  },
});
