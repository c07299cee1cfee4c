import { randomUUID } from 'node:crypto';
import { range, sortBy } from 'es-toolkit';
import type { Redis } from 'ioredis';
import { Checkpoint, Lane } from '../domain/migration.ts';
import type { LaneStore } from '../engine/forward/ports.ts';
import { atomically, type Command } from './atomic.ts';
import { decode } from './decode.ts';
import type { Keys } from './keys.ts';

/** `checkpoints` holds each lane's by number, with its latest number and its claim. */
export const laneKeys = (keys: Keys, job: number) => ({
  lanes: `${keys.job(job)}:lanes`,
  checkpoints: `${keys.job(job)}:checkpoints`,
  allowance: `${keys.job(job)}:allowance`,
});

/** The last 64 checkpoints are kept, then every second one for as long again, then every fourth for twice as long. */
const DENSE = 64;
const STRIDES = range(32).map((level) => 2 ** level);

const dueToGo = (latest: number) =>
  STRIDES.map((stride) => ({ stride, serial: latest - DENSE * stride }))
    .filter(({ stride, serial }) => serial > 0 && serial % (2 * stride) === stride)
    .map(({ serial }) => serial);

function kept(latest: number): number[] {
  const recent = STRIDES.flatMap((stride) => range(DENSE).map((back) => (Math.floor(latest / stride) - back) * stride));
  return [...new Set([0, ...recent.filter((serial) => serial > 0)])].sort((a, b) => a - b);
}

// Live writes earn what copying as many offsets last cost. A long gap is a pause or an outage, and earns nothing extra.
const EARN = `
local throttle, offsets = tonumber(ARGV[1]), tonumber(ARGV[2])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local was = redis.call('HMGET', KEYS[1], 'bytes', 'at', 'offsets', 'cost', 'throttle')
local bytes, seconds, seen = tonumber(was[1]) or 0, now - (tonumber(was[2]) or 0), tonumber(was[3])
local live = offsets and seen and math.max(0, offsets - seen) * (tonumber(was[4]) or 0) or 0
if seconds > 5 or seconds < 0 then seconds, live = 1, 0 end
if was[5] ~= ARGV[1] then bytes = 0 end
local most = 2 * (throttle + live / math.max(seconds, 0.25))
bytes = math.floor(math.max(bytes, math.min(bytes + throttle * seconds + live, most)))
redis.call('HSET', KEYS[1], 'bytes', string.format('%d', bytes), 'at', now, 'throttle', ARGV[1])
if offsets then redis.call('HSET', KEYS[1], 'offsets', ARGV[2]) end
return bytes`;

export function laneStore(redis: Redis, keys: Keys): LaneStore {
  const of = (job: number) => laneKeys(keys, job);
  return {
    lanes: async (job) =>
      sortBy(
        (await redis.hvals(of(job).lanes)).map((text) => decode(Lane, text)),
        ['partition'],
      ),

    async checkpoints(job, partition) {
      const latest = Number(await redis.hget(of(job).checkpoints, `${partition}:latest`));
      const texts = await redis.hmget(of(job).checkpoints, ...kept(latest).map((serial) => `${partition}:${serial}`));
      return texts.flatMap((text) => (text === null ? [] : decode(Checkpoint, text)));
    },

    async claimLane(stint) {
      const { lanes, checkpoints } = of(stint.job);
      const claim = { ...stint, token: randomUUID() };
      await redis.hset(checkpoints, `${stint.partition}:claim`, claim.token);
      // If these two disagree, someone has claimed the lane since, and nothing can be saved.
      const [text, serial] = await Promise.all([
        redis.hget(lanes, String(stint.partition)),
        redis.hget(checkpoints, `${stint.partition}:latest`),
      ]);
      return { claim, lane: text === null ? undefined : decode(Lane, text), serial: Number(serial) };
    },

    async saveLane({ job, partition, token }, { lane, serial, before }) {
      const { lanes, checkpoints } = of(job);
      const field = (name: number | string) => `${partition}:${name}`;
      const commands: Command[] = [
        ['HSET', lanes, partition, JSON.stringify(lane)],
        ['HSET', checkpoints, field('latest'), serial, field(serial), JSON.stringify(lane.latest)],
        ...(before ? [['HSET', checkpoints, field(serial - 1), JSON.stringify(before)]] : []),
        ...dueToGo(serial).map((old) => ['HDEL', checkpoints, field(old)]),
      ];
      return (await atomically(redis, [[checkpoints, field('claim'), token]], commands)) === undefined;
    },

    earn: async (job, throttle, offsets) =>
      Number(await redis.eval(EARN, 1, of(job).allowance, throttle, offsets ?? '')),
    allowance: async (job) => Number(await redis.hget(of(job).allowance, 'bytes')),
    spend: (job, bytes, offsets) =>
      atomically(
        redis,
        [],
        [
          ['HINCRBY', of(job).allowance, 'bytes', -bytes],
          ['HSET', of(job).allowance, 'cost', bytes / offsets],
        ],
      ),
  };
}
