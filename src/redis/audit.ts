import type { Redis } from 'ioredis';
import type { AuditLine } from '../domain/audit.ts';
import type { AuditRelay } from '../engine/ports.ts';
import type { Keys } from './keys.ts';

/** Where no `serve` ever runs, nobody collects them. */
const MOST_KEPT = 10_000;
const TAKEN_AT_ONCE = 1000;

export const auditRelay = (redis: Redis, { audit }: Keys): AuditRelay => ({
  async leaveAudit(lines) {
    await redis.rpush(audit, ...lines.map((line) => JSON.stringify(line)));
    await redis.ltrim(audit, -MOST_KEPT, -1);
  },
  takeAudit: async () => ((await redis.lpop(audit, TAKEN_AT_ONCE)) ?? []).map((text) => JSON.parse(text) as AuditLine),
});
