import type { TopicPartition } from './cluster.ts';
import type { Forwarding } from './migration.ts';

/** As a read-committed consumer sees it. `headers` is their bytes on the wire, count included. */
export type KafkaRecord = {
  offset: bigint;
  time: number;
  key: Buffer | null;
  value: Buffer | null;
  headers: Buffer;
  /** The id in its batch; -1 for a producer that is not idempotent. */
  producer: string;
};

/** `next` is past any markers and aborted records that follow. It equals `from` only where nothing more is readable. */
export type Page = { records: KafkaRecord[]; next: bigint };

/** The offset that was asked for is no longer in the log, or not yet. */
export class OutOfRange extends Error {}

export type RecordReader = {
  /**
   * Up to about a megabyte from `from` on, without waiting for more; with `most`, a small page of no more records than
   * that. Throws `OutOfRange`, `Denied` or `Unreachable`.
   */
  read(partition: TopicPartition, from: bigint, most?: number): Promise<Page>;
};

export type RecordSource = RecordReader & {
  /** The rights that a copy into this topic would lack, in words. It writes nothing, and the topic need not exist. */
  rightsLacking(target: string): Promise<string[]>;
};

/** How far a write got. `bytes` are the old topic's, and `readTo` is just past the last record, if there was any. */
export type Copied = { position: bigint; readTo?: bigint; records: number; bytes: number };

/** Committed records that have been fetched, from a log that was readable up to `stable`. */
export type Load = {
  stable: bigint;
  /** Adds those before that offset to the transaction. It may stop short, so as to keep the transaction brief. */
  write(before?: bigint): Promise<Copied>;
};

/** By new partition: the offset of a transaction's first record there, and the one after its last. */
export type Written = ReadonlyMap<number, { start: bigint; end: bigint }>;

/** One lane's transactional producer. Only `Denied` and `OutOfRange` are failures for good. */
export type Copier = {
  producer: string;
  committed(): Promise<{ position: bigint; note: string } | undefined>;
  fetch(from: bigint, maxBytes: number): Promise<Load>;
  /** The position and whatever has been written since the last commit take effect together, or not at all. */
  commit(position: bigint, note: string): Promise<Written>;
};

export type Course = Pick<Forwarding, 'source' | 'target' | 'partitioner'>;

export type Records = RecordSource & {
  /** Fences the lane's earlier producers and settles their transaction first. What `work` leaves open is aborted. */
  copying<T>(course: Course, partition: number, work: (copier: Copier) => Promise<T>): Promise<T>;
};
