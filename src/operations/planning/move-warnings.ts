import { sumBy, uniq } from 'es-toolkit';
import { ascending, type BrokerId, brokerIds } from '../../domain/cluster.ts';
import { type Finding, warning } from '../../domain/findings.ts';
import { type Course, isReorder } from '../../domain/flight.ts';
import type { Seen } from '../../domain/seen.ts';
import { ratesOn } from '../../domain/throttle.ts';
import { agree, count, named, rate, sentence } from '../../domain/wording.ts';
import type { Site } from '../../placement/model.ts';
import { minIsrOf } from '../../steps/min-isr.ts';
import { coursesOf, type Reassign } from '../../steps/reassign.ts';

export function deadBrokerWarnings(sites: readonly Site[]): Finding[] {
  const dead = sites.filter(({ state, draining }) => state === 'dead' && !draining).map(({ id }) => id);
  const message = sentence(`${named('broker', dead)} ${agree(dead, 'is', 'are')} down, and will receive nothing`);
  return dead.length > 0 ? [warning('broker-down', undefined, message)] : [];
}

/** What losing one rack would cost, where a partition ends with several replicas in one. */
export function rackWarnings(seen: Seen, sites: readonly Site[], steps: readonly Reassign[]): Finding[] {
  const rackOf = new Map(sites.map(({ id, rack }) => [id, rack]));
  const racks = uniq(sites.flatMap(({ rack }) => rack ?? []));
  const placeOf = (broker: BrokerId) => rackOf.get(broker) ?? broker;
  const isDoubled = ({ to }: Course) => to.map(placeOf).some((place, at, places) => places.indexOf(place) < at);
  const doubled = steps
    .flatMap((step) => coursesOf(step).filter((course) => !isReorder(course) && isDoubled(course)))
    .map(({ topic, to }) => {
      const places = to.map(placeOf);
      const inOneRack = Math.max(...places.map((place) => sumBy(places, (other) => Number(other === place))));
      return { topic, left: to.length - inOneRack };
    });
  if (racks.length < 2 || doubled.length === 0) return [];

  const fewest = doubled.reduce((least, { left }) => Math.min(least, left), Infinity);
  const stopsWrites = doubled.some(({ topic, left }) => left < minIsrOf(seen, topic));
  const cost =
    fewest === 0
      ? 'takes some of them offline'
      : `leaves as few as ${count(fewest, 'replica')}${stopsWrites ? ', which stops acks=all writes' : ''}`;
  const message = `${count(doubled.length, 'partition')} will have more than one replica in a rack, of ${count(racks.length, 'rack')}. Losing that rack ${cost}.`;
  return [warning('shared-rack', undefined, message)];
}

export function sharedRateWarnings(seen: Seen, steps: readonly Reassign[]): Finding[] {
  const isInvolved = (broker: BrokerId) =>
    steps.some((step) =>
      coursesOf(step).some(({ from, added }) => added.length > 0 && (from.includes(broker) || added.includes(broker))),
    );
  const rates = ratesOn(seen, brokerIds(seen)).filter(({ broker }) => isInvolved(broker));
  if (rates.length === 0) return [];
  const brokers = ascending(rates.map(({ broker }) => broker));
  const lowest = rate(Math.min(...rates.map((set) => set.rate)));
  const message = `${named('broker', brokers)} already ${agree(brokers, 'has', 'have')} a replication rate, as low as ${lowest}. Unless another job set it, Steward shares that budget and never raises it, so the copy may take longer than estimated`;
  return [warning('shared-rate', undefined, sentence(message))];
}
