import { crc32 } from 'node:zlib';
import * as z from 'zod';

/** Java's clients and kafkajs hash keys with murmur2, and librdkafka's with CRC32. */
export const Partitioner = z.enum(['murmur2', 'crc32']);
export type Partitioner = z.infer<typeof Partitioner>;

const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

/** With Kafka's seed, as a signed 32-bit number. */
export function murmur2(bytes: Buffer): number {
  const whole = bytes.length & ~3;
  let hash = SEED ^ bytes.length;
  for (let at = 0; at < whole; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (whole < bytes.length) hash = Math.imul(hash ^ bytes.readUIntLE(whole, bytes.length - whole), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return hash ^ (hash >>> 15);
}

/** Where producers put that key. Nothing, for one that they place as they like: librdkafka does so with an empty key too. */
export function partitionOf(partitioner: Partitioner, key: Buffer | null, partitions: number): number | undefined {
  if (key === null) return undefined;
  if (partitioner === 'murmur2') return (murmur2(key) & 0x7fffffff) % partitions;
  return key.length === 0 ? undefined : crc32(key) % partitions;
}
