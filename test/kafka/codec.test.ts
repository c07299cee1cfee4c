import { mapValues } from 'es-toolkit';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decode, encode } from '../../src/kafka/wire/api.ts';
import { Cursor } from '../../src/kafka/wire/cursor.ts';
import { array, int16, int32, nullable, since, string, struct, structs } from '../../src/kafka/wire/types.ts';
import { APIS } from './apis.ts';

const RUNS = { seed: 20_240_607, numRuns: 40 };
const FLEXIBLE = { version: 0, flexible: true };
const CLASSIC = { version: 0, flexible: false };

const buffers = (size) => fc.uint8Array(size).map((bytes) => Buffer.from(bytes));
const signed = (bits) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });
const PRIMITIVES = {
  bool: fc.boolean(),
  int8: signed(8),
  int16: signed(16),
  int32: signed(32),
  uint16: fc.nat(0xffff),
  int64: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  uuid: buffers({ minLength: 16, maxLength: 16 }).map((bytes) => bytes.toString('base64url')),
  string: fc.string({ unit: 'binary', maxLength: 60, size: 'max' }),
  bytes: buffers({ maxLength: 300, size: 'max' }),
  records: buffers({ maxLength: 300, size: 'max' }),
};

function valuesOf(shape) {
  const values = shape.fields
    ? fc.record(mapValues(shape.fields, valuesOf), { noNullPrototype: true })
    : shape.item
      ? fc.array(valuesOf(shape.item), { maxLength: 2 })
      : PRIMITIVES[shape.name];
  return shape.nullable ? fc.option(values) : values;
}

it.each(APIS)('reads back any $name that it wrote', ({ request, response, versions }) => {
  for (const type of [request, response]) {
    const roundTrip = fc.property(valuesOf(type.shape), fc.boolean(), (value, flexible) => {
      const dialect = { version: versions[1], flexible };
      expect(decode(type, encode(type, value, dialect), dialect)).toEqual(value);
    });
    fc.assert(roundTrip, RUNS);
  }
});

it('skips unknown tagged fields in the header and in every struct', () => {
  const type = struct({ items: structs({ name: string, id: int32 }), last: int16 });
  const tags = fc.array(fc.tuple(fc.nat(100_000), PRIMITIVES.bytes), { maxLength: 3 });
  const skipsTags = fc.property(valuesOf(type.shape), tags, (value, tagged) => {
    const cursor = new Cursor(Buffer.alloc(0), FLEXIBLE);
    cursor.writeNoTags = () => {
      cursor.writeVarint(tagged.length);
      for (const [tag, data] of tagged) {
        cursor.writeVarint(tag);
        cursor.writeVarint(data.length);
        const at = cursor.reserve(data.length);
        data.copy(cursor.buffer, at);
      }
    };
    cursor.writeNoTags();
    type.write(cursor, value);
    expect(decode(type, cursor.buffer.subarray(0, cursor.offset), FLEXIBLE)).toEqual(value);
  });
  fc.assert(skipsTags, RUNS);
});

it.each([
  ['classic', CLASSIC, '0002 6869 ffffffff 00000001 00000007'],
  ['flexible', FLEXIBLE, '00 03 6869 00 02 00000007 00'],
])('writes the %s layout byte for byte', (_, dialect, hex) => {
  const type = struct({ text: string, none: nullable(array(int32)), some: array(int32) });
  expect(encode(type, { text: 'hi', none: null, some: [7] }, dialect).toString('hex')).toBe(hex.replaceAll(' ', ''));
});

it('leaves a later field out of an earlier version', () => {
  const type = struct({ kind: since(1, string, 'classic') });
  const message = encode(type, { kind: 'share' }, CLASSIC);
  expect(message).toHaveLength(0);
  expect(decode(type, message, CLASSIC)).toEqual({ kind: 'classic' });
});

it('fails on a message that is cut short', () => {
  const message = encode(array(string), ['one', 'two'], FLEXIBLE);
  expect(() => decode(array(string), message.subarray(0, -1), FLEXIBLE)).toThrow('ended early');
});
