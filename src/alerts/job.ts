import { uniq, uniqBy } from 'es-toolkit';
import type { Alert } from '../domain/alert.ts';
import { topicsIn } from '../domain/cluster.ts';
import { flightsOf, type Job, type Run, runsOf } from '../domain/job.ts';
import { namesOf } from '../domain/names.ts';
import { isRegistered, type Seen } from '../domain/seen.ts';
import { duration, list, sentence } from '../domain/wording.ts';
import { deadKey } from './dead-broker.ts';
import { lowestRate } from './rule.ts';
import { stuckAlerts } from './stuck.ts';

/** Steward puts a throttle straight back, so its alert is kept for a while lest a stubborn rival cause a stream. */
const TAMPERING_ALERT_MS = 60_000;

export type Troubles = {
  /** The job's throttles that someone has just changed. */
  tampered: readonly string[];
  /** The topics that keep the gate after a batch shut. */
  outOfSync: readonly string[];
};

export function jobAlerts(job: Job, seen: Seen, troubles: Troubles, now: number): Alert[] {
  const { stuckAfterMs } = job.pacing;
  // A job keeps one alert for a dead broker, whether its topics are moving, held or set aside.
  const alerts = [
    ...stuckAlerts({ flights: flightsOf(job), paces: job.work.paces, seen, now, stuckAfterMs }),
    ...heldByDeadBrokers(job, seen),
    ...heldTooLong(job, troubles, now),
    ...questions(job.work.runs),
    ...tampering(job, troubles, now),
  ];
  // Raising the job's throttle is no help under a lower rate that someone else has set.
  const capped = (lowestRate(flightsOf(job), seen)?.rate ?? Infinity) < (job.throttle ?? 0);
  return uniqBy(alerts, ({ key }) => key).map((alert) => ({
    ...alert,
    offers: alert.offers.filter((offer) => offer !== 'faster' || !capped),
  }));
}

function heldByDeadBrokers(job: Job, seen: Seen): Alert[] {
  const blamed = uniq(runsOf(job).flatMap(({ held }) => held?.brokers ?? []));
  return blamed
    .filter((broker) => !isRegistered(seen, broker))
    .map((broker) => {
      const topics = namesOf(runsOf(job).filter(({ held }) => held?.brokers.includes(broker)));
      const message = `Broker ${broker} is down, and ${list(topics, 4)} cannot go on without it.`;
      return { key: deadKey(broker), message, topics, offers: ['wait', 'skip'] };
    });
}

function heldTooLong({ work, pacing }: Job, { outOfSync }: Troubles, now: number): Alert[] {
  const tooLong = (since: number | undefined) => since !== undefined && now - since >= pacing.stuckAfterMs;
  const waited = duration(pacing.stuckAfterMs);
  if (outOfSync.length > 0 && tooLong(work.batch?.gateSince)) {
    const message = `The next batch has waited ${waited} for ${list(outOfSync, 4)} to be in sync.`;
    return [{ key: 'gate', message, topics: [...outOfSync], offers: ['wait', 'skip'] }];
  }
  const held = work.runs.filter((run) => run.held?.brokers.length === 0 && tooLong(run.held.since));
  const message = `${list(namesOf(held), 4)} could not go on for ${waited}: ${held[0]?.held?.reason ?? ''}`;
  return held.length > 0 ? [{ key: 'held', message, topics: namesOf(held), offers: ['wait', 'skip'] }] : [];
}

function questions(runs: readonly Run[]): Alert[] {
  const asking = (key: string, word: (topics: string, reason: string) => string, offers: Alert['offers']): Alert[] => {
    const same = runs.filter(({ awaits }) => awaits?.alert === key);
    const message = word(list(namesOf(same), 4), same[0]?.awaits?.reason ?? '');
    return same.length > 0 ? [{ key, message, topics: namesOf(same), offers }] : [];
  };
  return [
    ...asking('readers', (topics, why) => `The new partitions of ${topics} are still unread: ${why}.`, [
      'proceed',
      'skip',
    ]),
    ...asking('sick', (_, why) => `${sentence(why)} No new wave starts until that clears.`, ['proceed']),
    ...runs.flatMap(({ name, awaits }) => (awaits?.asks ? { ...awaits.asks, topics: [name] } : [])),
    ...asking('kept', (topics, why) => `${topics}: ${why}.`, []),
  ];
}

function tampering(job: Job, { tampered }: Troubles, now: number): Alert[] {
  if (now - (job.work.tamperedAt ?? -Infinity) >= TAMPERING_ALERT_MS) return [];
  const message = `Someone removed or changed the throttle on ${list(tampered, 4)}. Steward is putting its own back, and starts no move without it.`;
  return [{ key: 'throttle', message, topics: topicsIn(flightsOf(job)), offers: [] }];
}
