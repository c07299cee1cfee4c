import { crc32c } from '@node-rs/crc32';
import { range } from 'es-toolkit';
import fc from 'fast-check';
import encodeRecord from 'kafkajs/src/protocol/recordBatch/record/v0/index.js';
import { compressSync } from 'snappy';
import { describe, expect, it } from 'vitest';
import { AT, batchOf, FLAG, isPortable, splitBatches, stamp } from '../../src/kafka/records/batch.ts';
import { CODECS, COMPRESSION } from '../../src/kafka/records/compression.ts';
import { entriesOf } from '../../src/kafka/records/entries.ts';
import { committedOnly, pageOf } from '../../src/kafka/records/fetch.ts';
import { Packer } from '../../src/kafka/records/packer.ts';

const SEEDED = { seed: 8, numRuns: 60 };

/** By kafkajs's encoder, less the four bytes that follow the length of a first record. */
function bodyOf(record) {
  const { buffer } = encodeRecord(record);
  return buffer.subarray(buffer.findIndex((byte) => byte < 0x80) + 4);
}

async function pack(entries, codec, { base = 0n, producerId = 7n, flags = FLAG.transactional } = {}) {
  const packer = new Packer();
  for (const entry of entries) packer.add(entry, codec);
  const bytes = stamp(await packer.finish(), { producerId, producerEpoch: 0 }, 0);
  bytes.writeBigInt64BE(base);
  bytes.writeInt16BE(CODECS.indexOf(codec) | flags, AT.attributes);
  bytes.writeUInt32BE(crc32c(bytes.subarray(AT.attributes)), AT.crc);
  return batchOf(bytes);
}

async function unpack(batch) {
  const all = [];
  for await (const entries of entriesOf(batch)) all.push(...entries);
  return all;
}

const plain = (count, value = 'v') =>
  range(count).map((at) => ({ time: BigInt(at), body: bodyOf({ key: 'k', value }) }));
const hex = (bytes) => bytes?.toString('base64') ?? null;

const field = fc.option(
  fc.oneof(
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.nat(150_000).map((size) => Buffer.alloc(size, 'abc')),
  ),
);
const time = fc.oneof(fc.bigInt(-1n, 2n ** 63n - 1n), fc.bigInt(1_700_000_000_000n, 1_700_000_001_000n));
const records = fc.array(fc.record({ key: field, value: field, time }), { minLength: 1 });

describe.each(CODECS)('%s', (codec) => {
  it('keeps keys, values, headers and times, wherever the pieces break', () =>
    fc.assert(
      fc.asyncProperty(records, fc.bigInt(0n, 2n ** 62n), async (given, base) => {
        const entries = given.map(({ time, ...fields }) => ({
          time,
          body: bodyOf({ ...fields, headers: { h: 'x' } }),
        }));
        const batches = splitBatches((await pack(entries, codec, { base })).bytes, 'here');
        expect((await unpack(batches[0])).map(({ time }) => time)).toEqual(given.map(({ time }) => time));
        const page = await pageOf({ batches, next: batches[0].next }, base);
        expect(page.records.map((it) => [it.offset, hex(it.key), hex(it.value), it.headers.toString('hex')])).toEqual(
          given.map(({ key, value }, at) => [base + BigInt(at), hex(key), hex(value), '0202680278']),
        );
      }),
      SEEDED,
    ));

  it('reads a batch that unpacks to far more than a page, a page at a time', async () => {
    const batch = await pack(plain(12_000, 'x'.repeat(1000)), codec);
    const offsets = [];
    for (let from = 0n; from < batch.next; ) {
      const page = await pageOf({ batches: [batch], next: batch.next }, from);
      expect(page.records.length).toBeLessThan(4000);
      offsets.push(...page.records.map(({ offset }) => Number(offset)));
      from = page.next;
    }
    expect(offsets).toEqual(range(12_000));
  });
});

it.each(['gzip', 'lz4', 'zstd'])('never holds the whole of what %s unpacks', async (codec) => {
  let total = 0;
  for await (const piece of COMPRESSION[codec].unpack(await COMPRESSION[codec].pack(Buffer.alloc(40e6)))) {
    expect(piece.length).toBeLessThanOrEqual(4 * 2 ** 20);
    total += piece.length;
  }
  expect(total).toBe(40e6);
});

it('ends a page after as many records as were asked for', async () => {
  const page = await pageOf({ batches: [await pack(plain(9), 'none')], next: 9n }, 2n, 3);
  expect([page.records.map(({ offset }) => offset), page.next]).toEqual([[2n, 3n, 4n], 5n]);
});

it('reads snappy without its framing', () => {
  expect([...COMPRESSION.snappy.unpack(compressSync('bare'))].join('')).toBe('bare');
});

it("gives a batch that the broker stamped the broker's time, and does not pass it on as it is", async () => {
  const batch = await pack(plain(3), 'none', { flags: FLAG.appendTime });
  expect((await unpack(batch)).map(({ time }) => time)).toEqual([2n, 2n, 2n]);
  expect(isPortable(batch)).toBe(false);
});

it('drops a partial batch, and refuses a damaged or an ancient one', async () => {
  const { bytes } = await pack(plain(3), 'none');
  for (const cut of range(bytes.length))
    expect(splitBatches(Buffer.concat([bytes, bytes.subarray(0, cut)]), 'here')).toHaveLength(1);
  expect(() => splitBatches(Buffer.from(bytes).fill(9, 70, 71), 'here')).toThrow('fails its checksum');
  expect(() => splitBatches(Buffer.from(bytes).fill(1, AT.magic, AT.magic + 1), 'here')).toThrow('Kafka 0.10');
});

it('keeps just the committed batches of interleaved transactions, from any offset', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.bigInt(1n, 3n), fc.constantFrom('write', 'write', 'commit', 'abort')), { size: 'medium' }),
      fc.nat(20),
      async (steps, from) => {
        const all = [...steps, [1n, 'commit'], [2n, 'abort'], [3n, 'commit']];
        const [log, aborted, committed, open] = [[], [], [], new Map()];
        for (const [at, [producerId, step]] of all.entries()) {
          const base = BigInt(at);
          const own = open.get(producerId) ?? [];
          const marker = [
            { time: 0n, body: bodyOf({ key: Buffer.of(0, 0, 0, Number(step === 'commit')), value: '' }) },
          ];
          const flags = FLAG.transactional | (step === 'write' ? 0 : FLAG.control);
          log.push(await pack(step === 'write' ? plain(1) : marker, 'none', { base, producerId, flags }));
          open.set(producerId, step === 'write' ? [...own, at] : []);
          if (step === 'commit') committed.push(...own);
          if (step === 'abort' && own.length > 0 && at >= from)
            aborted.push({ producerId, firstOffset: BigInt(own[0]) });
        }
        expect(committedOnly(log.slice(from), aborted).map(({ base }) => Number(base))).toEqual(
          committed.filter((at) => at >= from).sort((a, b) => a - b),
        );
      },
    ),
    SEEDED,
  ));
