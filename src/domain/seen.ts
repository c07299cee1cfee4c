import {
  type BrokerId,
  type Group,
  type Layout,
  type LogDir,
  type Move,
  type Offset,
  partitionsIn,
  type Replicas,
  type Resource,
  type Settings,
  type Topic,
} from './cluster.ts';
import type { Answer } from './kafka.ts';

/** One look at Kafka. Its parts come from different brokers, so they may disagree for a moment. */
export type Seen = Layout & {
  /** By topic and partition, for the whole cluster. */
  moves: ReadonlyMap<string, ReadonlyMap<number, Move>>;
  /** Why Kafka will not list moves, in which case `moves` is empty. Only for those who said that they can do without. */
  movesUnknown?: string;
  logDirs: ReadonlyMap<BrokerId, Answer<LogDir[]>>;
  /** By topic and partition, from `sizesIn`. */
  sizes: ReadonlyMap<string, readonly number[]>;
  /** By `resourceKey`. */
  settings: ReadonlyMap<string, Answer<Settings>>;
};

export type Reader = Group & { committed: readonly Offset[] };

export const resourceKey = ({ type, name }: Resource): string => `${type}:${name}`;

export const topicResource = (name: string): Resource => ({ type: 'topic', name });

export const brokerResource = (id: BrokerId): Resource => ({ type: 'broker', name: String(id) });

export function settingsOf(seen: Seen, resource: Resource): Settings | undefined {
  const answer = seen.settings.get(resourceKey(resource));
  return answer?.ok ? answer.value : undefined;
}

export const topicSettings = (seen: Seen, topic: string): Settings | undefined =>
  settingsOf(seen, topicResource(topic));

export const ownValue = (settings: Settings, key: string): string | null =>
  settings[key]?.own ? settings[key].value : null;

export function dirsOf(seen: Pick<Seen, 'logDirs'>, broker: BrokerId): readonly LogDir[] | undefined {
  const answer = seen.logDirs.get(broker);
  return answer?.ok ? answer.value : undefined;
}

/** As far as Kafka knows. A killed broker stays registered for some seconds. */
export const isRegistered = (seen: Layout, broker: BrokerId): boolean => seen.brokers.some(({ id }) => id === broker);

/** Registered, and not silent when we asked it just now. */
export function isLive(seen: Seen, broker: BrokerId): boolean {
  const answer = seen.logDirs.get(broker);
  return answer !== undefined && (answer.ok || answer.failure.code !== 'UNREACHABLE');
}

export function replicaBytes(
  seen: Pick<Seen, 'logDirs'>,
  broker: BrokerId,
  topic: string,
  partition: number,
): number | undefined {
  for (const dir of dirsOf(seen, broker) ?? []) {
    const size = dir.sizes.get(topic)?.get(partition);
    if (size !== undefined) return size;
  }
  return undefined;
}

/** What a new replica must copy: the leader's log, or the largest replica's when the leader is silent. */
export function sizesIn(seen: Layout & Pick<Seen, 'logDirs'>): Seen['sizes'] {
  const sizesOf = ({ name, partitions }: Topic) =>
    partitions.map(({ leader, replicas }, partition) => {
      const atLeader = leader === undefined ? undefined : replicaBytes(seen, leader, name, partition);
      return atLeader ?? Math.max(0, ...replicas.map((broker) => replicaBytes(seen, broker, name, partition) ?? 0));
    });
  return new Map([...seen.topics.values()].map((topic) => [topic.name, sizesOf(topic)]));
}

/** Why some of the topic's sizes are not known, and so count as nothing. */
export function whyUnsized(seen: Seen, topic: string): string | undefined {
  const unsized = seen.topics
    .get(topic)
    ?.partitions.find(({ replicas }) => replicas.every((broker) => !dirsOf(seen, broker)));
  return unsized && whyNoDirs(seen, unsized.replicas);
}

export const whyNoDirs = (seen: Seen, brokers: readonly BrokerId[]): string | undefined =>
  brokers.map((broker) => seen.logDirs.get(broker)).find((answer) => answer?.ok === false)?.failure.message;

export const partitionBytes = (seen: Seen, topic: string, partition: number): number =>
  seen.sizes.get(topic)?.[partition] ?? 0;

export const without = (replicas: Replicas, others: Replicas): BrokerId[] =>
  replicas.filter((broker) => !others.includes(broker));

export const sameOrder = (a: Replicas, b: Replicas): boolean =>
  a === b || (a.length === b.length && a.every((broker, index) => broker === b[index]));

export const sameSet = (a: Replicas, b: Replicas): boolean => a.length === b.length && without(a, b).length === 0;

/** A moving partition lists both ends of its move at once, so its length is not the replication factor. */
export const moveEnds = ({ replicas, adding, removing }: Move): { from: BrokerId[]; to: BrokerId[] } => ({
  from: without(replicas, adding),
  to: without(replicas, removing),
});

/** A topic's replica lists, taking each moving partition at one end of its move. */
export function replicasOf(seen: Seen, topic: string, end: 'from' | 'to' = 'from'): Replicas[] {
  const moves = seen.moves.get(topic);
  return partitionsIn(seen, topic).map(({ replicas }, partition) => {
    const move = moves?.get(partition);
    return move ? moveEnds(move)[end] : replicas;
  });
}

export const reads = (group: Reader, topic: string): boolean =>
  group.members.some((member) => member.has(topic)) || group.committed.some((offset) => offset.topic === topic);

export const topicsOn = ({ topics }: Layout, brokers: readonly BrokerId[]): string[] =>
  [...topics.values()]
    .filter(({ partitions }) => partitions.some(({ replicas }) => replicas.some((broker) => brokers.includes(broker))))
    .map(({ name }) => name);
