import { inSyncOn } from '../domain/cluster.ts';
import { type Flight, leaderOf, measure } from '../domain/flight.ts';
import { isLive, type Seen } from '../domain/seen.ts';
import { minIsrOf } from './min-isr.ts';
import { type Position, positionOf } from './position.ts';
import { SETTLE_MS, WRITE_LINGERS_MS, type Write } from './step.ts';

/** Long enough for a read to show the last write, when what it shows is plausible. */
const BRIEF_SETTLE_MS = 1000;

export const NO_SAFE_REVERT =
  'too few live original replicas are in sync, so going back could lose acknowledged records';

/**
 * A cancel throws away the new replicas, even those that are in sync. Kafka does not always check that an original one
 * is left, and never that enough are left to take writes.
 */
export function canRevert(
  { topic, partition, from }: Pick<Flight, 'topic' | 'partition' | 'from'>,
  seen: Seen,
): boolean {
  const inSync = inSyncOn(seen, { topic, partition }).filter((broker) => isLive(seen, broker));
  const left = inSync.filter((broker) => from.includes(broker)).length;
  return left > 0 && left >= Math.min(inSync.length, from.length, minIsrOf(seen, topic));
}

export type Reverting = {
  /** Not yet known to be wholly old or wholly new. */
  unsettled: Flight[];
  /** Still moving, because they cannot be reverted. */
  kept: Flight[];
  writes: Write[];
};

/** Cancels each move where that is safe, then restores the replica order, which Kafka's cancel forgets. */
export function revert(flights: readonly Flight[], seen: Seen, now: number, lastWriteAt: number): Reverting {
  const result: Reverting = { unsettled: [], kept: [], writes: [] };
  for (const flight of flights.map((earlier) => measure(earlier, seen, now))) {
    const { topic, partition, from, refused } = flight;
    const position = positionOf(flight, seen);

    if (position === 'moving' && (refused !== undefined || !canRevert(flight, seen))) result.kept.push(flight);
    else if (position === 'moving' || (position === 'shuffled' && flight.cancelled && refused === undefined)) {
      result.writes.push({
        kind: 'reassign',
        item: { topic, partition, replicas: position === 'moving' ? null : from },
      });
      result.unsettled.push({ ...flight, cancelled: true });
    } else if (now - lastWriteAt < settlingMs(flight, position)) result.unsettled.push(flight);
  }
  return result;
}

/** How long after the last write this position may still change. */
function settlingMs({ listed, refused }: Flight, position: Position): number {
  if (position === 'from' && !listed && refused === undefined) return WRITE_LINGERS_MS;
  return position === 'from' || position === 'to' || position === 'foreign' ? BRIEF_SETTLE_MS : SETTLE_MS;
}

export const canFinish = (flight: Flight, seen: Seen): boolean =>
  leaderOf(flight, seen) !== undefined && flight.to.every((broker) => isLive(seen, broker));
