import { type Offset, partitionKey, type TopicPartition } from './cluster.ts';

/** A partition's records are `start` to `end - 1`. Those from `stable` on wait for an open transaction. */
export type Log = TopicPartition & { start: bigint; end: bigint; stable: bigint };

/** By `partitionKey`. A partition with no reachable leader is absent. */
export type Logs = ReadonlyMap<string, Log>;

export const byPartition = (offsets: readonly Offset[]): Map<string, bigint> =>
  new Map(offsets.map((offset) => [partitionKey(offset), BigInt(offset.offset)]));

export const lower = (a: bigint, b: bigint): bigint => (a < b ? a : b);

export const higher = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** How many of a log's offsets lie from `from` up to `to`. Markers and compacted gaps count as records. */
export const recordsBetween = ({ start, end }: Log, from: bigint, to = end): number =>
  Number(higher(0n, lower(to, end) - higher(from, start)));

export type Bounds = Pick<Log, 'start' | 'end'>;
