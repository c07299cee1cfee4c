import fc from 'fast-check';
import { expect, test } from 'vitest';
import { byName, matches, nearNames } from '../../src/domain/names.ts';

const from = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });

test('a glob agrees with a regular expression', () => {
  const holds = (glob, name) => {
    const source = glob.replaceAll('.', '\\.').replaceAll('?', '.').replaceAll('*', '.*');
    return matches(glob, name) === new RegExp(`^${source}$`).test(name);
  };
  fc.assert(fc.property(from('ab.*?'), from('abA.'), holds), { seed: 1, numRuns: 5000 });
});

test('many stars do not stall a match', () => {
  expect(matches(`${'*a'.repeat(120)}b`, 'a'.repeat(249))).toBe(false);
});

test('names sort by their numbers, and the same from any order', () => {
  const sorted = ['_schemas', 'audit', 'Billing', 'billing', 'biz-1', 'biz-01', 'biz-2', 'biz-10'];
  expect(sorted.toReversed().sort(byName)).toEqual(sorted);
});

test.each([
  ['ordres', ['orders']],
  ['ORDERS', ['orders', 'eu.Orders.v1']],
  ['bis-*', ['biz-1', 'biz-2', 'biz-3']],
  ['x', []],
  ['payments', []],
])('%s is near %j', (word, near) => {
  expect(nearNames(word, ['at', 'orders', 'eu.Orders.v1', 'biz-10', 'biz-3', 'biz-2', 'biz-1'])).toEqual(near);
});
