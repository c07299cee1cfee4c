import { crc32c } from '@node-rs/crc32';
import { Denied, present, Unreachable } from '../../domain/errors.ts';
import { CODECS, type Codec } from './compression.ts';
import { Reader } from './varint.ts';

/** Where each field of a batch's header starts. */
export const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTime: 27,
  maxTime: 35,
  producerId: 43,
  producerEpoch: 51,
  sequence: 53,
  count: 57,
  records: 61,
} as const;

export const FLAG = { codec: 0x07, appendTime: 0x08, transactional: 0x10, control: 0x20, deleteHorizon: 0x40 } as const;

export const MAGIC = 2;

/** `next` is the offset after it. Compaction can leave it with fewer records than offsets, or with none. */
export type Batch = { bytes: Buffer; base: bigint; next: bigint; count: number; flags: number };

export const batchOf = (bytes: Buffer): Batch => {
  const base = bytes.readBigInt64BE(AT.baseOffset);
  const next = base + BigInt(bytes.readInt32BE(AT.lastOffsetDelta) + 1);
  return { bytes, base, next, count: bytes.readInt32BE(AT.count), flags: bytes.readInt16BE(AT.attributes) };
};

export const codecOf = ({ flags }: Batch): Codec => present(CODECS[flags & FLAG.codec], 'a known compression codec');

export const producerOf = ({ bytes }: Batch): bigint => bytes.readBigInt64BE(AT.producerId);

/** A marker is one uncompressed record, whose key is a version and a type. Compaction may have emptied it. */
export function isAbortMarker({ bytes, count }: Batch): boolean {
  if (count === 0) return false;
  const reader = new Reader(bytes.subarray(AT.records));
  // Its length, attributes, time and offset.
  for (let field = 0; field < 4; field++) reader.int();
  return reader.field()?.readInt16BE(2) === 0;
}

const checksum = (bytes: Buffer) => crc32c(bytes.subarray(AT.attributes));

/** The whole batches of a fetch, which may end with part of one. `where` names the partition. */
export function splitBatches(fetched: Buffer, where: string): Batch[] {
  const batches: Batch[] = [];
  for (let at = 0; at + AT.magic < fetched.length; ) {
    const end = at + AT.leaderEpoch + fetched.readInt32BE(at + AT.length);
    if (end > fetched.length) break;
    if (fetched[at + AT.magic] !== MAGIC) {
      throw new Denied(`Steward cannot read ${where}, which holds records in the format of Kafka 0.10 or older`);
    }
    const bytes = fetched.subarray(at, end);
    // A copy gets a new checksum, which would hide the damage for good.
    if (bytes.length < AT.records || checksum(bytes) !== bytes.readUInt32BE(AT.crc)) {
      throw new Unreachable(`The batch at offset ${fetched.readBigInt64BE(at)} of ${where} fails its checksum`);
    }
    batches.push(batchOf(bytes));
    at = end;
  }
  return batches;
}

/** Whether another topic would take it as it is, and show the same records at the same times. */
export const isPortable = ({ base, next, count, flags }: Batch): boolean =>
  BigInt(count) === next - base && (flags & (FLAG.appendTime | FLAG.deleteHorizon)) === 0;

export type Producer = { producerId: bigint; producerEpoch: number };

/** Makes a batch part of this producer's transaction, in place. */
export const stamp = (batch: Batch, producer: Producer, sequence: number): Buffer =>
  seal({ ...batch, flags: batch.flags | FLAG.transactional }, producer, sequence);

export function seal({ bytes, flags }: Batch, { producerId, producerEpoch }: Producer, sequence: number): Buffer {
  bytes.writeBigInt64BE(0n, AT.baseOffset);
  bytes.writeInt32BE(-1, AT.leaderEpoch);
  bytes.writeInt16BE(flags, AT.attributes);
  bytes.writeBigInt64BE(producerId, AT.producerId);
  bytes.writeInt16BE(producerEpoch, AT.producerEpoch);
  bytes.writeInt32BE(sequence, AT.sequence);
  bytes.writeUInt32BE(checksum(bytes), AT.crc);
  return bytes;
}
