import { once } from 'node:events';
import type { Redis } from 'ioredis';
import { messageOf, Refusal, Unreachable } from '../domain/errors.ts';
import type { RedisAccess } from '../domain/redis.ts';
import { createClient, TIMEOUT_MS } from './options.ts';

/** Says where, and never with what password. */
export function explain({ url, sentinel }: RedisAccess, error: unknown): Error {
  const redis = sentinel
    ? `Redis ${sentinel.master}, by ${sentinel.addresses.join(', ')},`
    : `Redis at ${new URL(url).host}`;
  const message = messageOf(error);
  const [code] = /\b(WRONGPASS|NOAUTH)\b/.exec(message) ?? [];
  if (code) {
    const setting = message.includes('sentinel') ? 'redis.sentinel' : 'REDIS_URL, or under redis';
    return new Refusal(`${redis} refused the login (${code}). Check the username and password in ${setting}.`);
  }
  if (/\bNOPERM\b|^ERR The user executing/.test(message)) {
    return new Refusal(
      `${redis} refused a command (${message}). docs/security.md lists the rights that Steward needs.`,
    );
  }
  if (/certificate/i.test(message)) {
    return new Refusal(
      `TLS with ${redis} failed (${message.trim()}). Set redis.tls.ca to its authority, use a host name that its certificate lists, and give cert and key if it wants them.`,
    );
  }
  if (/No such master|invalid reply/.test(message)) {
    return new Refusal(`${redis} is not a master that those sentinels know. Check redis.sentinel.master.`);
  }
  const reason = message.includes('enableOfflineQueue') ? 'not connected' : message;
  const hint = /ECONNRESET|ETIMEDOUT|EPIPE|is closed|secure TLS|wrong version/.test(message) ? TLS_HINT : '';
  return new Unreachable(`${redis} cannot be reached (${reason}).${hint}`);
}

const TLS_HINT = ' If it is up, check whether it uses TLS: rediss:// says yes, and redis:// no.';

/** A command fails at once while Redis is away, rather than waiting to take effect when nobody expects it. */
export async function connect(access: RedisAccess): Promise<Redis> {
  const redis = createClient(access, {
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: TIMEOUT_MS,
  });
  // Failures reach callers through their commands. The first is kept because `connect` itself does not say why.
  let first: unknown;
  let bySentinel: unknown;
  redis.on('error', (error) => (first ??= error)).on('sentinelError', (error: unknown) => (bySentinel = error));
  try {
    // `connect` alone would go round the sentinels for ever.
    await Promise.all([redis.connect(), once(redis, 'ready')]);
    await redis.ping();
    return redis;
  } catch (error) {
    redis.disconnect();
    throw explain(access, /All sentinels/.test(String(first)) ? bySentinel : (first ?? error));
  }
}
