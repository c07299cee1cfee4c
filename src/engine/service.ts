import { attempt } from 'es-toolkit';
import type { AuditLine } from '../domain/audit.ts';
import { Refusal } from '../domain/errors.ts';
import type { Job, Thread } from '../domain/job.ts';
import type { View } from '../domain/view.ts';
import type { Looking, Steer, Tend } from '../operations/command.ts';
import { parse, type Request, takesOptions } from '../operations/grammar/grammar.ts';
import { COMMANDS } from '../operations/registry.ts';
import { receipt } from '../views/receipt.ts';
import { auditOfDraft, auditOfError, auditOfReply } from './audit.ts';
import { type Directory, identify } from './authority.ts';
import { chooseCluster, clusterOf } from './clusters.ts';
import { home } from './home.ts';
import { recordEvent } from './jobs.ts';
import { commandsFor, report } from './look.ts';
import { type Asker, type Planning, type Proposal, propose } from './propose.ts';
import type { Reply } from './reply.ts';
import { steerJob } from './steer.ts';

export type Serving = Planning & {
  /** Plans somewhere other than on this thread. */
  propose?: (words: string, asker: Asker) => Promise<Proposal | undefined>;
  /** The same for a look at a cluster, which can be as large. */
  report?: (words: string, asker: Asker) => Promise<View>;
  onChange?: (job: Job) => void;
  directory?: Directory;
  probes?: Looking['probes'];
  audit?: (lines: readonly AuditLine[]) => unknown;
};

export type Service = ReturnType<typeof createService>;

function admit({ outsider }: Asker): void {
  if (outsider) throw new Refusal("Only members of Steward's own workspace can use it.");
}

/** What people ask, from either front end. It records wishes; only a pass writes to Kafka. */
export function createService(deps: Serving) {
  const { clusters, now, log } = deps;

  async function record(id: number, eventFor: Parameters<typeof recordEvent>[2]): Promise<Job> {
    const job = await recordEvent({ store: await deps.store(), log }, id, eventFor);
    deps.onChange?.(job);
    return job;
  }

  async function audited(draft: Job): Promise<Job> {
    await deps.audit?.(auditOfDraft(draft, now()));
    return draft;
  }

  return {
    async ask(words: string, asker: Asker): Promise<Reply> {
      const [, request] = attempt(() => parse(words, COMMANDS));
      const cluster = request ? clusterMeantBy(deps, request, asker) : undefined;
      const asked = () => ({ ...asker, words, at: now(), cluster });
      const reply = await answer(deps, words, asker).catch(async (error: unknown) => {
        const job = request ? await jobNamedIn(deps, request).catch(() => undefined) : undefined;
        await deps.audit?.(auditOfError({ ...asked(), job }, error));
        throw error;
      });
      await deps.audit?.(auditOfReply(asked(), reply));
      return reply;
    },

    /** Hands a terminal's draft to `serve`, to be approved in Slack. Nothing, where the terminal may approve it. */
    async submit(job: Job): Promise<Job | undefined> {
      const { policy } = await clusterOf(clusters, job);
      const { terminalApproves, changeChannels = [], channels, alertChannel, name } = policy;
      if (terminalApproves) return undefined;
      const channel = changeChannels[0] ?? channels[0] ?? alertChannel;
      if (channel === undefined)
        throw new Refusal(`Plans for ${name} are approved in Slack, and it has no channel. Set its channels.`);
      return record(job.id, () => ({ type: 'submitted', at: now(), channel })).then(audited);
    },

    /** One person's Home tab. */
    async home(asker: Asker): Promise<View[]> {
      admit(asker);
      return home(deps, asker.actor);
    },

    /** A draft's card has been shown, so it can now be approved. */
    shown: (id: number, thread?: Thread): Promise<Job> => record(id, () => ({ type: 'proposed', at: now(), thread })),

    discard: (id: number, reason: string): Promise<Job> =>
      record(id, () => ({ type: 'cancelled', at: now(), reason })).then(audited),
  };
}

async function answer(deps: Serving, words: string, asker: Asker): Promise<Reply> {
  admit(asker);
  const { command, args } = parse(words, COMMANDS);
  if (!commandsFor(asker.actor).includes(command))
    throw new Refusal(`${command.name} works only in a terminal: steward ${command.name}.`);
  if (command.type === 'steer' || command.type === 'tend') {
    if (asker.dryRun) throw new Refusal(`${command.name} has no dry run.`);
    return command.type === 'steer' ? steer(deps, command, args, asker) : tend(deps, command, args, asker);
  }
  if (command.type !== 'look') return plan(deps, words, asker);
  const elsewhere = 'cluster' in command.fields && deps.report;
  return { kind: 'report', view: await (elsewhere ? elsewhere(words, asker) : report(deps, words, asker)) };
}

async function plan(deps: Serving, words: string, asker: Asker): Promise<Reply> {
  const policies = deps.clusters.map(({ policy }) => policy);
  const known = { ...asker, person: await identify(deps.directory, policies, asker.actor) };
  const proposal = await (deps.propose ? deps.propose(words, known) : propose(deps, words, known));
  return proposal ? { kind: 'plan', ...proposal } : { kind: 'duplicate' };
}

async function steer(deps: Serving, command: Steer, args: Request['args'], { actor }: Asker): Promise<Reply> {
  const { job, event } = await steerJob(deps, command, args, actor);
  deps.onChange?.(job);
  return { kind: 'steered', view: receipt(job, event), job, event, command };
}

async function tend(deps: Serving, command: Tend, args: Request['args'], { actor, channel }: Asker): Promise<Reply> {
  const cluster = chooseCluster(deps.clusters, args.cluster as string | undefined, channel);
  const { policy } = cluster;
  const [clusterId, alerts] = await Promise.all([cluster.id(), deps.store()]);
  const person = await identify(deps.directory, [policy], actor);
  const view = await command.act(args, { actor, person, now: deps.now(), policy, clusterId, alerts });
  deps.log.info({ actor, cluster: policy.name, ...args }, command.name);
  return { kind: 'report', view };
}

/** For an audit line. A command that names a job is for that job's cluster, whatever the channel's. */
function clusterMeantBy({ clusters }: Serving, { command, args }: Request, { channel }: Asker): string | undefined {
  if (!(takesOptions(command) || 'cluster' in command.fields) || args.job !== undefined) return undefined;
  const [, cluster] = attempt(() => chooseCluster(clusters, args.cluster as string | undefined, channel));
  return cluster?.policy.name;
}

/** For the audit line of a refusal. A terminal's look must not need Redis for it. */
async function jobNamedIn(deps: Serving, { command, args }: Request): Promise<Job | undefined> {
  return command.type === 'steer' ? (await deps.store()).job(args.job as number) : undefined;
}
