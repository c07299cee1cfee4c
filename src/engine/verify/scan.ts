import { crc32 } from 'node:zlib';
import type { TopicPartition } from '../../domain/cluster.ts';
import { Unreachable } from '../../domain/errors.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import type { Log } from '../../domain/log.ts';
import type { Forwarding } from '../../domain/migration.ts';
import { type KafkaRecord, OutOfRange, type RecordReader } from '../../domain/records.ts';
import { observeLogs } from '../../operations/reading/observe.ts';

export type Reading = {
  kafka: Pick<KafkaReader, 'offsets'>;
  records: RecordReader;
  now: () => number;
  stop: AbortSignal;
};

/** By partition, and whole. */
export async function logsOf({ kafka }: Reading, { topic, partitions }: Forwarding['source']): Promise<Log[]> {
  const logs = await observeLogs(
    kafka,
    Array.from({ length: partitions }, (_, partition) => ({ topic, partition })),
  );
  if (logs.size < partitions) throw new Unreachable(`a partition of ${topic} has no leader`);
  return [...logs.values()];
}

/**
 * Visits the committed records from `from` up to `to`, a page at a time, and returns whether it saw them all. It goes on
 * past any that retention removes meanwhile: starting again, the reading of a large topic would never end.
 */
export async function scan(
  { kafka, records, stop }: Reading,
  { topic, partition }: TopicPartition,
  [from, to]: [bigint, bigint],
  visit: (record: KafkaRecord) => void,
): Promise<boolean> {
  let whole = true;
  for (let at = from; at < to; ) {
    stop.throwIfAborted();
    const page = await records.read({ topic, partition }, at).catch(async (error: unknown) => {
      if (!(error instanceof OutOfRange)) throw error;
      const [start] = await kafka.offsets([{ topic, partition }], 'start');
      whole = false;
      return { records: [], next: BigInt(start?.offset ?? at) };
    });
    if (page.next <= at)
      throw new Unreachable(`partition ${partition} of ${topic} is not readable past offset ${at} yet`);
    for (const record of page.records) if (record.offset < to) visit(record);
    at = page.next;
  }
  return whole;
}

const frame = Buffer.alloc(16);

/** Folds all of a record into a running checksum, so that order counts too. The lengths tell a tombstone from an empty value. */
export function chain(checksum: number, { time, key, value, headers }: KafkaRecord): number {
  frame.writeDoubleBE(time, 0);
  frame.writeInt32BE(key?.length ?? -1, 8);
  frame.writeInt32BE(value?.length ?? -1, 12);
  return fold(fold(fold(crc32(frame, checksum), key), value), headers);
}

/** zlib takes an empty buffer as a request to start again. */
export const fold = (checksum: number, bytes: Buffer | null): number =>
  bytes?.length ? crc32(bytes, checksum) : checksum;
