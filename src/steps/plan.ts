import { createHash } from 'node:crypto';
import { sumBy, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { BrokerId } from '../domain/cluster.ts';
import { Finding } from '../domain/findings.ts';
import { Vacates } from '../domain/job.ts';
import { namesOf } from '../domain/names.ts';
import { Pacing } from '../domain/pacing.ts';
import { kindOf, Step } from './kinds.ts';
import { bytesToCopy, coursesOf, type Reassign } from './reassign.ts';

/** Fails or succeeds alone. `name` is its topic, or what else it is about. */
export const Task = z.object({
  name: z.string(),
  /** The task stops if one that has an `id` is deleted or made again. */
  topics: z.array(z.object({ name: z.string(), id: z.string().optional(), partitions: z.int().optional() })),
  /** What its topics hold, in one replica. */
  bytes: z.number(),
  steps: z.array(Step),
});
export type Task = z.infer<typeof Task>;

const Share = z.object({ bytes: z.number(), replicas: z.int(), leaders: z.int() });

/** Everything about a plan but its tasks, which are stored singly. */
export const Outline = z.object({
  title: z.string(),
  /** What the approver should know beyond the findings. */
  notes: z.array(z.string()),
  findings: z.array(Finding),
  /** The evidence or the figures behind it, under a heading row. */
  table: z.array(z.array(z.string())).optional(),
  /** Selected topics that are already as asked. */
  unchanged: z.array(z.string()),
  /** No plan that reaches the goal can copy less. */
  least: z.object({ unit: z.enum(['bytes', 'replicas']), amount: z.number() }).optional(),
  vacates: Vacates.optional(),
  brokers: z.array(z.object({ id: z.int(), rack: z.string().optional(), before: Share, after: Share })),
  pacing: Pacing,
  /** The options that are less careful than the cluster's defaults. */
  lessCareful: z.array(z.string()),
});
export type Outline = z.infer<typeof Outline>;

/** Never changes once made. Approval names its hash. */
export type Plan = Outline & { tasks: readonly Task[] };

export const hashOf = (plan: Plan): string =>
  createHash('sha256').update(JSON.stringify(plan)).digest('hex').slice(0, 6);

export const reassignsOf = (task: Task): Reassign[] => task.steps.filter((step) => step.kind === 'reassign');

export const copyBytesOf = (task: Task): number =>
  sumBy(reassignsOf(task), (step) => sumBy(coursesOf(step), (course) => bytesToCopy(step, course)));

export const copiesOf = (task: Task): number =>
  sumBy(reassignsOf(task), (step) => sumBy(coursesOf(step), (course) => course.added.length));

export const whyIrreversible = (steps: readonly Step[]): string[] =>
  uniq(steps.flatMap((step) => kindOf(step).irreversible?.(step) ?? []));

const stepsOf = (tasks: readonly Task[]) => tasks.flatMap(({ steps }) => steps);

export const destroys = (tasks: readonly Task[]): boolean =>
  stepsOf(tasks).some((step) => kindOf(step).destroys?.(step));

export const risksOffsets = (tasks: readonly Task[]): boolean =>
  destroys(tasks) || stepsOf(tasks).some((step) => kindOf(step).movesGroups);

export const isFinal = (tasks: readonly Task[]): boolean =>
  stepsOf(tasks)
    // It only tends the partitions that the step before it added.
    .filter(({ kind }) => kind !== 'awaitReaders')
    .every((step) => kindOf(step).irreversible?.(step) !== undefined && !kindOf(step).inverse);

/** Where replicas and leaders sit is the cluster's business, so such a task gives no topic. Anything else is the owners'. */
export function ownedTopics(tasks: readonly Task[]): (string | undefined)[] {
  const onlyPlaces = (step: Step) => kindOf(step).onlyPlaces?.(step);
  return tasks.flatMap(({ steps, topics }) => (steps.every(onlyPlaces) ? [undefined] : namesOf(topics)));
}

export const migrationOf = (tasks: readonly Task[]) => tasks[0]?.steps.find((step) => step.kind === 'migrate');

export const verbOf = ([first]: readonly Task[]): string | undefined =>
  first?.steps.length === 1 ? first.steps[0] && kindOf(first.steps[0]).verb : undefined;

/** What a plan is for, in a form that is hard to type by habit. */
export function confirmationOf(tasks: readonly Task[], cluster: string): string {
  const partitions = sumBy(tasks, ({ topics }) => topics[0]?.partitions ?? 0);
  return tasks.length === 1 ? `${tasks[0]?.name ?? ''}:${partitions}` : `${cluster}:${tasks.length}:${partitions}`;
}

export const describeTask = (task: Task): string => task.steps.map((step) => kindOf(step).describe(step)).join(', ');

export function receiversOf(tasks: readonly Task[]): BrokerId[] {
  const receivers = (step: Step) => kindOf(step).receivers?.(step) ?? [];
  return uniq(tasks.flatMap(({ steps }) => uniq(steps.flatMap(receivers))));
}

/** Whether they cannot be judged without Kafka's list of moves. */
export const needsMoves = (tasks: readonly Task[]): boolean =>
  stepsOf(tasks).some((step) => kindOf(step).needs?.(step).moves);
