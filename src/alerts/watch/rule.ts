import type { Layout, Move } from '../../domain/cluster.ts';
import type { Bounds } from '../../domain/log.ts';
import type { Reader, Seen } from '../../domain/seen.ts';
import { DAY_MS } from '../../domain/spans.ts';
import type { LedgerEntry } from '../../domain/throttle.ts';
import type { Memory, Problem } from '../../domain/watch.ts';
import { clip, list } from '../../domain/wording.ts';

/** One look at the whole cluster. What could not be read is absent. */
export type Scene = Layout & {
  moves?: readonly Move[];
  /** Groups that commit offsets, which leaves out share groups. */
  readers?: readonly Reader[];
  /** By `partitionKey`, for partitions with a committed offset. Read after those, so no honest commit is past an end. */
  bounds: ReadonlyMap<string, Bounds>;
  /** Throttles, and the minimum of in-sync replicas for topics that lack a replica. */
  settings: Seen['settings'];
  ledger: readonly LedgerEntry[];
};

/** What is remembered, with this scene already taken in. */
export type Past = Pick<Memory, 'topics' | 'readings'>;

/** It is posted once it has lasted `afterMs`, with at least one of its `causes`, if it names any, there throughout. */
export type Found = Omit<Problem, 'rule'> & { afterMs: number; causes?: string[] };

export type WatchRule = {
  name: string;
  /** A rule that takes only the scene needs no memory. */
  find(scene: Scene, past: Past): Found[];
  /** Whether this scene would have shown the problem. If not, it has not cleared. */
  sees(scene: Scene, problem: Problem): boolean;
};

/** Longer than a stale read lasts, and than the five seconds between a consumer's commits. */
export const CONFIRM_MS = 8000;
/** How long an event stays open, unless it is undone. */
export const EVENT_MS = DAY_MS;

/** A marker takes an offset, so a group that has read everything can stay this far behind. */
export const MARKER = 1n;

export const groupName = (group: string): string => `Group ${clip(group, 100)}`;

export const recordRange = (from: bigint, before: bigint): string =>
  before - from === 1n ? `record ${from}` : `records ${from} to ${before - 1n}`;

/** One phrase for each of the first few partitions. */
export const eachPartition = <Item extends { partition: number }>(
  items: readonly Item[],
  phrase: (item: Item) => string,
): string =>
  list(
    items.map((item) => `${phrase(item)} in partition ${item.partition}`),
    4,
  );
