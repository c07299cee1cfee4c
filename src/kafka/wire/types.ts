import type { Cursor } from './cursor.ts';

/** A field's type in the terms of Kafka's own schemas, against which the tests check it. */
type Shape = { name: string; nullable?: true; since?: number; item?: Shape; fields?: Record<string, Shape> };

export type Type<T> = { shape: Shape; read(cursor: Cursor): T; write(cursor: Cursor, value: T): void };
export type Value<Of> = Of extends Type<infer T> ? T : never;
export type Fields = Record<string, Type<unknown>>;
export type Struct<Of extends Fields> = { readonly [Name in keyof Of]: Value<Of[Name]> };

/** A type that starts with its length, which is -1 for null. */
type Prefixed<T> = Type<T> & { prefix: Type<number> };

export const MAX_STRING_BYTES = 0x7fff;

function fixed<T>(
  name: string,
  size: number,
  read: (buffer: Buffer, at: number) => T,
  write: (buffer: Buffer, at: number, value: T) => void,
): Type<T> {
  return {
    shape: { name },
    read: (cursor) => read(cursor.buffer, cursor.take(size)),
    write(cursor, value) {
      const at = cursor.reserve(size);
      write(cursor.buffer, at, value);
    },
  };
}

const integer = (size: number) =>
  fixed(
    `int${8 * size}`,
    size,
    (buffer, at) => buffer.readIntBE(at, size),
    (buffer, at, value) => buffer.writeIntBE(value, at, size),
  );

export const int8 = integer(1);
export const int16 = integer(2);
export const int32 = integer(4);

export const uint16 = fixed(
  'uint16',
  2,
  (buffer, at) => buffer.readUInt16BE(at),
  (buffer, at, value) => buffer.writeUInt16BE(value, at),
);

export const int64 = fixed(
  'int64',
  8,
  (buffer, at) => buffer.readBigInt64BE(at),
  (buffer, at, value) => buffer.writeBigInt64BE(value, at),
);

export const bool = fixed(
  'bool',
  1,
  (buffer, at) => buffer[at] !== 0,
  (buffer, at, value) => buffer.writeUInt8(Number(value), at),
);

/** Spelt as Kafka's tools print it. */
export const uuid = fixed(
  'uuid',
  16,
  (buffer, at) => buffer.toString('base64url', at, at + 16),
  (buffer, at, value) => buffer.write(value, at, 16, 'base64url'),
);

const length = (classic: Type<number>): Type<number> => ({
  shape: classic.shape,
  read: (cursor) => (cursor.dialect.flexible ? cursor.readVarint() - 1 : classic.read(cursor)),
  write: (cursor, value) => (cursor.dialect.flexible ? cursor.writeVarint(value + 1) : classic.write(cursor, value)),
});

function sized<T>(
  shape: Shape,
  prefix: Type<number>,
  read: (cursor: Cursor, size: number) => T,
  write: (cursor: Cursor, value: T, writeSize: (size: number) => void) => void,
): Prefixed<T> {
  return {
    shape,
    prefix,
    read: (cursor) => read(cursor, Math.max(0, prefix.read(cursor))),
    write: (cursor, value) => write(cursor, value, (size) => prefix.write(cursor, size)),
  };
}

export const string = sized(
  { name: 'string' },
  length(int16),
  (cursor, size) => cursor.buffer.toString('utf8', cursor.take(size), cursor.offset),
  (cursor, value, writeSize) => {
    const size = Buffer.byteLength(value);
    if (size > MAX_STRING_BYTES) throw new RangeError(`Kafka takes no text longer than ${MAX_STRING_BYTES} bytes`);
    writeSize(size);
    const at = cursor.reserve(size);
    cursor.buffer.write(value, at);
  },
);

export const bytes = sized<Buffer>(
  { name: 'bytes' },
  length(int32),
  (cursor, size) => cursor.buffer.subarray(cursor.take(size), cursor.offset),
  (cursor, value, writeSize) => {
    writeSize(value.length);
    const at = cursor.reserve(value.length);
    value.copy(cursor.buffer, at);
  },
);

export const array = <T>(item: Type<T>) =>
  sized<readonly T[]>(
    { name: 'array', item: item.shape },
    length(int32),
    (cursor, size) => {
      const items: T[] = [];
      while (items.length < size) items.push(item.read(cursor));
      // An array that has grown keeps room for 16 more, and most of Kafka's hold two or three.
      return items.slice();
    },
    (cursor, items, writeSize) => {
      writeSize(items.length);
      for (const value of items) item.write(cursor, value);
    },
  );

/** Fields travel in the order in which they are declared. */
export function struct<Of extends Fields>(fields: Of): Type<Struct<Of>> {
  const entries = Object.entries(fields).map(([name, type]) => ({ name, type }));
  return {
    shape: { name: 'struct', fields: Object.fromEntries(entries.map(({ name, type }) => [name, type.shape])) },
    read(cursor) {
      const value: Record<string, unknown> = {};
      for (const { name, type } of entries) value[name] = type.read(cursor);
      cursor.skipTags();
      return value as Struct<Of>;
    },
    write(cursor, value) {
      for (const { name, type } of entries) type.write(cursor, value[name]);
      cursor.writeNoTags();
    },
  };
}

export const structs = <Of extends Fields>(fields: Of) => array(struct(fields));

export function nullable<T>(type: Prefixed<T>): Type<T | null> {
  return {
    shape: { ...type.shape, nullable: true },
    read(cursor) {
      const start = cursor.offset;
      if (type.prefix.read(cursor) < 0) return null;
      cursor.offset = start;
      return type.read(cursor);
    },
    write: (cursor, value) => (value === null ? type.prefix.write(cursor, -1) : type.write(cursor, value)),
  };
}

/** A struct has no length to make negative, so one that may be null starts with a marker. */
export function nullableStruct<Of extends Fields>(fields: Of): Type<Struct<Of> | null> {
  const type = struct(fields);
  return {
    shape: { ...type.shape, nullable: true },
    read: (cursor) => (int8.read(cursor) < 0 ? null : type.read(cursor)),
    write(cursor, value) {
      int8.write(cursor, value === null ? -1 : 1);
      if (value !== null) type.write(cursor, value);
    },
  };
}

/** A field that earlier versions lack: it is not sent there, and reads as `absent`. */
export function since<T>(version: number, type: Type<T>, absent: NoInfer<T>): Type<T> {
  return {
    shape: { ...type.shape, since: version },
    read: (cursor) => (cursor.dialect.version < version ? absent : type.read(cursor)),
    write(cursor, value) {
      if (cursor.dialect.version >= version) type.write(cursor, value);
    },
  };
}
