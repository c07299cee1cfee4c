import type {
  BrokerId,
  Group,
  Layout,
  LogDir,
  Move,
  Offset,
  Replicas,
  Resource,
  Right,
  Settings,
  TopicPartition,
} from './cluster.ts';

/** Why Kafka, or the way to one broker, failed one item. `code` is Kafka's name for the error, or UNREACHABLE. */
export type Failure = { code: string; message: string; transient: boolean };

export type Answer<T> = { ok: true; value: T } | { ok: false; failure: Failure };

/** A log's first offset, its high watermark, or where its oldest open transaction starts. */
export type Edge = 'start' | 'end' | 'stable';

/** `time` is by the producer's clock. */
export type Found = TopicPartition & { record: { offset: string; time: number } | undefined };

/**
 * A call that fails as a whole throws `Unreachable` or `Denied`. One silent broker or one leaderless partition fails
 * only its own items. Reading never creates a topic. An empty list asks for nothing and sends nothing.
 */
export type KafkaReader = {
  /** Without names, every topic; with an empty list, just the brokers. Unknown and hidden topics are absent. */
  layout(topics?: readonly string[]): Promise<Layout>;
  moves(): Promise<Move[]>;
  /** Without `only`, the sizes of every partition. */
  logDirs(brokers: readonly BrokerId[], only?: readonly TopicPartition[]): Promise<Map<BrokerId, Answer<LogDir[]>>>;
  /** One answer per resource, in order. Without `keys`, every setting. Unset and secret ones are absent. */
  settings(resources: readonly Resource[], keys?: readonly string[]): Promise<Answer<Settings>[]>;
  clusterRights(): Promise<ReadonlySet<Right>>;
  /** Groups of every protocol that read topics, stopped ones included. Throws unless every live broker answers. */
  groups(): Promise<Group[]>;
  /** Each group's committed offsets. Share groups keep theirs apart: the first record that is not yet done with. */
  committed(groups: readonly string[], kind?: 'share'): Promise<Map<string, Offset[]>>;
  /** Here and below, a partition with no reachable leader is absent. */
  offsets(partitions: readonly TopicPartition[], edge: Edge): Promise<Offset[]>;
  /** The record with the latest timestamp, or the first at or after a time. */
  findRecords(partitions: readonly TopicPartition[], which: 'newest' | number): Promise<Found[]>;
  /** These three ask what Kafka would say to a write, and change nothing. */
  wouldCreate: KafkaWriter['createTopic'];
  wouldConfigure: KafkaWriter['configure'];
  allowsDeletion(): Promise<boolean>;
};

export type Writes = {
  /** `null` cancels the partition's move. Cancelling a move that has just ended is no failure. */
  reassign: TopicPartition & { replicas: Replicas | null };
  /** `null` deletes the setting. Settings that are not named are left alone. */
  configure: { resource: Resource; settings: Readonly<Record<string, string | null>> };
  /** `count` is the new total; `added` places each new partition. */
  addPartitions: { topic: string; count: number; added: readonly Replicas[] };
  /** A preferred election. One that is not needed is no failure. */
  elect: TopicPartition;
  /** For a group with no members. `null` removes its offset. */
  commit: TopicPartition & { group: string; offset: string | null };
  createTopic: { topic: string; assignment: readonly Replicas[]; settings: Readonly<Record<string, string>> };
  /** By id alone, so a namesake is safe. A topic that has already gone is no failure. */
  deleteTopic: { topic: string; id: string };
  /** Deletes the records before the offset. */
  truncate: Offset;
};

export type Rejection<Item> = { item: Item; failure: Failure };

/** Each call is sent once, never retried, and returns the items that Kafka did not take. */
export type KafkaWriter = { [K in keyof Writes]: (items: readonly Writes[K][]) => Promise<Rejection<Writes[K]>[]> };

export type Kafka = KafkaReader & KafkaWriter & { close(): Promise<void> };

/** PEM texts, or a PKCS12 store in base64. Without `ca`, the system's authorities are trusted. */
export type Tls = { ca?: string; cert?: string; key?: string; pfx?: string; passphrase?: string; anyHost?: boolean };

export type PasswordLogin = {
  mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
  username: string;
  password: string;
};

export type OAuthLogin = {
  mechanism: 'oauthbearer';
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
  extensions?: Record<string, string>;
  /** The standard wants the id and secret percent-encoded. Kafka's own client does that only when told to. */
  urlEncode?: boolean;
};

export type MskLogin = {
  mechanism: 'aws-msk-iam';
  region?: string;
  profile?: string;
  roleArn?: string;
  roleSession?: string;
};

/** Plain data, since it crosses to the planning thread. */
export type KafkaAccess = { brokers: readonly string[]; tls?: Tls; sasl?: PasswordLogin | OAuthLogin | MskLogin };
