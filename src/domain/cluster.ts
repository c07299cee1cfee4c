import { uniq } from 'es-toolkit';
import * as z from 'zod';

export type BrokerId = number;
export type Replicas = readonly BrokerId[];
export const Replicas: z.ZodType<Replicas> = z.array(z.int());
export type TopicPartition = { topic: string; partition: number };

export type Broker = { id: BrokerId; rack?: string };

/** While a partition moves, `replicas` is the target followed by the replicas that are leaving. */
export type Partition = { leader: BrokerId | undefined; replicas: Replicas; isr: Replicas };

export type Right = 'read' | 'write' | 'create' | 'delete' | 'describe' | 'alter' | 'describeConfigs' | 'alterConfigs';

/** `partitions` is indexed by partition number. */
export type Topic = { name: string; id: string; partitions: readonly Partition[]; rights: ReadonlySet<Right> };

/** One broker's copy of the metadata, which trails the controller's. `brokers` holds only the live ones. */
export type Layout = { clusterId: string; brokers: readonly Broker[]; topics: ReadonlyMap<string, Topic> };

/** A reassignment in progress, as the controller lists it. */
export type Move = TopicPartition & { replicas: Replicas; adding: Replicas; removing: Replicas };

export type LogDir = {
  path: string;
  offline: boolean;
  /** The volume that holds the directory, which it may share with others. */
  volume?: { totalBytes: number; usableBytes: number };
  /** Local bytes by topic and partition. */
  sizes: ReadonlyMap<string, ReadonlyMap<number, number>>;
};

export type Resource = { type: 'topic' | 'broker'; name: string };

/**
 * `own` is false for a value that is inherited: from the cluster's default, a properties file or Kafka itself.
 * `beneath` is what an own value hides. It is known only where every setting was read, and Kafka says.
 */
export type Setting = { value: string; own: boolean; beneath?: string };
export type Settings = Readonly<Record<string, Setting>>;

export type Group = {
  id: string;
  protocol: 'classic' | 'consumer' | 'share' | 'streams';
  /** Each live member's partitions by topic. A topic that is subscribed to but not yet assigned has none. */
  members: readonly ReadonlyMap<string, readonly number[]>[];
  /** Absent where Kafka does not say. */
  rights?: ReadonlySet<Right>;
};

/** Offsets are 64-bit, so they travel as strings. */
export type Offset = TopicPartition & { offset: string };

export const partitionKey = ({ topic, partition }: TopicPartition): string => `${topic}:${partition}`;

export const numbersOf = (partitions: readonly { partition: number }[]): number[] =>
  partitions.map(({ partition }) => partition);

/** Each topic once, in the order in which they first appear. */
export const topicsIn = (items: readonly { topic: string }[]): string[] => uniq(items.map(({ topic }) => topic));

/** Each number once, as brokers and partitions are listed for people. */
export const ascending = (numbers: Iterable<number>): number[] => [...new Set(numbers)].sort((a, b) => a - b);

export const brokerIds = ({ brokers }: Layout): BrokerId[] => brokers.map(({ id }) => id);

/** Empty for a topic that is not there. */
export const partitionsIn = ({ topics }: Layout, topic: string): readonly Partition[] =>
  topics.get(topic)?.partitions ?? [];

export const inSyncOn = (layout: Layout, { topic, partition }: TopicPartition): Replicas =>
  partitionsIn(layout, topic)[partition]?.isr ?? [];

export const ailingTopics = ({ topics }: Layout): Topic[] =>
  [...topics.values()].filter(({ partitions }) =>
    partitions.some(({ leader, replicas, isr }) => leader === undefined || isr.length < replicas.length),
  );
