import { uniq } from 'es-toolkit';
import { jobAlerts } from '../alerts/job.ts';
import { updatePaces } from '../alerts/pace.ts';
import { alertEvents } from '../alerts/stuck.ts';
import { copiedBytes, finishedTasks, flightsOf, type Job } from '../domain/job.ts';
import { nextStart } from '../domain/pacing.ts';
import { isRegistered, type Seen } from '../domain/seen.ts';
import type { LedgerEntry } from '../domain/throttle.ts';
import { apply, type Change } from '../domain/transition.ts';
import { list } from '../domain/wording.ts';
import { advanceRuns, type RunWrite } from './advance.ts';
import { tendBatch } from './batch.ts';
import { type InHand, isPastUntil } from './hand.ts';
import { planThrottles, type ThrottlePlan } from './ledger.ts';
import { rivalsOf } from './rivals.ts';
import type { Sight } from './sight.ts';
import { wantedThrottles } from './throttle-wants.ts';
import { whatItWaitsFor } from './waiting.ts';

/** How long a finished job waits for its throttles to be restored before it ends and says what is left. */
const TIDYING_MS = 15_000;
const SAMPLES = { everyMs: 2000, kept: 15 };

export type Decision = { changes: Change[]; throttles: ThrottlePlan; writes: RunWrite[] };

/** Everything that one pass should do, from the open jobs in order of approval and one look at Kafka. */
export function decide(inHand: readonly InHand[], ledger: readonly LedgerEntry[], sight: Sight, now: number): Decision {
  const hands = [...inHand];
  const advanced = inHand.map((hand, index) => {
    const result = advanceJob(hand, sight, rivalsOf(hands, index, now), now);
    hands[index] = { ...hand, job: result.job };
    return result;
  });
  const wants = wantedThrottles(
    advanced.map(({ job }) => job),
    sight.seen,
  );
  const throttles = planThrottles(wants, ledger, sight.seen, now);

  const changes = advanced.map(({ job, events, outOfSync }) => {
    const tampered = uniq(throttles.tampered.filter((entry) => entry.job === job.id).map(placeOf));
    const noted = withProgress(job, sight.seen, tampered.length > 0, now);
    const alerts = isSpent(job, now) ? [] : jobAlerts(noted, sight.seen, { tampered, outOfSync }, now);
    const change = apply({ job: noted, events }, ...alertEvents(job.alerts, alerts, now));
    return isSpent(job, now) ? conclude(change, throttles.ledger, sight.seen, now) : change;
  });
  return { changes, throttles, writes: advanced.flatMap(({ writes }) => writes) };
}

function advanceJob(hand: InHand, sight: Sight, rivals: ReturnType<typeof rivalsOf>, now: number) {
  const { claims, copier } = rivals;
  const leeway = { claimed: (topic: string) => claims.has(topic), mayCopy: copier === undefined };
  const { writes, ...ran } = advanceRuns(hand, sight, leeway, now);
  const tended = tendBatch(hand, ran, sight, now);
  const waiting = whatItWaitsFor(tended.job, { ...rivals, outOfSync: tended.outOfSync }, now);
  const change = { ...tended, job: { ...tended.job, work: { ...tended.job.work, waiting, blindSince: undefined } } };

  const { job } = change;
  const due = job.state === 'approved' && hand.attended && !waiting && nextStart(job.pacing, now) <= now;
  if (!due || !sight.health || isPastUntil(job, now)) return { ...change, writes };
  // What was wrong before the job began is not held against it.
  const { sick: knownSick, dead } = sight.health;
  const work = { ...job.work, knownSick, downSince: Object.fromEntries(dead.map((broker) => [broker, 0])) };
  return { ...change, ...apply({ ...change, job: { ...job, work } }, { type: 'started', at: now }), writes };
}

const placeOf = ({ resource }: LedgerEntry) => (resource.type === 'topic' ? resource.name : `broker ${resource.name}`);

function withProgress(job: Job, seen: Seen, tampered: boolean, now: number): Job {
  const { work } = job;
  const sampled = now - (work.samples.at(-1)?.at ?? -Infinity) < SAMPLES.everyMs;
  const samples = sampled ? work.samples : [...work.samples, { at: now, copiedBytes: copiedBytes(job) }];
  return {
    ...job,
    work: {
      ...work,
      // Time spent waiting says nothing about the rate of copying.
      samples: work.waiting || job.state !== 'running' ? [] : samples.slice(-SAMPLES.kept),
      paces: updatePaces(work.paces, flightsOf(job), seen, now),
      tamperedAt: tampered ? now : work.tamperedAt,
    },
  };
}

/** Whether it has nothing left to start or to see through. */
function isSpent(job: Job, now: number): boolean {
  const { runs, aside, next, batch } = job.work;
  const over = job.state === 'cancelling' || isPastUntil(job, now) || (next === job.totals.tasks && !batch);
  return over && runs.length === 0 && aside.length === 0;
}

/** A job ends once its throttles are back, so "done" means that nothing is left behind, or says what is. */
function conclude(change: Change, ledger: readonly LedgerEntry[], seen: Seen, now: number): Change {
  const { job } = change;
  const left = ledger.filter((entry) => entry.job === job.id && entry.restoredAt === undefined);
  const reachable = left.some(({ resource }) => resource.type === 'topic' || isRegistered(seen, Number(resource.name)));
  const tidyingSince = job.work.tidyingSince ?? now;
  if (reachable && now - tidyingSince < TIDYING_MS)
    return { ...change, job: { ...job, work: { ...job.work, tidyingSince } } };

  const cutShort = job.state !== 'cancelling' && finishedTasks(job) - job.tally.cancelled < job.totals.tasks;
  const notes = [
    ...(cutShort ? ['The time given by until= has passed.'] : []),
    ...(left.length > 0
      ? [
          `The throttle on ${list(uniq(left.map(placeOf)))} cannot be restored yet. Steward does so as soon as it can, whenever it is running.`,
        ]
      : []),
  ];
  return apply(change, { type: 'ended', at: now, notes });
}
