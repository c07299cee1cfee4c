import { ascending, type Partition, type Topic } from '../../domain/cluster.ts';
import { without } from '../../domain/seen.ts';
import type { Found } from './rule.ts';

/** Two restarts can overlap for a moment, while the first broker's replicas catch up. */
const BRIEF_MS = 25_000;
/** How long a broker's restart may take. */
const RESTART_MS = 5 * 60_000;

export type Ailing = Partition & { partition: number };

export const numbered = ({ partitions }: Topic): Ailing[] =>
  partitions.map((state, partition) => ({ ...state, partition }));

export const absentFrom = (partitions: readonly Ailing[]): number[] =>
  ascending(
    partitions.flatMap(({ leader, replicas, isr }) => (leader === undefined ? replicas : without(replicas, isr))),
  );

/** What one broker's absence explains may be a rolling restart, so it must last, and with the same broker. */
export const patienceWith = (partitions: readonly Ailing[]): Pick<Found, 'afterMs' | 'causes'> => ({
  afterMs: partitions.every((each) => absentFrom([each]).length <= 1) ? RESTART_MS : BRIEF_MS,
  causes: absentFrom(partitions).map(String),
});
