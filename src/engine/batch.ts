import { difference } from 'es-toolkit';
import { type BrokerId, partitionsIn } from '../domain/cluster.ts';
import { waive } from '../domain/findings.ts';
import { copiedBytes, type Job, type Work, withWork } from '../domain/job.ts';
import { isLive, type Seen, without } from '../domain/seen.ts';
import { apply, type Change } from '../domain/transition.ts';
import { isPastGrace, noteDown } from './down.ts';
import { batchTasks, type InHand, isBatchOver, isPastUntil, topicsOf } from './hand.ts';
import type { Sight } from './sight.ts';

/** Notes the lag as a batch opens, and closes one that is over once its topics are in sync. */
export function tendBatch(hand: InHand, change: Change, sight: Sight, now: number): Change & { outOfSync: string[] } {
  const { batch } = change.job.work;
  const lag = sight.lags.get(change.job.id);
  if (!batch || lag === undefined) return { ...change, outOfSync: [] };
  const changed = (job: Job, work: Partial<Work>) => ({ ...change, job: withWork(job, work) });
  if (batch.lagBefore === undefined || !isBatchOver(change.job)) {
    return { ...changed(change.job, { batch: { ...batch, lagBefore: batch.lagBefore ?? lag } }), outOfSync: [] };
  }

  const last = batch.end === change.job.totals.tasks || isPastUntil(change.job, now);
  const leftOut = [...batch.leftOut, ...(change.job.work.spared ?? [])];
  const topics = difference(last ? [] : batchTasks(change.job), leftOut)
    .flatMap((task) => topicsOf(hand, task))
    .filter((topic) => !change.job.skips.includes(topic));
  const behind = topics.flatMap((topic) => laggards(topic, sight.seen));
  const job = noteDown(change.job, behind, sight.seen, now);
  const outOfSync = topics.filter((topic) =>
    laggards(topic, sight.seen).some((broker) => isAwaited(job, topic, broker, sight.seen, now)),
  );
  if (outOfSync.length > 0) {
    return { ...changed(job, { batch: { ...batch, gateSince: batch.gateSince ?? now } }), outOfSync };
  }

  const rests = !last && job.pacing.pauseMs > 0 && copiedBytes(job) > batch.copiedBytesBefore;
  const closed = changed(job, { batch: undefined, restUntil: rests ? now + job.pacing.pauseMs : undefined });
  const { canary, lagBefore } = batch;
  const milestone = { at: now, batch: job.work.batches, canary, done: job.tally.done, lagBefore, lagAfter: lag };
  return { ...apply(closed, { type: 'milestone', ...milestone }), outOfSync };
}

const laggards = (topic: string, seen: Seen): BrokerId[] =>
  partitionsIn(seen, topic).flatMap(({ replicas, isr }) => without(replicas, isr));

/** Nobody waits for a broker that has been given up on, or for lag that the requester accepted. */
function isAwaited(job: Job, topic: string, broker: BrokerId, seen: Seen, now: number): boolean {
  if (!isLive(seen, broker)) return !isPastGrace(job, broker, now);
  const [lagging] = waive([{ level: 'blocker', code: 'lagging', subject: topic, message: '' }], job.pacing.accept);
  return lagging?.level === 'blocker';
}
