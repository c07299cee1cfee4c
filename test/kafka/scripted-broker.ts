import { once } from 'node:events';
import { createServer } from 'node:net';
import { mapValues } from 'es-toolkit';
import { onTestFinished } from 'vitest';
import { api, decode, encode } from '../../src/kafka/wire/api.ts';
import { array, bytes, int16, int64, nullable, string } from '../../src/kafka/wire/types.ts';
import { APIS as OURS } from './apis.ts';

/** kafkajs sends these two itself. */
const login = { versions: [1, 1], flexibleSince: 2 };
const APIS = [
  ...OURS,
  api({
    ...login,
    name: 'SaslHandshake',
    key: 17,
    request: { mechanism: string },
    response: { errorCode: int16, mechanisms: array(string) },
  }),
  api({
    ...login,
    name: 'SaslAuthenticate',
    key: 36,
    request: { authBytes: bytes },
    response: { errorCode: int16, errorMessage: nullable(string), authBytes: bytes, sessionLifetimeMs: int64 },
  }),
];

const ZERO = { bool: false, int64: 0n, string: '', uuid: 'A'.repeat(22), bytes: Buffer.alloc(0) };

/** Fills in the fields that a test did not mention. */
function complete(shape, value) {
  if (value === undefined && shape.nullable) return null;
  if (shape.item) return (value ?? []).map((item) => complete(shape.item, item));
  if (shape.fields) return mapValues(shape.fields, (field, name) => complete(field, value?.[name]));
  return value ?? ZERO[shape.name] ?? 0;
}

const int32 = (value) => Buffer.from(Int32Array.of(value).buffer).swap32();

/**
 * A loopback server for what real Kafka cannot be made to do on cue. `script` answers requests by API name, or
 * returns 'hang up'. `newest` lowers the versions on offer; -1 withdraws the API.
 */
export async function scriptedBroker(script = {}, newest = {}) {
  const sockets = new Set();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('error', () => socket.destroy());
    let unread = Buffer.alloc(0);
    socket.on('data', (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 4 && unread.length >= 4 + unread.readInt32BE()) {
        const end = 4 + unread.readInt32BE();
        if (!broker.frozen) void answer(socket, unread.subarray(4, end));
        unread = unread.subarray(end);
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();

  const handlers = {
    ApiVersions: () => ({
      apiKeys: APIS.map(({ name, key, versions }) => ({ apiKey: key, maxVersion: newest[name] ?? versions[1] })),
    }),
    Metadata: () => ({ brokers: [{ nodeId: 1, ...broker.endpoint }] }),
    ...script,
  };

  async function answer(socket, frame) {
    const api = APIS.find(({ key }) => key === frame.readInt16BE(0));
    const version = frame.readInt16BE(2);
    const dialect = { version, flexible: version >= api.flexibleSince };
    const request = decode(api.request, frame.subarray(10 + frame.readInt16BE(8)), dialect);
    if (api.name !== 'ApiVersions') broker.received.push({ name: api.name, version, request });
    const response = await handlers[api.name]?.(request, socket);
    if (response === 'hang up') return socket.destroy();
    const body = encode(api.response, complete(api.response.shape, response), dialect);
    socket.write(Buffer.concat([int32(4 + body.length), frame.subarray(4, 8), body]));
  }

  const broker = {
    address: `127.0.0.1:${port}`,
    endpoint: { host: '127.0.0.1', port },
    received: [],
    frozen: false,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  onTestFinished(broker.stop);
  return broker;
}
