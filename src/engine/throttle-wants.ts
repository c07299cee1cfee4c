import type { BrokerId, Resource } from '../domain/cluster.ts';
import { type Flight, leaderOf } from '../domain/flight.ts';
import { brokerResource, isRegistered, type Seen, topicResource } from '../domain/seen.ts';
import { entryKey, LISTS, RATES } from '../domain/throttle.ts';

/** A topic's list as its entries, or a broker's rate. */
export type Want = { resource: Resource; key: string; job: number; value: string[] | number };

type Throttled = { job: number; throttle: number | null; flights: readonly Flight[] };

/**
 * The throttles that flights call for, by `entryKey`. On a shared broker the first job's throttle counts.
 * In-sync followers use up the same budget as the copy,
 * so each rate is the job's throttle on top of the moving partitions' own traffic.
 */
export function wantedThrottles(moves: readonly Throttled[], seen: Seen): Map<string, Want> {
  const wants = new Map<string, Want>();
  for (const { job, throttle, flights } of moves) {
    if (throttle === null) continue;
    const want = (resource: Resource, key: string, start: Want['value']) => {
      const known = wants.get(entryKey({ resource, key })) ?? { resource, key, job, value: start };
      wants.set(entryKey(known), known);
      return known;
    };
    const raise = (broker: BrokerId, key: string, traffic: number) => {
      const rate = want(brokerResource(broker), key, throttle);
      rate.value = Number(rate.value) + traffic;
    };

    for (const flight of flights.filter((moving) => moving.added.length > 0)) {
      const { topic, partition, inbound = 0 } = flight;
      const everyone = [...flight.from, ...flight.added];
      const list = (key: string, brokers: readonly BrokerId[]) =>
        (want(topicResource(topic), key, []).value as string[]).push(...brokers.map((id) => `${partition}:${id}`));
      list(LISTS.leader, everyone);
      list(LISTS.follower, flight.added);
      // Any of them can become the leader, so all get both rates.
      for (const broker of everyone.filter((id) => isRegistered(seen, id))) {
        raise(broker, RATES.leader, broker === leaderOf(flight, seen) ? inbound * (everyone.length - 1) : 0);
        raise(broker, RATES.follower, flight.added.includes(broker) ? inbound : 0);
      }
    }
  }
  return wants;
}
