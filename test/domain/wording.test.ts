import { expect, test } from 'vitest';
import { clip, count, duration, figure, list, partitionsNamed, rate, sentence } from '../../src/domain/wording.ts';

test.each([
  ['50 MB/s', rate(50e6)],
  ['1s', duration(10)],
  ['1h 30m', duration(5_401_000)],
  ['1 topic', count(1, 'topic')],
  ['20,000 topics', count(20_000, 'topic')],
  ['-1,234,567', figure(-1_234_567)],
  ['-123', figure(-123)],
  ['', list([])],
  ['1, 2 and 3', list([1, 2, 3], 3)],
  ['1, 2 and 2 more', list([1, 2, 3, 4], 3)],
  ['partitions 0-2 and 7', partitionsNamed([0, 1, 2, 7])],
  ['a…', clip('a🔥bc', 3)],
  ['Done.', sentence('done')],
])('%j', (expected, worded) => {
  expect(worded).toBe(expected);
});
