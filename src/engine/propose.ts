import { sumBy, uniq } from 'es-toolkit';
import { Refusal } from '../domain/errors.ts';
import { blockedSubjects, blocker, warning } from '../domain/findings.ts';
import { FORMAT, type Job, NO_WORK } from '../domain/job.ts';
import { LIMITS } from '../domain/limits.ts';
import { type Actor, atTerminal, type Policy } from '../domain/policy.ts';
import { mayBreakGlass, type Person, seatsClosedTo, seatsFor, stillNeeded } from '../domain/roles.ts';
import type { View } from '../domain/view.ts';
import { list } from '../domain/wording.ts';
import type { Sources } from '../operations/command.ts';
import { parse } from '../operations/grammar.ts';
import { makePlan, type Planned } from '../operations/planning.ts';
import { COMMANDS } from '../operations/registry.ts';
import { tidy } from '../operations/words.ts';
import { estimate } from '../steps/estimate.ts';
import {
  confirmationOf,
  copiesOf,
  copyBytesOf,
  destroys,
  hashOf,
  isFinal,
  migrationOf,
  ownedTopics,
  type Plan,
  receiversOf,
  verbOf,
  whyIrreversible,
} from '../steps/plan.ts';
import { planCard } from '../views/plan.ts';
import { checkChannel, checkPermitted, refuse } from './authority.ts';
import { chooseCluster, clusterOf } from './clusters.ts';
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
  const { job: earlierId, cluster: name } = request.args as { job?: number; cluster?: string };
  const earlier = earlierId === undefined ? undefined : await (await deps.store()).job(earlierId);
  const cluster = earlier ? await clusterOf(deps.clusters, earlier) : chooseCluster(deps.clusters, name, asker.channel);
  if (name !== undefined && chooseCluster(deps.clusters, name) !== cluster) {
    throw new Refusal(`That job ran on ${cluster.policy.name}, not ${name}.`);
  }

  const now = deps.now();
  const { policy } = cluster;
  const commands = uniq([request.command.name, ...(earlier ? (earlier.commands ?? [earlier.operation]) : [])]);
  const preview = asker.dryRun === true || policy.readOnly;
  checkPermitted(policy, commands);
  if (!preview) checkChannel(policy, asker.channel);
  const {
    readFile = () => Promise.reject(new Refusal('That job came from a file, so only a terminal can plan it again.')),
  } = deps;
  const planning = cluster
    .kafka()
    .then((kafka) =>
      makePlan(
        request,
        policy,
        { kafka, records: () => cluster.records(), history: deps.store, readFile, wait: deps.wait, dryRun: preview },
        now,
      ),
    );
  const [planned] = await Promise.all([planning, preview ? undefined : checkQuota(deps, asker.actor)]);
  const caveats = cluster.caveat === undefined ? [] : [warning('not-checked', undefined, cluster.caveat)];
  const readOnly =
    policy.readOnly && !asker.dryRun
      ? [blocker('read-only', undefined, `Cluster ${policy.name} is read-only, so this is only a preview.`)]
      : [];
  const plan = { ...planned.plan, findings: [...readOnly, ...planned.plan.findings, ...caveats] };
  // Only a job in Slack has a file for the rest.
  const mostRows = atTerminal(asker.actor) || preview || plan.tasks.length === 0 ? Infinity : undefined;
  if (preview || plan.tasks.length === 0) return { plan, view: planCard(plan, policy.name, undefined, now, mostRows) };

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
  return { plan, job, view: planCard(plan, policy.name, job, now, mostRows) };
}

/** Refuses a plan that this person may not ask for. Returns the approvals that it needs, if those are not the usual one. */
function admit(draft: Omit<Job, 'id'>, plan: Plan, policy: Policy, person: Person): string | undefined {
  const seats = seatsFor(policy, ownedTopics(plan.tasks));
  const closed = mayBreakGlass(policy, person, draft) ? [] : seatsClosedTo(person, seats);
  if (closed.length > 0)
    throw refuse(person, `You are not among those who may ask for changes to ${list(closed.map(({ of }) => of))}.`);
  if (policy.requireReason && !draft.reason)
    throw new Refusal(`Cluster ${policy.name} needs a reason for every change. Add reason=<text>.`);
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

function draftOf({ clusterId, plan, reason }: Planned, policy: Policy, requester: Actor, now: number) {
  const { title, pacing, tasks, vacates } = plan;
  const migration = migrationOf(tasks);
  return {
    format: FORMAT,
    version: 0,
    state: 'draft',
    cluster: policy.name,
    clusterId,
    title,
    reason,
    planHash: hashOf(plan),
    confirm: destroys(tasks) ? confirmationOf(tasks, policy.name) : undefined,
    lasting: whyIrreversible(tasks.flatMap(({ steps }) => steps)).length > 0 || undefined,
    final: isFinal(tasks) || undefined,
    verb: verbOf(tasks),
    pacing,
    totals: {
      tasks: tasks.length,
      unchanged: plan.unchanged.length,
      blocked: blockedSubjects(plan.findings).size,
      copies: sumBy(tasks, copiesOf),
      receivers: receiversOf(tasks),
      copyBytes: migration?.forward ? migration.bytes : sumBy(tasks, copyBytesOf),
      copyMs: migration
        ? (migration.bytes * 1000) / (pacing.throttle ?? Infinity)
        : estimate({ ...plan, pacing: { ...pacing, pauseMs: 0 } }, now).workMs,
    },
    vacates,
    migration: migration && { source: migration.source.topic, target: migration.target.topic },
    requester,
    askedAt: now,
    expiresAt: now + policy.planExpiryMs,
    throttle: pacing.throttle,
    skips: [],
    tally: { done: 0, failed: 0, blocked: 0, skipped: 0, cancelled: 0 },
    failuresInRow: 0,
    changed: false,
    alerts: [],
    work: NO_WORK,
  } satisfies Omit<Job, 'id' | 'operation' | 'words'>;
}
