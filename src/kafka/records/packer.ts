import { AT, type Batch, batchOf, MAGIC } from './batch.ts';
import { CODECS, COMPRESSION, type Codec } from './compression.ts';
import type { Entry } from './entries.ts';
import { writeInt, writeLong } from './varint.ts';

/** The most that a record's length, attributes, time and offset can take. */
const PREFIX_BYTES = 21;
const deltas = Buffer.alloc(PREFIX_BYTES);

/** Gathers records into one new batch. */
export class Packer {
  count = 0;
  /** Before compression. */
  size: number = AT.records;
  private bytes = Buffer.allocUnsafe(2048);
  private codec: Codec = 'none';
  private baseTime = 0n;
  private maxTime = 0n;

  sizeWith({ body }: Entry): number {
    return this.size + PREFIX_BYTES + body.length;
  }

  /** Where records came compressed in different ways, the last of those ways serves for all. */
  add(entry: Entry, codec: Codec): void {
    const { time, body } = entry;
    if (this.sizeWith(entry) > this.bytes.length) this.grow(this.sizeWith(entry));
    if (codec !== 'none') this.codec = codec;
    if (this.count === 0) this.baseTime = time;
    if (this.count === 0 || time > this.maxTime) this.maxTime = time;
    const prefix = writeInt(deltas, writeLong(deltas, 1, time - this.baseTime), this.count++);
    const start = writeInt(this.bytes, this.size, prefix + body.length);
    for (let at = 0; at < prefix; at++) this.bytes[start + at] = deltas[at] ?? 0;
    this.bytes.set(body, start + prefix);
    this.size = start + prefix + body.length;
  }

  private grow(needed: number): void {
    const larger = Buffer.allocUnsafe(Math.max(needed, 4 * this.bytes.length));
    this.bytes.copy(larger, 0, 0, this.size);
    this.bytes = larger;
  }

  /** It still needs a `stamp`. */
  async finish(): Promise<Batch> {
    const plain = this.bytes.subarray(AT.records, this.size);
    const packed = await COMPRESSION[this.codec].pack(plain);
    const bytes =
      packed === plain ? this.bytes.subarray(0, this.size) : Buffer.concat([Buffer.alloc(AT.records), packed]);
    bytes.fill(0, 0, AT.records);
    bytes.writeInt32BE(bytes.length - AT.leaderEpoch, AT.length);
    bytes.writeInt8(MAGIC, AT.magic);
    bytes.writeInt16BE(CODECS.indexOf(this.codec), AT.attributes);
    bytes.writeInt32BE(this.count - 1, AT.lastOffsetDelta);
    bytes.writeBigInt64BE(this.baseTime, AT.baseTime);
    bytes.writeBigInt64BE(this.maxTime, AT.maxTime);
    bytes.writeInt32BE(this.count, AT.count);
    return batchOf(bytes);
  }
}
