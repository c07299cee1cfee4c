import { uniq } from 'es-toolkit';
import { jobAlerts, type Troubles } from '../alerts/job.ts';
import { alertEvents } from '../alerts/stuck.ts';
import { present } from '../domain/errors.ts';
import { measure } from '../domain/flight.ts';
import { FORMAT, flightsOf, withWork } from '../domain/job.ts';
import { nextStart } from '../domain/pacing.ts';
import type { Seen } from '../domain/seen.ts';
import { type Abandoned, placeOf } from '../domain/throttle.ts';
import { apply, type Change } from '../domain/transition.ts';
import { positionOf } from '../steps/position.ts';
import { advanceRuns, type RunWrite } from './advance.ts';
import { tendBatch } from './batch.ts';
import { conclude } from './conclude.ts';
import { blaming, faultAlerts, freeze, type Hand, withoutLanded } from './fault.ts';
import { spareDisturbed } from './grace.ts';
import { type InHand, isPastUntil, isSpent } from './hand.ts';
import type { Health } from './health.ts';
import { planThrottles, type ThrottlePlan } from './ledger.ts';
import type { Books, Shelved } from './ports.ts';
import { withProgress } from './progress.ts';
import { type Rivals, rivalsOf } from './rivals.ts';
import { shelve } from './shelf.ts';
import type { Sight } from './sight.ts';
import { wantedThrottles } from './throttle-wants.ts';
import { giveWay } from './urgency.ts';
import { whatItWaitsFor } from './waiting.ts';

export type Decision = {
  changes: Change[];
  shelved: Shelved[];
  throttles: ThrottlePlan;
  abandoned: Abandoned[];
  writes: RunWrite[];
};

/**
 * Everything that one pass should do, from the open jobs in order of precedence and one look at Kafka. Throws a
 * `JobFault` where one job is to blame.
 */
export function decide(inHand: readonly Hand[], books: Books, sight: Sight, now: number): Decision {
  const hands = inHand.map((hand) => (hand.fault ? { ...hand, job: withoutLanded(hand.job, sight.seen) } : hand));
  const jobs = () => hands.map(({ job }) => job);
  const advanced = inHand.map((hand, index) => {
    if (hand.fault) return { ...freeze(hand.job, now), writes: [], abandoned: [], shelved: [], outOfSync: [] };
    return blaming(hand.job, () => {
      const { job, events } = giveWay(hand.job, jobs(), sight.seen, now);
      const result = advanceJob({ ...hand, job }, sight, rivalsOf(hands, index, now), now);
      const tidied = shelve(result.job);
      hands[index] = { ...hand, job: tidied.job };
      return { ...result, ...tidied, events: [...events, ...result.events] };
    });
  });
  const abandoned = [
    ...books.abandoned.map((old) => ({ ...old, flight: measure(old.flight, sight.seen, now) })),
    ...advanced.flatMap(({ job, abandoned: flights }) =>
      flights.map((flight) => ({ format: FORMAT, job: job.id, throttle: job.throttle, flight }) as const),
    ),
  ].filter(({ flight }) => positionOf(flight, sight.seen) === 'moving');
  const moves = [
    ...advanced.map(({ job }) => ({ job: job.id, throttle: job.throttle, flights: flightsOf(job) })),
    ...abandoned.map(({ flight, ...owner }) => ({ ...owner, flights: [flight] })),
  ];
  const throttles = planThrottles(wantedThrottles(moves, sight.seen), books.ledger, sight.seen, now);

  const changes = advanced.map(({ job, events, outOfSync }, index) => {
    if (inHand[index]?.fault) return { job, events };
    return blaming(job, () => {
      const tampered = uniq(throttles.tampered.filter((entry) => entry.job === job.id).map(placeOf)).sort();
      const noted = withProgress({ job, tasks: present(inHand[index]).tasks }, sight.seen, tampered.length > 0, now);
      const change = withAlerts({ job: noted, events }, sight.seen, { tampered, outOfSync }, now);
      return isSpent(job, now) ? conclude(change, { ledger: throttles.ledger, abandoned }, jobs(), sight, now) : change;
    });
  });
  const shelved = advanced.flatMap((result) => result.shelved);
  return { changes, shelved, throttles, abandoned, writes: advanced.flatMap(({ writes }) => writes) };
}

function advanceJob(hand: InHand, sight: Sight, rivals: Rivals, now: number) {
  const leeway = {
    claimed: (topic: string) => rivals.claimant(topic) !== undefined,
    mayCopy: rivals.copier === undefined,
  };
  const { writes, abandoned, ...ran } = advanceRuns(hand, sight, leeway, now);
  const tended = tendBatch(hand, spareDisturbed(hand, ran, sight, now), sight, now);
  const waiting = whatItWaitsFor(
    tended.job,
    { ...rivals, outOfSync: tended.outOfSync, groupsReadable: sight.readers?.ok === true },
    now,
  );
  const change = { ...tended, job: withWork(tended.job, { waiting, blindSince: undefined }) };

  const { job } = change;
  const due = job.state === 'approved' && hand.attended && !waiting && nextStart(job.pacing, now) <= now;
  if (!due || !sight.health || isPastUntil(job, now)) return { ...change, writes, abandoned };
  return { ...change, ...start(change, sight.health, now), writes, abandoned };
}

/** What was wrong before the job began is not held against it. */
function start({ job, events }: Change, { sick: knownSick, dead }: Health, now: number): Change {
  const downSince = Object.fromEntries(dead.map((broker) => [broker, 0]));
  const restUntil = job.pacing.graceMs ? now + job.pacing.graceMs : undefined;
  return apply({ job: withWork(job, { knownSick, downSince, restUntil }), events }, { type: 'started', at: now });
}

function withAlerts({ job, events }: Change, seen: Seen, troubles: Troubles, now: number): Change {
  // A fault may show only while the job runs, so its alert lasts as long as the pause.
  const lasting = job.state === 'paused' ? faultAlerts(job) : [];
  const alerts = isSpent(job, now) ? [] : [...jobAlerts(job, seen, troubles, now), ...lasting];
  return apply({ job, events }, ...alertEvents(job.alerts, alerts, now));
}
