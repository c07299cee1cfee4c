import { uniq } from 'es-toolkit';
import { type BrokerId, topicsIn } from '../domain/cluster.ts';
import { type Flight, isReorder, leaderOf } from '../domain/flight.ts';
import { isRegistered, type Seen } from '../domain/seen.ts';
import { count, list } from '../domain/wording.ts';
import type { Rule } from './rule.ts';

export const deadKey = (broker: BrokerId): string => `dead-${broker}`;

/** A replica that was already dead and is on its way out is no part of the move. */
const involved = (flight: Flight): BrokerId[] => (isReorder(flight) ? [] : [...flight.sources, ...flight.to]);

export const deadBroker: Rule = ({ flights, seen }) =>
  uniq(flights.flatMap(involved))
    .filter((broker) => !isRegistered(seen, broker))
    .map((broker) => {
      const affected = flights.filter((flight) => involved(flight).includes(broker));
      const roles = [...new Set(affected.map((flight) => roleOf(broker, flight, seen)))].map((role) => {
        const same = affected.filter((flight) => roleOf(broker, flight, seen) === role);
        return `${role} for ${count(same.length, 'moving partition')} of ${list(topicsIn(same), 4)}`;
      });
      const message = `Broker ${broker} is down. It is ${list(roles)}.`;
      return { key: deadKey(broker), message, topics: topicsIn(affected), offers: ['wait', 'skip'] };
    });

function roleOf(broker: BrokerId, flight: Flight, seen: Seen): string {
  if (flight.added.includes(broker)) return 'the target';
  return leaderOf(flight, seen) === undefined ? 'the only source' : 'a source';
}
