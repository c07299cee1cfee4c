import { createHash } from 'node:crypto';
import { sumBy } from 'es-toolkit';
import { present } from '../domain/errors.ts';
import type { Run } from '../domain/job.ts';
import type { Seen } from '../domain/seen.ts';
import { kindOf } from '../steps/kinds.ts';
import { copyBytesOf, type Task } from '../steps/plan.ts';
import { SETTLE_MS, type Turn, type Waiting, type Write } from '../steps/step.ts';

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
  if (run.stopping) return windDown(run, run.stopping, lost === undefined ? task : undefined, turn);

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
      const stopped = lost === undefined ? fail(run, odd.reason, now) : stop(run, 'skipped', lost, now);
      return advanceRun(stopped, task, turn);
    }
    case 'done': {
      const { task: index, name, stepsStarted } = run;
      const copiedBytes = sumBy(task.steps.slice(0, run.step + 1), (done) => copyBytesOf({ ...task, steps: [done] }));
      const next = { task: index, name, stepsStarted, step: run.step + 1, flights: [], copiedBytes };
      if (next.step < task.steps.length) return advanceRun(next, task, turn);
      return { run: next, writes: [], ending: { as: 'done', detail: verdict.note } };
    }
  }
}

/** Kafka's calls take only a name, so the id is what keeps them off a topic that has been made again. */
function lostTopic(task: Task, seen: Seen): string | undefined {
  const lost = task.topics.find(({ name, id }) => seen.topics.get(name)?.id !== id);
  if (!lost) return undefined;
  return seen.topics.has(lost.name) ? 'it was deleted and created again after the plan was made' : 'it was deleted';
}

/** `task` is absent when its topic has gone, and there is nothing left to revert. */
function windDown(run: Run, stopping: NonNullable<Run['stopping']>, task: Task | undefined, turn: Turn): Advanced {
  const step = task?.steps[run.step];
  const verdict = step && run.stepsStarted > run.step ? kindOf(step).stop?.(step, run, turn) : undefined;
  if (verdict?.state === 'waiting' && (run.sent?.tries ?? 0) < MOST_TRIES) {
    return wait(run, { ...verdict, held: run.held }, turn.now);
  }
  const { note, stillMoving = [], asBefore } = verdict?.state === 'done' ? verdict : {};
  const unsure =
    verdict?.state === 'waiting' ? `Kafka did not take the revert (${run.sent?.error ?? 'no answer'})` : '';
  const earlier = task?.steps
    .slice(0, Math.min(run.step, run.stepsStarted))
    .map((done) => `did ${kindOf(done).describe(done)}`);
  const detail = [stopping.reason.replace(/\.$/, ''), ...(earlier ?? []), note, unsure].filter(Boolean).join('; ');
  const stepsStarted = asBefore && stopping.as !== 'aside' ? run.step : run.stepsStarted;
  return { run: { ...run, stepsStarted, flights: stillMoving }, writes: [], ending: { as: stopping.as, detail } };
}

function wait(run: Run, verdict: Waiting, now: number): Advanced {
  const { memo = run.memo, flights = run.flights, copiedBytes = run.copiedBytes, writes = [], awaits } = verdict;
  const held = verdict.held && { ...verdict.held, since: run.held?.since ?? now };
  const waiting = { ...run, memo, flights, copiedBytes, held, awaits, odd: undefined };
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
