import { Cursor, type Dialect } from './cursor.ts';
import { type Fields, type Struct, struct, type Type } from './types.ts';

export type Api<Request, Response> = {
  name: string;
  key: number;
  /** The oldest and newest that Steward speaks. */
  versions: readonly [number, number];
  flexibleSince: number;
  /** It changes something, so it is never sent twice. */
  writes?: true;
  /** The broker passes it on to the controller, and answers nothing else on that connection meanwhile. */
  forwarded?: true;
  /** It keeps a broker busy for long enough that others should not queue behind it. */
  isBulky?(request: Request): boolean;
  request: Type<Request>;
  response: Type<Response>;
};

export function api<Request extends Fields, Response extends Fields>(
  declaration: Omit<Api<Struct<Request>, never>, 'request' | 'response'> & { request: Request; response: Response },
): Api<Struct<Request>, Struct<Response>> {
  return { ...declaration, request: struct(declaration.request), response: struct(declaration.response) };
}

/** kafkajs knows only the classic headers, so the tags that end a flexible one travel with the body. */
export function encode<T>(type: Type<T>, value: T, dialect: Dialect): Buffer {
  const cursor = new Cursor(Buffer.alloc(256), dialect);
  cursor.writeNoTags();
  type.write(cursor, value);
  return cursor.buffer.subarray(0, cursor.offset);
}

export function decode<T>(type: Type<T>, message: Buffer, dialect: Dialect): T {
  const cursor = new Cursor(message, dialect);
  cursor.skipTags();
  return type.read(cursor);
}
