import type { Course } from '../domain/flight.ts';
import { moveEnds, type Seen, sameOrder, sameSet, without } from '../domain/seen.ts';

/**
 * Where a partition stands on its course.
 * - `syncing`: no move is listed and it has the target's replicas, but a new one is not in sync.
 * - `shuffled`: the original replicas in another order, which is what Kafka's cancel leaves.
 * - `foreign`: moving somewhere else.
 */
export type Position = 'from' | 'moving' | 'syncing' | 'to' | 'shuffled' | 'foreign' | 'elsewhere';

export function positionOf(course: Course, seen: Seen): Position {
  const move = seen.moves.get(course.topic)?.get(course.partition);
  if (move) return sameOrder(moveEnds(move).to, course.to) ? 'moving' : 'foreign';

  const { replicas = [], isr = [] } = seen.topics.get(course.topic)?.partitions[course.partition] ?? {};
  if (sameOrder(replicas, course.to)) return without(course.added, isr).length === 0 ? 'to' : 'syncing';
  if (sameOrder(replicas, course.from)) return 'from';
  return sameSet(replicas, course.from) ? 'shuffled' : 'elsewhere';
}
