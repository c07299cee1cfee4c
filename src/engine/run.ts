import { createHash } from 'node:crypto';
import { sumBy } from 'es-toolkit';
import { present } from '../domain/errors.ts';
import type { Run } from '../domain/job.ts';
import { resourceKey, type Seen, topicResource } from '../domain/seen.ts';
import { kindOf } from '../steps/kinds.ts';
import { copyBytesOf, type Task } from '../steps/plan.ts';
import { type Done, SETTLE_MS, type Turn, type Waiting, type Write } from '../steps/step.ts';

const RESEND_MS = 1000;
const MOST_TRIES = 30;

export type Ending = { as: NonNullable<Run['stopping']>['as']; detail?: string };

/** A run that has an `ending` is out of hand. */
export type Advanced = { run: Run; writes: Write[]; ending?: Ending };

/** The first reason to stop stands. */
export const stop = (run: Run, as: Ending['as'], reason: string, at: number): Run => ({
  ...run,
  stopping: run.stopping ?? { as, reason, at },
});

export const fail = (run: Run, reason: string, at: number): Run =>
  stop(run, run.stepsStarted > 0 ? 'failed' : 'blocked', reason, at);

/** Takes one task as far as this look at Kafka allows. */
export function advanceRun(run: Run, task: Task, turn: Turn): Advanced {
  const { seen, now } = turn;
  const lost = lostTopic(task, seen);
  if (run.stopping && lost === undefined) return windDown(run, run.stopping, task, turn);
  // With its topic out of sight nothing can be reverted. Any move that Kafka still lists keeps its throttle.
  if (run.stopping) return { run, writes: [], ending: { as: 'skipped', detail: lost } };

  // A task that may not begin has nothing to judge yet. What it would see could be a rival job's own move.
  if (!turn.may.write && run.stepsStarted === 0 && run.flights.length === 0)
    return wait(run, { state: 'waiting' }, now);

  const step = present(task.steps[run.step], 'a step');
  const verdict =
    lost === undefined ? kindOf(step).check(step, run, turn) : ({ state: 'conflict', reason: lost } as const);
  switch (verdict.state) {
    case 'waiting':
      return wait(run, verdict, now);
    case 'blocked':
      return advanceRun(fail(run, verdict.reason, now), task, turn);
    case 'conflict': {
      const odd = run.odd?.reason === verdict.reason ? run.odd : { reason: verdict.reason, since: now };
      if (now - odd.since < SETTLE_MS) return { run: { ...run, odd }, writes: [] };
      return advanceRun(fail(run, odd.reason, now), task, turn);
    }
    case 'done':
      return finishStep(run, task, turn, verdict.note);
  }
}

function finishStep(
  { task: index, name, stepsStarted, step, stopping, notes: earlier }: Run,
  task: Task,
  turn: Turn,
  note?: string,
): Advanced {
  const copiedBytes = sumBy(task.steps.slice(0, step + 1), (done) => copyBytesOf({ ...task, steps: [done] }));
  const notes = note === undefined ? earlier : [...(earlier ?? []), note];
  const run = { task: index, name, stepsStarted, stopping, notes, step: step + 1, flights: [], copiedBytes };
  return run.step < task.steps.length
    ? advanceRun(run, task, turn)
    : { run, writes: [], ending: { as: 'done', detail: notes?.join('; ') } };
}

/** Kafka's calls take only a name, so the id is what keeps them off a topic that has been made again. */
function lostTopic(task: Task, seen: Seen): string | undefined {
  const lost = task.topics.find(({ name, id }) => id !== undefined && seen.topics.get(name)?.id !== id);
  if (!lost) return undefined;
  const answer = seen.settings.get(resourceKey(topicResource(lost.name)));
  if (answer?.ok === false && answer.failure.code === 'TOPIC_AUTHORIZATION_FAILED')
    return "Steward's account may no longer see it";
  return seen.topics.has(lost.name) ? 'it was deleted and created again after the plan was made' : 'it was deleted';
}

function windDown(run: Run, stopping: NonNullable<Run['stopping']>, task: Task, turn: Turn): Advanced {
  const step = present(task.steps[run.step], 'a step');
  const kind = kindOf(step);
  if (!kind.stop && run.stepsStarted > run.step) {
    // An instant write cannot be called back, so all that is left is to learn whether it was applied.
    if (kind.check(step, run, turn).state === 'done') return finishStep(run, task, turn);
    if (turn.now - (run.sent?.at ?? 0) < SETTLE_MS) return { run, writes: [] };
  }
  const verdict = run.stepsStarted > 0 ? kind.stop?.(step, run, turn) : undefined;
  if (verdict?.state === 'waiting' && (run.sent?.tries ?? 0) < MOST_TRIES) {
    return wait(run, { ...verdict, held: run.held }, turn.now);
  }

  const gaveUp = {
    state: 'done',
    note: `Kafka did not take the last write (${run.sent?.error ?? 'no answer'})`,
    stillMoving: run.flights,
  } as const;
  const { note, stillMoving = [], asBefore }: Partial<Done> = verdict?.state === 'waiting' ? gaveUp : (verdict ?? {});
  const earlier = task.steps
    .slice(0, Math.min(run.step, run.stepsStarted))
    .map((done) => `did ${kindOf(done).describe(done)}`);
  const detail = [stopping.reason.replace(/\.$/, ''), ...earlier, note].filter(Boolean).join('; ');
  const stepsStarted = asBefore && stopping.as !== 'aside' ? Math.min(run.step, run.stepsStarted) : run.stepsStarted;
  return { run: { ...run, stepsStarted, flights: stillMoving }, writes: [], ending: { as: stopping.as, detail } };
}

function wait(run: Run, verdict: Waiting, now: number): Advanced {
  const { memo = run.memo, flights = run.flights, copiedBytes = run.copiedBytes, writes = [], awaits } = verdict;
  const held = verdict.held && { ...verdict.held, since: run.held?.since ?? now };
  const { forwarding, report = run.report } = verdict;
  const waiting = { ...run, memo, flights, copiedBytes, held, awaits, forwarding, report, odd: undefined };
  if (writes.length === 0) return { run: waiting, writes };

  const digest = createHash('sha256').update(JSON.stringify(writes)).digest('base64').slice(0, 12);
  const last = run.sent?.digest === digest ? run.sent : undefined;
  if (last && now - last.at < RESEND_MS) return { run: waiting, writes: [] };
  if (last && last.tries >= MOST_TRIES) {
    const reason = `Kafka did not apply the change (${last.error ?? 'it gave no reason'})`;
    return { run: { ...fail(waiting, reason, now), sent: { ...last, tries: 0 } }, writes: [] };
  }
  const sent = { digest, at: now, tries: (last?.tries ?? 0) + 1, error: last?.error };
  return { run: { ...waiting, sent, stepsStarted: run.step + 1 }, writes };
}
