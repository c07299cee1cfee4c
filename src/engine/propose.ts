import { uniq } from 'es-toolkit';
import { Refusal } from '../domain/errors.ts';
import { blocker, warning } from '../domain/findings.ts';
import type { Job } from '../domain/job.ts';
import { LIMITS } from '../domain/limits.ts';
import { type Actor, atTerminal, type Policy } from '../domain/policy.ts';
import { mayBreakGlass, type Person, seatsClosedTo, seatsFor, stillNeeded } from '../domain/roles.ts';
import type { View } from '../domain/view.ts';
import { list } from '../domain/wording.ts';
import type { Sources } from '../operations/command.ts';
import { parse, type Request } from '../operations/grammar/grammar.ts';
import { tidy } from '../operations/grammar/words.ts';
import { makePlan } from '../operations/planning/planning.ts';
import { COMMANDS } from '../operations/registry.ts';
import { ownedTopics, type Plan } from '../steps/plan.ts';
import { planCard, withoutFile } from '../views/plan.ts';
import { checkChannel, checkPermitted, refuse } from './authority.ts';
import { chooseCluster, clusterOf } from './clusters.ts';
import { draftOf } from './draft.ts';
import { expirePlans } from './jobs.ts';
import type { Cluster, Log, Store } from './ports.ts';

export type Asker = {
  actor: Actor;
  /** The actor's user groups, where the service has looked them up. */
  person?: Person;
  /** From another workspace, in a shared channel. */
  outsider?: boolean;
  channel?: string;
  /** Names the request, so that one delivered twice is taken once. */
  request?: string;
  dryRun?: boolean;
};

export type Planning = {
  clusters: readonly Cluster[];
  store: () => Promise<Store>;
  now: () => number;
  wait: Sources['wait'];
  log: Log;
  /** Only a terminal has files. */
  readFile?: Sources['readFile'];
};

/** `job` is a draft until its card has been shown. There is none for a dry run, or when nothing would change. */
export type Proposal = { view: View; plan?: Plan; job?: Job };

/** Nothing, for a request that has already been taken. */
export async function propose(deps: Planning, words: string, asker: Asker): Promise<Proposal | undefined> {
  const request = parse(words, COMMANDS);
  const { cluster, earlier } = await aimOf(deps, request, asker.channel);

  const now = deps.now();
  const { policy } = cluster;
  const commands = uniq([request.command.name, ...(earlier ? (earlier.commands ?? [earlier.operation]) : [])]);
  const preview = asker.dryRun === true || policy.readOnly;
  checkPermitted(policy, commands);
  if (!preview) checkChannel(policy, asker.channel);
  const planning = sourcesOf(deps, cluster, preview).then((sources) => makePlan(request, policy, sources, now));
  const [planned] = await Promise.all([planning, preview ? undefined : checkQuota(deps, asker.actor)]);
  const plan = withCaveats(planned.plan, cluster, asker);
  // Only a job in Slack has a file for the rest.
  const most = atTerminal(asker.actor) || preview || plan.tasks.length === 0 ? withoutFile(asker.actor) : undefined;
  if (preview || plan.tasks.length === 0) return { plan, view: planCard(plan, policy.name, undefined, now, most) };

  const draft = {
    ...draftOf(planned, policy, asker.actor, now),
    operation: request.command.name,
    commands,
    words: tidy(words),
  };
  const needs = admit(draft, plan, policy, asker.person ?? { id: asker.actor, groups: [] });
  const job = await (await deps.store()).create({ ...draft, needs }, plan, asker.request);
  if (!job) return undefined;
  deps.log.info(
    { job: job.id, cluster: job.cluster, operation: job.operation, actor: asker.actor, plan: job.planHash },
    'planned',
  );
  return { plan, job, view: planCard(plan, policy.name, job, now, most) };
}

/** A command that names an `earlier` job is for that job's cluster. */
async function aimOf(deps: Planning, { args }: Request, channel: string | undefined) {
  const { job, cluster: name } = args as { job?: number; cluster?: string };
  const earlier = job === undefined ? undefined : await (await deps.store()).job(job);
  const cluster = earlier ? await clusterOf(deps.clusters, earlier) : chooseCluster(deps.clusters, name, channel);
  if (name !== undefined && chooseCluster(deps.clusters, name) !== cluster) {
    throw new Refusal(`That job ran on ${cluster.policy.name}, not ${name}.`);
  }
  return { cluster, earlier };
}

const noFiles = () => Promise.reject(new Refusal('That job came from a file, so only a terminal can plan it again.'));

async function sourcesOf(deps: Planning, cluster: Cluster, dryRun: boolean): Promise<Sources> {
  const { store: history, readFile = noFiles, wait } = deps;
  return { kafka: await cluster.kafka(), records: () => cluster.records(), history, readFile, wait, dryRun };
}

function withCaveats(plan: Plan, { policy, caveat }: Cluster, { dryRun }: Asker): Plan {
  const readOnly = blocker('read-only', undefined, `Cluster ${policy.name} is read-only, so this is only a preview.`);
  const caveats = caveat === undefined ? [] : [warning('not-checked', undefined, caveat)];
  return { ...plan, findings: [...(policy.readOnly && !dryRun ? [readOnly] : []), ...plan.findings, ...caveats] };
}

/** Refuses a plan that this person may not ask for. Returns the approvals that it needs, if those are not the usual one. */
function admit(draft: Omit<Job, 'id'>, plan: Plan, policy: Policy, person: Person): string | undefined {
  const seats = seatsFor(policy, ownedTopics(plan.tasks));
  const closed = mayBreakGlass(policy, person, draft) ? [] : seatsClosedTo(person, seats);
  if (closed.length > 0)
    throw refuse(person, `You are not among those who may ask for changes to ${list(closed.map(({ of }) => of))}.`);
  if (policy.requireReason && !draft.reason)
    throw new Refusal(`Cluster ${policy.name} needs a reason for every change: ${draft.words} reason=<text>`);
  if (atTerminal(person.id) && policy.terminalApproves) return undefined;
  const needs = stillNeeded(policy, seats, draft, []);
  return needs === `1 approval for ${policy.name}` ? undefined : needs;
}

async function checkQuota(deps: Planning, actor: Actor): Promise<void> {
  const store = await deps.store();
  await expirePlans({ store, log: deps.log }, deps.now());
  const waiting = (await store.awaitingApproval()).filter(({ requester }) => requester === actor);
  if (waiting.length < LIMITS.plansAwaitingApproval) return;
  throw new Refusal(
    `You have ${waiting.length} plans awaiting approval, which is the limit. Cancel some first: status lists them.`,
  );
}
