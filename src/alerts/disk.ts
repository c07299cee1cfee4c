import { sumBy, uniq } from 'es-toolkit';
import type { Alert } from '../domain/alert.ts';
import { topicsIn } from '../domain/cluster.ts';
import { roomOn } from '../domain/disk.ts';
import { dirsOf, replicaBytes } from '../domain/seen.ts';
import { bytes, list } from '../domain/wording.ts';
import type { Rule } from './rule.ts';

export const disk: Rule = ({ flights, seen }) =>
  uniq(flights.flatMap(({ sources, to }) => [...sources, ...to])).flatMap((broker): Alert[] => {
    // An offline directory does not say what it held, so it is blamed for the replicas that have vanished in mid-move.
    const offline = dirsOf(seen, broker)?.filter((dir) => dir.offline) ?? [];
    const lost = flights.filter(
      ({ topic, partition, holders }) =>
        holders.includes(broker) &&
        seen.moves.get(topic)?.has(partition) &&
        replicaBytes(seen, broker, topic, partition) === undefined,
    );
    if (offline.length > 0 && lost.length > 0) {
      const topics = topicsIn(lost);
      const message = `Broker ${broker} has an offline disk (${list(offline.map(({ path }) => path))}), which affects the move of ${list(topics, 4)}.`;
      return [{ key: `offline-disk-${broker}`, message, topics, offers: ['wait', 'skip'] }];
    }

    const arriving = flights.filter((flight) => flight.added.includes(broker));
    const needed = sumBy(arriving, (flight) => flight.gapBytes / flight.added.length);
    const free = roomOn(seen, broker, 1)?.freeBytes ?? Infinity;
    if (needed <= free) return [];
    const topics = topicsIn(arriving);
    const message = `Broker ${broker}'s disk is too full: it has ${bytes(free)} free, and the move of ${list(topics, 4)} still needs ${bytes(needed)} there.`;
    return [{ key: `full-disk-${broker}`, message, topics, offers: ['wait', 'skip'] }];
  });
