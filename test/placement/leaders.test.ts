import { sumBy } from 'es-toolkit';
import { expect, test } from 'vitest';
import { evenLeaders } from '../../src/placement/leaders.ts';
import {
  after,
  always,
  clusters,
  combinations,
  frozen,
  gap,
  judged,
  movedTo,
  sitesIn,
  striped,
  topicOf,
} from './fixtures.ts';

const elect = (sites, pieces, fixed = []) => judged(sites, fixed, pieces, evenLeaders(sites, fixed, pieces));

test.each([
  [
    'leaves even leaders alone',
    [
      [1, 2],
      [2, 3],
      [3, 1],
      [1, 3],
    ],
    [
      [1, 2],
      [2, 3],
      [3, 1],
      [1, 3],
    ],
  ],
  ['hands leadership along a chain', [[1], [1, 2], [2, 3]], [[1], [2, 1], [3, 2]]],
  ['keeps the order of the followers', [[1], [2], [1, 2, 3]], [[1], [2], [3, 1, 2]]],
])('%s', (_, before, targets) => {
  expect(evenLeaders(sitesIn('---'), [], topicOf('t', before))).toEqual(targets);
});

test.each([
  ['never chooses a dead replica', { 2: { state: 'dead' } }, [1, 2], [1, 2]],
  ['never chooses a lagging replica', {}, [1], [1, 2]],
  ['never chooses a draining broker', { 2: { draining: true } }, [1, 2], [1, 2]],
  ['may choose a closed broker', { 2: { state: 'closed' } }, [1, 2], [2, 1]],
  ['replaces a dead leader', { 1: { state: 'dead' } }, [2], [2, 1]],
  ['leaves an offline partition alone', {}, [], [1, 2]],
])('%s', (_, changes, isr, target) => {
  const piece = { topic: 't', partition: 0, replicas: [1, 2], isr, bytes: 0 };
  expect(evenLeaders(sitesIn('--', changes), topicOf('f', [[1], [1]]), [piece])).toEqual([target]);
});

test('undoes a large skew with no spare change', () => {
  const layout = striped(3000, 3, 30).map((replicas) => replicas.toSorted((a, b) => a - b));
  const plan = elect(sitesIn('-'.repeat(30)), topicOf('t', layout));
  expect(gap(after(plan, 'leaders'))).toBe(0);
  expect(plan.leadersChanged).toBeLessThanOrEqual(300);
});

test('no reordering is more even, or as even with fewer changes', () =>
  always(clusters({ brokers: 5, pieces: 7 }), ({ sites, pieces }) => {
    const cost = (plan) => 100 * sumBy(after(plan, 'leaders'), (leads) => leads ** 2) + plan.leadersChanged;
    const rivals = combinations(pieces.map(({ replicas }) => replicas.map((id) => [id])));
    const targets = evenLeaders(frozen(sites), [], frozen(pieces));
    expect(targets.map((target) => target.toSorted())).toEqual(pieces.map((piece) => piece.replicas.toSorted()));
    expect(cost(elect(sites, pieces))).toBe(Math.min(...rivals.map((rival) => cost(judged(sites, [], pieces, rival)))));
    expect(evenLeaders(sites, [], movedTo(pieces, targets))).toEqual(targets);
    expect(evenLeaders(sites.toReversed(), [], pieces.toReversed()).reverse()).toEqual(targets);
  }));
