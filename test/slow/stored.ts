import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { keysUnder } from '../../src/redis/keys.ts';

const keys = keysUnder('steward');

/** Job 1 as it lies in the test's own Redis, for what no command shows or sets. */
export function storedJob({ url }) {
  const redis = new Redis(url);
  onTestFinished(() => redis.disconnect());
  return {
    record: async () => JSON.parse(await redis.hget(keys.job(1), 'record')),
    async editFirstTask(edit) {
      const task = JSON.parse(await redis.hget(keys.tasks(1), '0'));
      edit(task);
      await redis.hset(keys.tasks(1), '0', JSON.stringify(task));
    },
  };
}
