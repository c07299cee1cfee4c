import { sumBy, uniq } from 'es-toolkit';
import { type Group, type Layout, partitionKey, type TopicPartition } from './cluster.ts';
import type { Bounds } from './log.ts';
import { byName } from './names.ts';
import type { Reader } from './seen.ts';

/** Why a partition's lag is not the whole story, gravest first. */
export const DOUBTS = ['past-end', 'before-start', 'no-leader', 'no-topic', 'no-offset'] as const;
export type Doubt = (typeof DOUBTS)[number];

/** A group's place in one partition. There is no `lag` where no number would be true. */
export type Place = TopicPartition & {
  offset?: string;
  start?: string;
  end?: string;
  lag?: number;
  doubt?: Doubt;
  assigned: boolean;
};

export type GroupLag = { group: string; protocol: Group['protocol']; members: number; places: Place[] };

export const topicsReadBy = ({ members, committed }: Reader): string[] =>
  uniq([...members.flatMap((member) => [...member.keys()]), ...committed.map(({ topic }) => topic)]);

/** The logs must have been read after the offsets, so that no honest commit is past an end. */
export function lagOfGroup(
  reader: Reader,
  { topics }: Layout,
  logs: ReadonlyMap<string, Bounds>,
  wanted = topicsReadBy(reader),
): GroupLag {
  const offsets = new Map(reader.committed.map((at) => [partitionKey(at), at.offset]));
  const places = wanted.toSorted(byName).flatMap((topic): Place[] => {
    const partitions = topics.get(topic)?.partitions;
    if (!partitions)
      return reader.committed.flatMap((at) =>
        at.topic === topic ? { ...at, doubt: 'no-topic', assigned: false } : [],
      );
    const assigned = new Set(reader.members.flatMap((member) => member.get(topic) ?? []));
    return partitions.map((_, partition) => {
      const key = partitionKey({ topic, partition });
      const offset = offsets.get(key);
      return { topic, partition, offset, ...measure(offset, logs.get(key)), assigned: assigned.has(partition) };
    });
  });
  return { group: reader.id, protocol: reader.protocol, members: reader.members.length, places };
}

function measure(offset: string | undefined, log: Bounds | undefined): Pick<Place, 'start' | 'end' | 'lag' | 'doubt'> {
  if (!log) return { doubt: 'no-leader' };
  const { start, end } = log;
  const bounds = { start: String(start), end: String(end) };
  // Where such a group would start is its own setting, which Kafka does not know.
  if (offset === undefined) return start === end ? { ...bounds, lag: 0 } : { ...bounds, doubt: 'no-offset' };
  const at = BigInt(offset);
  if (at > end) return { ...bounds, doubt: 'past-end' };
  return at < start
    ? { ...bounds, lag: Number(end - start), doubt: 'before-start' }
    : { ...bounds, lag: Number(end - at) };
}

export const isOutOfRange = ({ doubt }: Place): boolean => doubt === 'past-end' || doubt === 'before-start';

export const totalLag = (places: readonly Place[]): number => sumBy(places, ({ lag = 0 }) => lag);

/** Higher is worse: out of range, then unknown for want of a leader, then the most records behind. */
export const gravityOf = (places: readonly Place[]): number[] => [
  Number(places.some(isOutOfRange)),
  Number(places.some(({ doubt }) => doubt === 'no-leader')),
  totalLag(places),
  Number(places.some(({ doubt }) => doubt)),
];
