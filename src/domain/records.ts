import type { TopicPartition } from './cluster.ts';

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
  /** About a megabyte from `from` on, without waiting for more. Throws `OutOfRange`, `Denied` or `Unreachable`. */
  read(partition: TopicPartition, from: bigint): Promise<Page>;
};
