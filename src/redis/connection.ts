import { Redis, type RedisOptions } from 'ioredis';
import { Refusal, Unreachable } from '../domain/errors.ts';

const TIMEOUT_MS = 3000;

/** Redis is back within a second of its return, however long it was away. */
export const RETRY_MS = 500;

export const RECONNECTING: RedisOptions = {
  retryStrategy: () => RETRY_MS,
  connectTimeout: TIMEOUT_MS,
  // It needs INFO, which a managed Redis may hide.
  enableReadyCheck: false,
};

/** Says where, and never with what password. */
export function explain(url: string, error: unknown): Error {
  const { host } = new URL(url);
  const message = error instanceof Error ? error.message : String(error);
  if (/^(WRONGPASS|NOAUTH|NOPERM)/.test(message))
    return new Refusal(`Redis at ${host} refused the login (${message}) Check REDIS_URL.`);
  const reason = message.includes('enableOfflineQueue') ? 'not connected' : message;
  return new Unreachable(`Redis at ${host} cannot be reached (${reason}).`);
}

/** A command fails at once while Redis is away, rather than waiting to take effect when nobody expects it. */
export async function connect(url: string): Promise<Redis> {
  const redis = new Redis(url, {
    ...RECONNECTING,
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: TIMEOUT_MS,
  });
  // Failures reach callers through their commands. The first is kept because `connect` itself does not say why.
  let first: unknown;
  redis.on('error', (error) => (first ??= error));
  try {
    await redis.connect();
    await redis.ping();
    return redis;
  } catch (error) {
    redis.disconnect();
    throw explain(url, first ?? error);
  }
}
