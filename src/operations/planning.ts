import { sortBy } from 'es-toolkit';
import { Refusal } from '../domain/errors.ts';
import { blockedSubjects, waive } from '../domain/findings.ts';
import { LIMITS } from '../domain/limits.ts';
import type { Policy } from '../domain/policy.ts';
import { count } from '../domain/wording.ts';
import { copyBytesOf, type Plan, reassignsOf, type Task } from '../steps/plan.ts';
import type { Change, History, Sources } from './command.ts';
import { parse, type Request } from './grammar.ts';
import { lessCareful, type Options, pacingOf } from './options.ts';
import { COMMANDS } from './registry.ts';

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

export type Planned = { clusterId: string; plan: Plan; reason?: string };

export async function makePlan(request: Request, policy: Policy, sources: Sources, now: number): Promise<Planned> {
  const { command, args, only } = await resolve(request, sources.history);
  const pacing = pacingOf(args, policy, now, command.defaults);
  const { clusterId, draft } = await command.draft(
    args,
    { policy, pacing, exclude: args.exclude ?? [], only },
    sources,
  );

  const findings = waive(draft.findings, pacing.accept);
  const blocked = blockedSubjects(findings);
  const tasks = draft.tasks.filter(({ name }) => !blocked.has(name));
  if (tasks.length > LIMITS.topicsInJob) {
    throw new Refusal(
      `That would change ${count(tasks.length, 'topic')}, and a job can have ${count(LIMITS.topicsInJob, 'topic')}.`,
    );
  }
  const plan: Plan = {
    title: only ? `Retry: ${draft.title}` : draft.title,
    notes: draft.notes ?? [],
    // A topic that is left out needs no warning about the change that it will not have.
    findings: findings.filter(({ level, subject = '' }) => level === 'blocker' || !blocked.has(subject)),
    unchanged: draft.unchanged ?? [],
    least: draft.least,
    vacates: draft.vacates,
    brokers: draft.brokers ?? [],
    pacing,
    lessCareful: lessCareful(pacing, policy, command.defaults),
    tasks: canariesFirst(tasks, pacing.canary),
  };
  return { clusterId, plan, reason: args.reason };
}

/** The smallest topics that hold data: an empty one would prove nothing. */
function canariesFirst(tasks: readonly Task[], canary: number): Task[] {
  const size = (task: Task) => copyBytesOf(task) || reassignsOf(task)[0]?.bytes.reduce((a, b) => a + b, 0) || Infinity;
  const sized = tasks.map((task) => ({ task, size: size(task) }));
  const canaries = new Set(
    sortBy(sized, ['size'])
      .slice(0, canary)
      .map(({ task }) => task),
  );
  return [...canaries, ...tasks.filter((task) => !canaries.has(task))];
}
