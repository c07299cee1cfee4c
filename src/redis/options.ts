import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import type { RedisAccess } from '../domain/redis.ts';

export const TIMEOUT_MS = 3000;

/** Redis is back within a second of its return, however long it was away. */
export const RETRY_MS = 500;

/** A client that logs in, finds its master and reconnects by itself. */
export function createClient(access: RedisAccess, more: RedisOptions): Redis {
  const url = new URL(access.url);
  // ioredis would let even the empty half of a URL's login overrule its options.
  if (access.username) url.username = encodeURIComponent(access.username);
  if (access.password) url.password = encodeURIComponent(access.password);
  const tls = access.tls ?? (url.protocol === 'rediss:' ? {} : undefined);
  // Hosted services choose a certificate by the name that is asked for.
  const servername = access.sentinel || isIP(url.hostname.replace(/[[\]]/g, '')) ? undefined : url.hostname;
  return new Redis(url.href, {
    retryStrategy: () => RETRY_MS,
    connectTimeout: TIMEOUT_MS,
    // It needs INFO, which a managed Redis may hide.
    enableReadyCheck: false,
    // A master that has been demoted keeps its connections.
    reconnectOnError: ({ message }) => message.includes('READONLY'),
    tls: tls && { ...tls, servername },
    ...(access.sentinel && sentinelOptions(access.sentinel, tls)),
    ...more,
  });
}

const sentinelOptions = (
  { master, addresses, username, password }: NonNullable<RedisAccess['sentinel']>,
  tls: RedisAccess['tls'],
): RedisOptions => ({
  name: master,
  sentinels: addresses.map((address) => {
    const colon = address.lastIndexOf(':');
    return { host: address.slice(0, colon).replace(/[[\]]/g, ''), port: Number(address.slice(colon + 1)) };
  }),
  sentinelUsername: username,
  sentinelPassword: password,
  sentinelTLS: tls,
  enableTLSForSentinelMode: tls !== undefined,
  sentinelRetryStrategy: () => RETRY_MS,
  sentinelReconnectStrategy: () => RETRY_MS,
  sentinelCommandTimeout: TIMEOUT_MS,
  // Otherwise writes would go on to the old master, and be lost, until it learns that it has been replaced.
  failoverDetector: true,
});
