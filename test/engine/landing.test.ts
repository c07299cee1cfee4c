import { expect, test, vi } from 'vitest';
import { hasLanded } from '../../src/engine/landing.ts';

/** Topic `b` is still moving, and the brokers show `a` in sync from this look on. */
function kafkaShowing(fromLook) {
  const layout = vi.fn(async () => {
    const isr = layout.mock.calls.length < fromLook ? [1] : [2, 1];
    return { topics: new Map([['a', { partitions: [{ replicas: [1, 2], isr }] }]]) };
  });
  return { layout, moves: async () => [{ topic: 'b', partition: 0 }] };
}

test('a topic that is still moving costs only the list of moves', async () => {
  const kafka = kafkaShowing(1);
  expect(await hasLanded(kafka, ['b'])).toBe(false);
  expect(kafka.layout).not.toHaveBeenCalled();
});

test.each([
  ['at once', 1, 1],
  ['once the brokers have heard', 3, 3],
  ['after a while, if a replica goes on lagging', Infinity, 10],
])('a landing is told %s', async (_, fromLook, looks) => {
  const kafka = kafkaShowing(fromLook);
  expect(await hasLanded(kafka, ['a', 'b'])).toBe(true);
  expect(kafka.layout.mock.calls).toEqual(Array(looks).fill([['a']]));
});
