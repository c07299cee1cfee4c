import { expect, test } from 'vitest';
import { protectedLeftOut, selectTopics } from '../../src/operations/reading/select.ts';

const policy = { protectedTopics: ['ledger*'], ordinaryTopics: ['heartbeats', '__consumer_offsets'] };
const existing = 'biz-10 biz-2 a.b a_b __orders __consumer_offsets _schemas heartbeats ledger'.split(' ');
const select = (patterns, choice) => selectTopics(patterns, existing, { policy, ...choice });

test.each([
  [['biz-*', 'biz-2'], {}, ['biz-2', 'biz-10']],
  [['biz-?'], {}, ['biz-2']],
  [['a.b'], {}, ['a.b']],
  [['_*'], {}, ['__orders']],
  [['heart*'], {}, ['heartbeats']],
  [['_schemas'], {}, ['_schemas']],
  [['biz-*', 'a.b'], { exclude: ['*0', 'a?b'] }, ['biz-2']],
  [['biz-*', 'gone'], { only: new Set(['biz-2']), exclude: ['gone'] }, ['biz-2']],
])('%j with %j', (patterns, choice, selected) => {
  expect(select(patterns, choice)).toEqual(selected);
});

test.each([
  [['biz-2', 'bizz-*'], {}, 'No topic matches "bizz-*". Did you mean biz-2'],
  [['BIZ-2'], {}, 'Did you mean biz-2'],
  [['led*'], {}, 'only protected topics (ledger)'],
  [['biz-*'], { exclude: ['biz-3'] }, 'No topic matches exclude=biz-3'],
  [['biz-*'], { exclude: ['*'] }, 'leaves out every topic'],
])('%j with %j is refused', (patterns, choice, words) => {
  expect(() => select(patterns, choice)).toThrow(words);
});

test('a job has at most 20,000 topics', () => {
  const many = Array.from({ length: 20_001 }, (_, index) => `t${index}`);
  expect(() => selectTopics(['*'], many, { policy })).toThrow('a job can have 20,000 topics');
  expect(selectTopics(['*'], many, { policy, exclude: ['t0'] })).toHaveLength(20_000);
});

test('a warning names the protected topics that a glob passed over', () => {
  const [{ message }] = protectedLeftOut(['*', '_schemas'], existing, { policy, exclude: ['ledger'] });
  expect(message).toBe('Protected, and so matched by no glob: __consumer_offsets.');
});
