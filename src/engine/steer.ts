import { Refusal } from '../domain/errors.ts';
import type { JobEvent } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import { type Actor, atTerminal } from '../domain/policy.ts';
import { mayApprove, mayBreakGlass } from '../domain/roles.ts';
import type { Steer } from '../operations/command.ts';
import type { Request } from '../operations/grammar/grammar.ts';
import { checkPermitted, type Directory, identify, refuse, seatsOf } from './authority.ts';
import { clusterOf } from './clusters.ts';
import { recordEvent } from './jobs.ts';
import type { Planning } from './propose.ts';

/** Roles are judged now, on the job as it is at the moment of the save. */
export async function steerJob(
  deps: Planning & { directory?: Directory },
  command: Steer,
  args: Request['args'],
  actor: Actor,
): Promise<{ job: Job; event?: JobEvent }> {
  const history = await deps.store();
  const { job: id, plan } = args as { job: number; plan?: string };
  let event: JobEvent | undefined;
  const job = await recordEvent({ store: history, log: deps.log }, id, async (job) => {
    const { policy } = await clusterOf(deps.clusters, job);
    if (plan !== undefined && plan !== job.planHash)
      throw new Refusal(`Job ${id} has plan ${job.planHash}, not ${plan}.`);
    const who = (someone: Actor) => identify(deps.directory, [policy], someone);
    const [person, seats] = await Promise.all([who(actor), seatsOf(history, policy, job)]);
    const isApprover = mayApprove(policy, seats, person, job.requester) || mayBreakGlass(policy, person, job);
    const approvers = `${seats.map(({ of }) => of).join(' or ')}'s approvers`;
    // A terminal can always stop a job, since that may be needed while Slack is down.
    const stops = atTerminal(actor) && command.stops;
    if (!isApprover && !stops && actor !== job.requester) {
      throw refuse(
        person,
        `Only ${approvers}${command.name === 'approve' ? '' : ' and the requester'} can ${command.name} job ${id}.`,
      );
    }
    if (!command.stops) {
      if (policy.readOnly) throw new Refusal(`Cluster ${policy.name} is read-only.`);
      checkPermitted(policy, job.commands ?? [job.operation]);
    }

    const needApprover = (what: string) => {
      if (!isApprover)
        throw refuse(
          person,
          `${what} needs an approver${atTerminal(actor) ? ', in Slack' : ' other than you, since you asked for it'}.`,
        );
    };
    const wish = await command.wish(args, { job, actor, policy, history, person, seats, identify: who, needApprover });
    event = wish && { ...wish, at: deps.now(), by: actor };
    return event;
  });
  return { job, event };
}
