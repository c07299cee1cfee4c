import { clamp, difference, range } from 'es-toolkit';
import { present } from '../domain/errors.ts';
import { copiedBytes, countAside, isInGrace, type Job, type Run, withWork } from '../domain/job.ts';
import { nextStart } from '../domain/pacing.ts';
import type { Copying } from '../domain/verification.ts';
import type { Step } from '../steps/kinds.ts';
import type { Task } from '../steps/plan.ts';
import type { Store } from './ports.ts';
import { unshelve } from './shelf.ts';

/** Tasks in hand at once. A usual batch fits whole, and a huge one costs a pass no more than this. */
const HAND = { least: 10, most: 500 };

/** An open job with just the tasks that this pass needs. Without anyone `attending`, it starts nothing new. */
export type InHand = {
  job: Job;
  tasks: ReadonlyMap<number, Task>;
  attended: boolean;
  /** The tasks that wait out the grace period, all of which are looked at. */
  inGrace: readonly number[];
  copying?: Copying;
};

export const stepOf = ({ tasks }: InHand, run: Pick<Run, 'task' | 'step'>): Step =>
  present(tasks.get(run.task)?.steps[run.step], 'a step');

export const topicsOf = ({ tasks }: InHand, task: number): string[] =>
  present(tasks.get(task), 'a task').topics.map(({ name }) => name);

export const batchTasks = ({ work: { batch } }: Job): number[] => (batch ? range(batch.start, batch.end) : []);

export const batchTopics = (hand: InHand): string[] => batchTasks(hand.job).flatMap((task) => topicsOf(hand, task));

export const isBatchOver = ({ work }: Job): boolean => work.runs.length === 0 && work.next === work.batch?.end;

export const isAtBatchEdge = (job: Job): boolean =>
  job.state !== 'cancelling' &&
  job.work.batch !== undefined &&
  (job.work.batch.lagBefore === undefined || isBatchOver(job));

/** A job that deletes data starts only with its groups' offsets in its snapshot. */
export const isAwaitingGroups = ({ state, pacing }: Job): boolean =>
  state === 'approved' && pacing.graceMs !== undefined;

export const isPastUntil = ({ pacing }: Job, now: number): boolean => now >= (pacing.until ?? Infinity);

/** Whether the job's own state and the clock let it begin anything. */
export const mayBegin = (job: Job, now: number): boolean =>
  job.state === 'running' && nextStart(job.pacing, now) <= now && !isPastUntil(job, now);

/** Whether it has nothing left to start or to see through. */
export function isSpent(job: Job, now: number): boolean {
  const { runs, next, batch } = job.work;
  const reached = (next === job.totals.tasks && !batch) || job.work.spared?.length === job.totals.tasks;
  const over = job.state === 'cancelling' || isPastUntil(job, now) || reached;
  return over && runs.length === 0 && countAside(job) === 0;
}

/** Opens the next batch if it is due, takes its next tasks in hand, and loads what the pass will need. */
export async function takeInHand(store: Store, saved: Job, attended: boolean, now: number): Promise<InHand> {
  const taking = attended && mayBegin(saved, now);
  const room = clamp(saved.pacing.parallel, HAND.least, HAND.most) - saved.work.runs.length;
  const job = await unshelve(store, taking ? withBatch(saved, now) : saved, room);
  const { work } = job;
  const next = taking && work.batch ? clamp(work.next + room, work.next, work.batch.end) : work.next;
  const taken = difference(range(work.next, next), work.spared ?? []);
  const inGrace = isInGrace(job) ? difference(range(job.totals.tasks), work.spared ?? []) : [];

  const edge = isAtBatchEdge(job) ? batchTasks(job) : [];
  const tasks = await store.tasks(job.id, [
    ...new Set([...work.runs.map(({ task }) => task), ...taken, ...edge, ...inGrace]),
  ]);
  const runs = taken.map((task) => {
    const { name } = present(tasks.get(task), 'a task');
    return { task, name, step: 0, stepsStarted: 0, flights: [], copiedBytes: 0 };
  });
  const filled = { ...work, next, runs: [...work.runs, ...runs] };
  const copying = job.migration && { verification: await store.verification(job.id), lanes: await store.lanes(job.id) };
  return { job: { ...job, work: filled }, tasks, attended, inGrace, copying };
}

/** Batches stay the size of the canary until one topic has succeeded. */
function withBatch(job: Job, now: number): Job {
  const { work, pacing, totals, tally } = job;
  if (work.batch || work.next === totals.tasks || now < (work.restUntil ?? 0)) return job;
  const canary = pacing.canary > 0 && tally.done === 0;
  const end = Math.min(totals.tasks, work.next + (canary ? pacing.canary : pacing.batch));
  const batch = { start: work.next, end, canary, leftOut: [], copiedBytesBefore: copiedBytes(job) };
  return withWork(job, { batch, batches: work.batches + 1, restUntil: undefined });
}
