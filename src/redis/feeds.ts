import type { Redis } from 'ioredis';
import { Delivery, type Feed, type FeedStore } from '../engine/ports.ts';
import { atomically } from './atomic.ts';
import { decode } from './decode.ts';
import type { Keys } from './keys.ts';

export const feedStore = (redis: Redis, keys: Keys): Omit<FeedStore, 'feedEvents'> => ({
  unsent: async () =>
    Object.entries(await redis.hgetall(keys.unsent)).map(([feed, mark]) => ({
      feed: JSON.parse(feed) as Feed,
      mark,
    })),

  async markSent(feed, mark) {
    const name = JSON.stringify(feed);
    await atomically(redis, [[keys.unsent, name, mark]], [['HDEL', keys.unsent, name]]);
  },

  delivery: async (feed) => decode(Delivery, (await redis.get(keys.delivery(feed))) ?? '{}'),
  saveDelivery: (feed, delivery) => redis.set(keys.delivery(feed), JSON.stringify(delivery)),
});
