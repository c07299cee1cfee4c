import { ApiVersions } from './apis/cluster.ts';
import type { Connection } from './connection.ts';
import { BrokerAway, failureOf, NotOffered, throwIfFailed } from './failure.ts';
import { type Api, decode, encode } from './wire/api.ts';

/** Sends a request in the newest version that both sides speak. */
export type Send = <Request, Response>(api: Api<Request, Response>, request: Request) => Promise<Response>;

/** For exchanges that cost a healthy broker nothing. */
export const PROMPT_MS = 2500;
/** A broker that has already answered may be waiting on a directory service. */
const LOG_IN_MS = 5000;

export const silence = (address: string) => new BrokerAway(`${address} did not answer`);

/** Connects, learns the broker's versions and logs in. */
export async function openSession(connection: Connection, address: string): Promise<Send> {
  const step = <T>(work: Promise<T>, limitMs: number) => within(limitMs, work, () => connection.drop(silence(address)));

  async function exchange<Request, Response>(api: Api<Request, Response>, request: Request, version: number) {
    const dialect = { version, flexible: version >= api.flexibleSince };
    const body = encode(api.request, request, dialect);
    return decode(api.response, await connection.exchange(api.key, version, body), dialect);
  }

  await step(connection.connect(), PROMPT_MS);
  const offer = await step(exchange(ApiVersions, {}, ApiVersions.versions[1]), PROMPT_MS);
  throwIfFailed(failureOf(offer), 'list its API versions');
  const offered = Object.fromEntries(offer.apiKeys.map((range) => [range.apiKey, range]));
  await step(connection.logIn(offered), LOG_IN_MS);

  return async (api, request) => {
    const [oldest, newest] = api.versions;
    const { minVersion = 0, maxVersion = -1 } = offered[api.key] ?? {};
    const version = Math.min(newest, maxVersion);
    if (version < Math.max(oldest, minVersion)) {
      throw new NotOffered(`Kafka at ${address} does not offer ${api.name} as Apache Kafka 3.5 to 4.4 do`);
    }
    return exchange(api, request, version);
  };
}

/** `giveUp` must make `work` fail. */
export async function within<T>(limitMs: number, work: Promise<T>, giveUp: () => void): Promise<T> {
  let lastChance: NodeJS.Immediate | undefined;
  // After a stall of our own, timers fire before the answer that is already waiting has been read.
  const timer = setTimeout(() => (lastChance = setImmediate(giveUp)), limitMs);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    clearImmediate(lastChance);
  }
}
