// The only file that touches kafkajs's internals, which is why kafkajs is pinned.
import type { Socket } from 'node:net';
import type { ISocketFactory } from 'kafkajs';
import connectionModule from 'kafkajs/src/network/connection.js';
import requestQueueModule from 'kafkajs/src/network/requestQueue/index.js';
import socketFactoryModule from 'kafkajs/src/network/socketFactory.js';
import encoderModule from 'kafkajs/src/protocol/encoder.js';
import handshakeModule from 'kafkajs/src/protocol/requests/saslHandshake/v1/response.js';
import { Refusal } from '../domain/errors.ts';
import type { Credentials } from './credentials.ts';
import { explainClosing, explainLogin, explainSocketError, needsTls, TLS_ALERT } from './diagnosis.ts';

type Versions = Record<number, { minVersion: number; maxVersion: number }>;
type RequestQueue = { pending: unknown[]; scheduleCheckPendingRequests: (this: RequestQueue) => void };
type Inner = {
  connect(): Promise<unknown>;
  setVersions(versions: Versions): void;
  setSupportAuthenticationProtocol(supported: boolean): void;
  authenticate(): Promise<void>;
  send(exchange: { request: object; response: object }): Promise<Buffer>;
  rejectRequests(error: Error): void;
};

const InnerConnection = connectionModule as new (options: object) => Inner;
const Encoder = encoderModule as new () => { writeBuffer(buffer: Buffer): unknown };
const openSocket = (socketFactoryModule as () => ISocketFactory)();
const queue = (requestQueueModule as { prototype: RequestQueue }).prototype;

// kafkajs re-arms this timer every millisecond even when nothing is waiting for it.
const { scheduleCheckPendingRequests } = queue;
queue.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

// kafkajs would throw away the list of mechanisms that comes with a refusal.
const handshake = handshakeModule as {
  parse: (answer: { enabledMechanisms: string[] }) => Promise<unknown>;
};
const parseHandshake = handshake.parse;
handshake.parse = (answer) =>
  parseHandshake(answer).catch((error: unknown) => {
    throw Object.assign(error as Error, { offered: answer.enabledMechanisms });
  });

const ignore = () => undefined;
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore, namespace: (): unknown => logger };
const rawResponse = {
  decode: (payload: Buffer) => ({ payload }),
  parse: ({ payload }: { payload: Buffer }) => payload,
};

/** One socket. Once lost it stays lost, and every call on it fails with the reason. */
export type Connection = {
  connect(): Promise<unknown>;
  logIn(versions: Versions): Promise<void>;
  exchange(apiKey: number, apiVersion: number, body: Buffer): Promise<Buffer>;
  drop(reason: Error): void;
  isLost(): boolean;
};

export function createConnection(address: string, credentials: Credentials): Connection {
  let socket: Socket | undefined;
  let lost: Error | undefined;
  let answers = 0;
  const attempt = () => ({ address, access: credentials.access, socket, answers });

  const socketFactory: ISocketFactory = (options) => {
    socket = openSocket(options).setNoDelay();
    socket.on('error', (error) => drop(explainSocketError(error, attempt())));
    socket.on('end', () => drop(explainClosing(attempt())));
    socket.once('data', (first: Buffer) => first[0] === TLS_ALERT && drop(needsTls(address)));
    return socket;
  };
  const inner = new InnerConnection({
    ...splitAddress(address),
    clientId: 'steward',
    ssl: credentials.ssl,
    // A copy, since kafkajs writes to it.
    sasl: credentials.sasl && { ...credentials.sasl },
    logger,
    socketFactory,
    // The caller keeps time: kafkajs would poll for time-outs, even when idle.
    enforceRequestTimeout: false,
    connectionTimeout: 60_000,
  });

  function drop(reason: Error): void {
    lost ??= reason;
    socket?.destroy(reason);
    inner.rejectRequests(reason);
  }

  /** With the socket intact, kafkajs fails only over credentials: at first, or when a session is renewed. */
  async function guarded<T>(work: () => Promise<T>): Promise<T> {
    if (lost) throw lost;
    return work().catch((error: unknown) => {
      const reason = lost ?? explainLogin(error as Error, attempt());
      drop(reason);
      throw reason;
    });
  }

  return {
    connect: () => guarded(() => inner.connect()),
    logIn(versions) {
      inner.setVersions(versions);
      inner.setSupportAuthenticationProtocol(true);
      return guarded(() => inner.authenticate());
    },
    async exchange(apiKey, apiVersion, body) {
      const request = { apiKey, apiVersion, encode: () => new Encoder().writeBuffer(body) };
      const answer = await guarded(() => inner.send({ request, response: rawResponse }));
      answers++;
      return answer;
    },
    drop,
    isLost: () => lost !== undefined,
  };
}

function splitAddress(address: string): { host: string; port: number } {
  const [, host, port] = /^\[?([^\s/[\]]+)\]?:(\d+)$/.exec(address) ?? [];
  if (host === undefined || Number(port) > 0xffff) {
    throw new Refusal(`"${address}" is not a Kafka broker's address. Write it as host:port.`);
  }
  return { host, port: Number(port) };
}
