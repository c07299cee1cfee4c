import { setImmediate as nextTurn } from 'node:timers/promises';
import { AT, type Batch, codecOf, FLAG } from './batch.ts';
import { COMPRESSION } from './compression.ts';
import { Reader } from './varint.ts';

/** A record. Its `body` is its key, value and headers as they are on the wire, the same in any batch. */
export type Entry = { offset: bigint; time: bigint; body: Buffer };

/** A record's length takes at most five bytes, and no record is shorter than that. */
const LENGTH_BYTES = 5;
const MOST_AT_ONCE = 2000;
const BUSY_MS = 10;
let restedAt = 0;

/** A batch's records, some at a time, with the times that a consumer would see. It lets other work run meanwhile. */
export async function* entriesOf(batch: Batch): AsyncGenerator<Entry[]> {
  const appended = batch.flags & FLAG.appendTime ? batch.bytes.readBigInt64BE(AT.maxTime) : undefined;
  const baseTime = batch.bytes.readBigInt64BE(AT.baseTime);
  let held: Buffer[] = [];
  let missing = LENGTH_BYTES;
  let count = 0;

  function take(reader: Reader): Entry[] {
    const entries: Entry[] = [];
    while (entries.length < MOST_AT_ONCE) {
      const start = reader.at;
      const end = reader.bytes.length - start < LENGTH_BYTES ? start + LENGTH_BYTES : reader.int() + reader.at;
      missing = end - reader.bytes.length;
      if (missing > 0) {
        held = start < reader.bytes.length ? [reader.bytes.subarray(start)] : [];
        break;
      }
      // Past the record's attributes, which are unused.
      reader.at++;
      const time = BigInt.asIntN(64, baseTime + reader.long());
      const offset = batch.base + BigInt(reader.int());
      entries.push({ offset, time: appended ?? time, body: reader.bytes.subarray(reader.at, end) });
      reader.at = end;
    }
    count += entries.length;
    return entries;
  }

  for await (const piece of COMPRESSION[codecOf(batch)].unpack(batch.bytes.subarray(AT.records))) {
    held.push(piece);
    missing -= piece.length;
    if (missing > 0) continue;
    const reader = new Reader(held.length > 1 ? Buffer.concat(held) : piece);
    while (missing <= 0) {
      yield take(reader);
      if (performance.now() - restedAt < BUSY_MS) continue;
      await nextTurn();
      restedAt = performance.now();
    }
  }
  if (count !== batch.count) throw new RangeError(`A batch of ${batch.count} records held ${count}`);
}

export const keyOf = ({ body }: Entry): Buffer | null => new Reader(body).field();

export function fieldsOf({ body }: Entry) {
  const reader = new Reader(body);
  return { key: reader.field(), value: reader.field(), headers: body.subarray(reader.at) };
}
