import { SlackError } from './slack-error.ts';

interface Limit {
  readonly perSecond: number;
  readonly burst: number;
}

const tier3: Limit = { perSecond: 50 / 60, burst: 10 };
const tier4: Limit = { perSecond: 100 / 60, burst: 20 };

export class RateLimited extends SlackError {
  readonly retryAfterSeconds: number;

  constructor(retryAfterSeconds: number) {
    super('ratelimited');
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

/** Throws `RateLimited` when the call is one too many. */
export type RateLimiter = (method: string, channel: unknown) => void;

/** Token buckets, since Slack tolerates short bursts. Posts count per channel, all else per method. */
export function createRateLimiter(postsPerSecond: number, now: () => number): RateLimiter {
  const limits: Record<string, Limit> = {
    'chat.postMessage': { perSecond: postsPerSecond, burst: 5 },
    'usergroups.list': { perSecond: 20 / 60, burst: 5 },
    'conversations.info': tier3,
    'chat.update': tier3,
    'apps.connections.open': tier3,
  };
  const buckets = new Map<string, { tokens: number; atMs: number }>();

  return (method, channel) => {
    const { perSecond, burst } = limits[method] ?? tier4;
    const key = method === 'chat.postMessage' ? `${method} ${String(channel)}` : method;
    const atMs = now();
    const last = buckets.get(key) ?? { tokens: burst, atMs };
    const tokens = Math.min(burst, last.tokens + ((atMs - last.atMs) / 1000) * perSecond);
    if (tokens < 1) throw new RateLimited(Math.ceil((1 - tokens) / perSecond));
    buckets.set(key, { tokens: tokens - 1, atMs });
  };
}
