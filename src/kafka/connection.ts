// The only file that touches kafkajs's internals, which is why kafkajs is pinned.
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { ISocketFactory } from 'kafkajs';
import { Refusal, Unreachable } from '../domain/errors.ts';
import type { KafkaAccess } from '../domain/kafka.ts';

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

const load = createRequire(import.meta.url);
const InnerConnection = load('kafkajs/src/network/connection') as new (options: object) => Inner;
const Encoder = load('kafkajs/src/protocol/encoder') as new () => { writeBuffer(buffer: Buffer): unknown };
const openSocket = (load('kafkajs/src/network/socketFactory') as () => ISocketFactory)();
const queue = (load('kafkajs/src/network/requestQueue') as { prototype: RequestQueue }).prototype;

// kafkajs re-arms this timer every millisecond even when nothing is waiting for it.
const { scheduleCheckPendingRequests } = queue;
queue.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

const ignore = () => undefined;
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore, namespace: (): unknown => logger };
const rawResponse = {
  decode: (payload: Buffer) => ({ payload }),
  parse: ({ payload }: { payload: Buffer }) => payload,
};

/** One broker is out of reach; others may not be. Unless `sent`, it cannot have seen the request. */
export class BrokerAway extends Unreachable {
  readonly sent: boolean;

  constructor(message: string, sent = true) {
    super(message);
    this.sent = sent;
  }
}

/** One socket. Once lost it stays lost, and every call on it fails with the reason. */
export type Connection = {
  connect(): Promise<unknown>;
  logIn(versions: Versions): Promise<void>;
  exchange(apiKey: number, apiVersion: number, body: Buffer): Promise<Buffer>;
  drop(reason: Error): void;
  isLost(): boolean;
};

export function createConnection(address: string, { tls, sasl }: KafkaAccess): Connection {
  let socket: Socket | undefined;
  let lost: Error | undefined;

  const socketFactory: ISocketFactory = (options) => {
    socket = openSocket(options).setNoDelay();
    socket.on('error', (error) => drop(explain(error, address, socket)));
    socket.on('end', () => drop(new BrokerAway(`${address} closed the connection${MISMATCH_HINT}`)));
    return socket;
  };
  const inner = new InnerConnection({
    ...splitAddress(address),
    clientId: 'steward',
    ssl: tls,
    // A copy, since kafkajs writes to it.
    sasl: sasl && { ...sasl },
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
  async function guarded<T>(work: () => Promise<T>, advice: string): Promise<T> {
    if (lost) throw lost;
    return work().catch((error: unknown) => {
      const reason =
        lost ?? new Refusal(`Could not log in to Kafka at ${address}: ${(error as Error).message}. ${advice}`);
      drop(reason);
      throw reason;
    });
  }

  return {
    connect: () => guarded(() => inner.connect(), TLS_ADVICE),
    logIn(versions) {
      inner.setVersions(versions);
      inner.setSupportAuthenticationProtocol(true);
      return guarded(() => inner.authenticate(), SASL_ADVICE);
    },
    exchange(apiKey, apiVersion, body) {
      const request = { apiKey, apiVersion, encode: () => new Encoder().writeBuffer(body) };
      return guarded(() => inner.send({ request, response: rawResponse }), SASL_ADVICE);
    },
    drop,
    isLost: () => lost !== undefined,
  };
}

const SASL_ADVICE = 'Check the SASL mechanism, username and password.';
const TLS_ADVICE = 'Check the TLS settings: ca, cert and key.';
const MISMATCH_HINT = ', as brokers do when they stop or expect other TLS or SASL settings';

function explain(error: NodeJS.ErrnoException, address: string, socket: Socket | undefined): Error {
  if (socket && 'authorizationError' in socket && socket.authorizationError) {
    return new Refusal(
      `The TLS certificate of Kafka at ${address} is not trusted: ${error.message}. Set the TLS ca to the authority that signed it, and use a host name that it lists.`,
    );
  }
  if (error.code?.startsWith('ERR_SSL_')) {
    return new Refusal(`TLS with Kafka at ${address} failed (${error.code}). ${TLS_ADVICE}`);
  }
  if (error.code === 'ECONNREFUSED') return new BrokerAway(`${address} refused the connection`);
  if (error.code === 'ECONNRESET') return new BrokerAway(`${address} reset the connection${MISMATCH_HINT}`);
  return new BrokerAway(`${address} could not be reached (${error.code ?? error.message})`);
}

function splitAddress(address: string): { host: string; port: number } {
  const [, host, port] = /^\[?([^\s/[\]]+)\]?:(\d+)$/.exec(address) ?? [];
  if (host === undefined || Number(port) > 0xffff) {
    throw new Refusal(`"${address}" is not a Kafka broker's address. Write it as host:port.`);
  }
  return { host, port: Number(port) };
}
