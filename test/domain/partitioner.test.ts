import fc from 'fast-check';
import kafkajs from 'kafkajs';
import { expect, test } from 'vitest';
import { partitionOf } from '../../src/domain/partitioner.ts';
import { afterBusinessDays } from '../../src/domain/time.ts';

test("murmur2 places every key where kafkajs's Java-compatible partitioner does", () => {
  const theirs = kafkajs.Partitioners.DefaultPartitioner();
  const agrees = (bytes, partitions) => {
    const key = Buffer.from(bytes);
    const partitionMetadata = Array.from({ length: partitions }, (_, partitionId) => ({ partitionId, leader: 1 }));
    expect(partitionOf('murmur2', key, partitions)).toBe(theirs({ topic: 't', partitionMetadata, message: { key } }));
  };
  fc.assert(fc.property(fc.uint8Array({ maxLength: 40 }), fc.integer({ min: 1, max: 99 }), agrees), {
    seed: 1,
    numRuns: 500,
  });
});

test.each([
  ['Mon 07 Jan 2030 12:00 GMT', 'Wed 09 Jan 2030 12:00 GMT'],
  ['Thu 10 Jan 2030 12:00 GMT', 'Mon 14 Jan 2030 12:00 GMT'],
  ['Fri 11 Jan 2030 17:00 GMT', 'Tue 15 Jan 2030 17:00 GMT'],
  ['Sat 12 Jan 2030 09:00 GMT', 'Wed 16 Jan 2030 00:00 GMT'],
])('two business days from %s is %s', (from, until) => {
  expect(afterBusinessDays(Date.parse(from), 2, 'UTC')).toBe(Date.parse(until));
});
