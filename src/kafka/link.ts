import { Unreachable } from '../domain/errors.ts';
import { ApiVersions } from './apis/cluster.ts';
import { type Connection, createConnection } from './connection.ts';
import type { Credentials } from './credentials.ts';
import { BrokerAway } from './failure.ts';
import { openSession, PROMPT_MS, type Send, silence, within } from './session.ts';

/** The way to one broker's address. It reconnects on demand. */
export type Link = {
  send: Send;
  /** Resolves once the broker has shown that it is alive. */
  reach(): Promise<unknown>;
  close(): void;
};

/** A broker answers each connection in order, so what is slow or may wait for the controller has another. */
type Lane = 'direct' | 'bulk' | 'forwarded' | 'ping';

export const CONTROLLER_MS = 9000;
const BUSY_BROKER_MS = 30_000;
const PING_EVERY_MS = 500;
/** So that one call does not wait for the same silent broker twice. */
const SHUN_MS = 500;

export function createLink(address: string, credentials: Credentials): Link {
  const lanes = new Map<Lane, { connection: Connection; session: Promise<Send> }>();
  let shunnedUntil = 0;
  let closed = false;

  async function open(lane: Lane) {
    // Outside every time limit, or a slow token service would pass for a dead broker.
    if (!closed && lanes.get(lane)?.connection.isLost() !== false) await credentials.prepare?.();
    if (closed) throw new Unreachable('The Kafka client has been closed');
    if (performance.now() < shunnedUntil) throw new BrokerAway(silence(address).message, false);
    let current = lanes.get(lane);
    if (!current || current.connection.isLost()) {
      const connection = createConnection(address, credentials);
      current = { connection, session: openSession(connection, address) };
      lanes.set(lane, current);
    }
    try {
      return { connection: current.connection, send: await current.session };
    } catch (error) {
      current.connection.drop(error as Error);
      throw error instanceof BrokerAway ? new BrokerAway(error.message, false) : error;
    }
  }

  async function ping() {
    const { connection, send } = await open('ping');
    await within(PROMPT_MS, send(ApiVersions, {}), () => connection.drop(silence(address)));
  }

  /** A large answer can take many seconds, so a slow broker is told from a frozen one by asking it something trivial. */
  async function whileAlive<T>(work: Promise<T>, connection: Connection): Promise<T> {
    let waiting = true;
    const timer = setTimeout(() => {
      ping().then(
        () => waiting && timer.refresh(),
        () => {
          if (!waiting) return;
          shunnedUntil = performance.now() + SHUN_MS;
          connection.drop(silence(address));
        },
      );
    }, PING_EVERY_MS);
    try {
      return await work;
    } finally {
      waiting = false;
      clearTimeout(timer);
    }
  }

  return {
    async send(api, request) {
      const { connection, send } = await open(api.forwarded ? 'forwarded' : api.isBulky?.(request) ? 'bulk' : 'direct');
      const answer = whileAlive(send(api, request), connection);
      return api.forwarded
        ? within(CONTROLLER_MS, answer, () =>
            connection.drop(new Unreachable(`Kafka's controller did not answer through the broker at ${address}`)),
          )
        : within(BUSY_BROKER_MS, answer, () => connection.drop(silence(address)));
    },
    reach: () => (lanes.get('direct')?.connection.isLost() === false ? ping() : open('direct')),
    close() {
      closed = true;
      for (const { connection } of lanes.values()) connection.drop(new Unreachable('The Kafka client has been closed'));
    },
  };
}
