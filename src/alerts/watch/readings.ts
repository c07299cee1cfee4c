import { type Offset, partitionKey } from '../../domain/cluster.ts';
import type { Deed } from '../../domain/deed.ts';
import { groupBy } from '../../domain/maps.ts';
import type { Reader } from '../../domain/seen.ts';
import { type Memory, REMEMBERED_MS, type Reading, readingKey } from '../../domain/watch.ts';
import { followPosition } from './position.ts';
import type { Scene } from './rule.ts';

/** A group is missing for a moment while its coordinator moves, and just before its topic is seen to have gone. */
const MISSED_MS = 10 * 60_000;
/** After this many moves with no member, a group is taken to assign its own partitions, or to run only briefly. */
const HABIT = 2;

export type Committed = { group: string; topic: string; live: boolean; offsets: Offset[] };

export const committedByTopic = (readers: readonly Reader[] = []): Committed[] =>
  readers.flatMap(({ id: group, members, committed }) =>
    [...groupBy(committed, ({ topic }) => topic)].map(([topic, offsets]) => ({
      group,
      topic,
      live: members.length > 0,
      offsets,
    })),
  );

/** Where every group is now, and how it got there. `deeds` are by topic. */
export function followReadings(
  known: Memory['readings'],
  scene: Scene,
  deeds: ReadonlyMap<string, readonly Deed[]>,
  clock: { lastAt: number; now: number },
): Memory['readings'] {
  const followed = new Map<string, Reading>();
  const unseenReaders = new Set<string>();
  for (const [key, reading] of known) {
    const { group, topic, topicId, positions, missingSince = clock.now } = reading;
    // Kafka forgets a deleted topic's offsets, but a consumer may not.
    const keptMs = scene.topics.get(topic)?.id === topicId ? MISSED_MS : REMEMBERED_MS;
    if (clock.now - missingSince < keptMs) followed.set(key, { ...reading, missingSince });
    if (positions.some(({ unseenMoves = 0 }) => unseenMoves >= HABIT)) unseenReaders.add(group);
  }

  for (const { group, topic, live, offsets } of committedByTopic(scene.readers)) {
    const topicId = scene.topics.get(topic)?.id;
    if (topicId === undefined) continue;
    const key = readingKey({ group, topic });
    const last = known.get(key);
    const earlier = new Map(last?.positions.map((position) => [position.partition, position]));
    const setting = {
      ...clock,
      group,
      live,
      wasLive: last?.live ?? false,
      readsUnseen: unseenReaders.has(group),
      deeds: deeds.get(topic) ?? [],
    };
    const inherited = last?.topicId === topicId ? last.former : last?.positions;
    const waiting = new Map(inherited?.map(({ partition, offset }) => [partition, offset]));
    const positions = offsets.map((offset) => {
      const former = waiting.get(offset.partition);
      waiting.delete(offset.partition);
      const before = last?.topicId === topicId ? earlier.get(offset.partition) : undefined;
      return followPosition(before, offset, { ...setting, former, bounds: scene.bounds.get(partitionKey(offset)) });
    });
    const former = waiting.size > 0 ? [...waiting].map(([partition, offset]) => ({ partition, offset })) : undefined;
    followed.set(key, { group, topic, topicId, live, positions, former });
  }
  return followed;
}
