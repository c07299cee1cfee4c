import { Refusal } from '../domain/errors.ts';
import type { JobEvent } from '../domain/events.ts';
import type { Job, Thread } from '../domain/job.ts';
import { atTerminal, maySteer } from '../domain/policy.ts';
import type { View } from '../domain/view.ts';
import type { Steer, Tend } from '../operations/command.ts';
import { parse, type Request } from '../operations/grammar.ts';
import { COMMANDS } from '../operations/registry.ts';
import { receipt } from '../views/receipt.ts';
import { chooseCluster, clusterOf } from './clusters.ts';
import { recordEvent } from './jobs.ts';
import { type Asker, type Planning, type Proposal, propose } from './propose.ts';

export type Reply =
  | ({ kind: 'plan' } & Proposal)
  | { kind: 'steered'; view: View; job: Job; command: Steer }
  | { kind: 'report'; view: View }
  | { kind: 'duplicate' };

export type Serving = Planning & {
  /** Plans somewhere other than on this thread. */
  propose?: (words: string, asker: Asker) => Promise<Proposal | undefined>;
  onChange?: (job: Job) => void;
};

export type Service = ReturnType<typeof createService>;

/** What people ask, from either front end. It records wishes; only a pass writes to Kafka. */
export function createService(deps: Serving) {
  const { clusters, now, log } = deps;

  async function record(id: number, eventFor: Parameters<typeof recordEvent>[2]): Promise<Job> {
    const job = await recordEvent({ store: await deps.store(), log }, id, eventFor);
    deps.onChange?.(job);
    return job;
  }

  async function steer(command: Steer, args: Request['args'], { actor }: Asker): Promise<Reply> {
    const history = await deps.store();
    const { job: id, plan } = args as { job: number; plan?: string };
    let event: JobEvent | undefined;
    const job = await record(id, async (job) => {
      const { policy } = await clusterOf(clusters, job);
      if (plan !== undefined && plan !== job.planHash)
        throw new Refusal(`Job ${id} has plan ${job.planHash}, not ${plan}.`);
      if (!maySteer(policy, actor, job.requester)) {
        throw new Refusal(
          `Only ${policy.name}'s approvers${command.name === 'approve' ? '' : ' and the requester'} can ${command.name} job ${id}.`,
        );
      }
      const wish = await command.wish(args, { job, actor, policy, history });
      event = wish && { ...wish, at: now(), by: actor };
      return event;
    });
    return { kind: 'steered', view: receipt(job, event), job, command };
  }

  async function tend(command: Tend, args: Request['args'], { actor, channel }: Asker): Promise<Reply> {
    const cluster = chooseCluster(clusters, args.cluster as string | undefined, channel);
    const [clusterId, alerts] = await Promise.all([cluster.id(), deps.store()]);
    const view = await command.act(args, { actor, now: now(), policy: cluster.policy, clusterId, alerts });
    log.info({ actor, cluster: cluster.policy.name, ...args }, command.name);
    return { kind: 'report', view };
  }

  return {
    async ask(words: string, asker: Asker): Promise<Reply> {
      const { actor, channel } = asker;
      const { command, args } = parse(words, COMMANDS);
      const commands = COMMANDS.filter(({ terminalOnly }) => !terminalOnly || atTerminal(actor));
      if (!commands.includes(command))
        throw new Refusal(`${command.name} works only in a terminal: steward ${command.name}.`);

      if (command.type === 'steer' || command.type === 'tend') {
        if (asker.dryRun) throw new Refusal(`${command.name} has no dry run.`);
        return command.type === 'steer' ? steer(command, args, asker) : tend(command, args, asker);
      }
      if (command.type === 'look') {
        const cluster = async () => {
          const chosen = chooseCluster(clusters, args.cluster as string | undefined, channel);
          return { policy: chosen.policy, kafka: await chosen.kafka() };
        };
        return {
          kind: 'report',
          view: await command.report(args, {
            actor,
            now: now(),
            wait: deps.wait,
            commands,
            history: deps.store,
            cluster,
          }),
        };
      }
      const proposal = await (deps.propose ? deps.propose(words, asker) : propose(deps, words, asker));
      return proposal ? { kind: 'plan', ...proposal } : { kind: 'duplicate' };
    },

    /** A draft's card has been shown, so it can now be approved. */
    shown: (id: number, thread?: Thread): Promise<Job> => record(id, () => ({ type: 'proposed', at: now(), thread })),

    discard: (id: number, reason: string): Promise<Job> => record(id, () => ({ type: 'cancelled', at: now(), reason })),
  };
}
