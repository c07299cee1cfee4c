import { sortBy, union } from 'es-toolkit';
import { Refusal } from '../../domain/errors.ts';
import { blockedSubjects, blocker, type Finding, waive } from '../../domain/findings.ts';
import { isOpen } from '../../domain/job.ts';
import { LIMITS } from '../../domain/limits.ts';
import type { Policy } from '../../domain/policy.ts';
import { count } from '../../domain/wording.ts';
import { kindOf } from '../../steps/kinds.ts';
import { destroys, type Plan, type Task } from '../../steps/plan.ts';
import type { Change, Sources } from '../command.ts';
import { parse, type Request } from '../grammar/grammar.ts';
import { GRACE_MS, lessCareful, type Options, pacingOf } from '../grammar/options.ts';
import type { History } from '../ports.ts';
import { COMMANDS } from '../registry.ts';
import type { Draft } from './draft.ts';

type Resolved = { command: Change; args: Request['args'] & Options; only?: ReadonlySet<string> };

/** Follows retries back to the change that they stand for. Options typed later win, and old times no longer apply. */
async function resolve({ command, args }: Request, history: () => Promise<History>): Promise<Resolved> {
  if (command.type === 'change') return { command, args };
  if (command.type !== 'rerun') throw new Error(`${command.name} makes no plan`);
  const { job: id, ...later } = args as Options & { job: number };
  const past = await history();
  const job = await past.job(id);
  const only = new Set(await command.topics(job, past));
  const earlier = await resolve(parse(job.words, COMMANDS), history);
  return { ...earlier, args: { ...earlier.args, at: undefined, until: undefined, ...later }, only };
}

/** An undo goes at the pace of the change that it all began with. */
async function defaultsFor({ command, args }: Resolved, history: () => Promise<History>): Promise<Change['defaults']> {
  const { job: id } = args as { job?: number };
  if (id === undefined) return command.defaults;
  const { commands, operation } = await (await history()).job(id);
  const first = COMMANDS.find(({ name }) => name === (commands?.at(-1) ?? operation));
  return first?.type === 'change' ? first.defaults : undefined;
}

export type Planned = { clusterId: string; plan: Plan; reason?: string };

export async function makePlan(request: Request, policy: Policy, sources: Sources, now: number): Promise<Planned> {
  const resolved = await resolve(request, sources.history);
  const { command, args, only } = resolved;
  const defaults = await defaultsFor(resolved, sources.history);
  const asked = pacingOf(args, policy, now, defaults);
  const { clusterId, draft } = await command.draft(
    args,
    { policy, pacing: asked, now, exclude: args.exclude ?? [], only },
    sources,
  );

  const findings = waive(
    [...draft.findings, ...(await checkNotMigrating(draft.tasks, clusterId, sources))],
    asked.accept,
  );
  const blocked = blockedSubjects(findings);
  const tasks = draft.tasks.filter(({ name }) => !blocked.has(name));
  if (tasks.length > LIMITS.topicsInJob) {
    throw new Refusal(
      `That would change ${count(tasks.length, 'topic')}, and a job can have ${count(LIMITS.topicsInJob, 'topic')}.`,
    );
  }
  const pacing = destroys(tasks) ? { ...asked, graceMs: args.grace ?? GRACE_MS } : asked;
  const plan: Plan = {
    title: only ? `Retry: ${draft.title}` : draft.title,
    notes: draft.notes ?? [],
    // A topic that is left out needs no warning about the change that it will not have.
    findings: findings.filter(({ level, subject = '' }) => level === 'blocker' || !blocked.has(subject)),
    table: draft.table && draft.table.length > 1 ? draft.table : undefined,
    unchanged: draft.unchanged ?? [],
    least: draft.least,
    vacates: draft.vacates,
    brokers: draft.brokers ?? [],
    pacing,
    lessCareful: lessCareful(pacing, policy, defaults),
    tasks: inOrder(tasks, pacing.canary, draft.rank),
  };
  return { clusterId, plan, reason: args.reason };
}

/** A shrink's own group hides from the evidence, so its topics are guarded here. */
async function checkNotMigrating(
  tasks: readonly Task[],
  clusterId: string,
  { history, dryRun }: Sources,
): Promise<Finding[]> {
  const upsetting = tasks.filter((task) => destroys([task]) || task.steps.some((step) => kindOf(step).repartitions));
  if (dryRun || upsetting.length === 0) return [];
  const shrinks = (await (await history()).unfinished()).filter(
    (job) => isOpen(job) && job.migration && job.clusterId === clusterId,
  );
  return upsetting.flatMap(({ name }) => {
    const job = shrinks.find(
      ({ migration, work }) =>
        migration?.source === name || (migration?.target === name && work.runs[0]?.report?.stage !== 'retire'),
    );
    return job ? blocker('migrating', name, `job ${job.id} is migrating it. Let that end, or cancel it.`) : [];
  });
}

/** The canaries are the smallest topics that hold data: an empty one would prove nothing. */
function inOrder(tasks: readonly Task[], canary: number, rank: Draft['rank'] = () => 0): Task[] {
  const measured = tasks.map((task) => ({ task, rank: rank(task), size: task.bytes || Infinity }));
  const ranked = sortBy(measured, ['rank']);
  const canaries = sortBy(ranked, ['rank', 'size']).slice(0, canary);
  return union(canaries, ranked).map(({ task }) => task);
}
