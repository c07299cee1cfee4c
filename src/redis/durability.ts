import type { Redis } from 'ioredis';
import { Refusal } from '../domain/errors.ts';

/**
 * Refuses a Redis that could lose the throttle ledger. Returns what it could not check, since managed services hide
 * CONFIG and some trim INFO.
 */
export async function checkDurability(redis: Redis): Promise<string[]> {
  const info = await redis.info().catch(() => '');
  const field = (name: string) => new RegExp(`^${name}:(.*?)\\r?$`, 'm').exec(info)?.[1];
  const saves = await redis.config('GET', 'save').then(
    (reply) => reply[1],
    () => undefined,
  );

  const policy = field('maxmemory_policy');
  if (policy !== undefined && policy !== 'noeviction') {
    throw new Refusal(
      `Redis may evict keys (maxmemory-policy is ${policy}), and Steward's jobs with them. Set maxmemory-policy noeviction.`,
    );
  }
  const appends = field('aof_enabled') === '1';
  if (!appends && saves === '') {
    throw new Refusal("Redis keeps nothing on disk, so a restart would lose Steward's jobs. Set appendonly yes.");
  }
  return [
    ...(policy === undefined
      ? ['Redis hides its eviction policy, so Steward could not check it. It must be noeviction.']
      : []),
    ...(appends
      ? []
      : [
          saves === undefined
            ? 'Redis hides its settings, so Steward could not check that it keeps its data on disk.'
            : 'Redis saves only snapshots, so a crash can lose recent approvals and throttle records. Set appendonly yes.',
        ]),
  ];
}
