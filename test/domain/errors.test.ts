import { expect, it } from 'vitest';
import { Denied, isExpected, messageOf, Refusal, Unreachable } from '../../src/domain/errors.ts';

it('finds the words in whatever was thrown', () => {
  expect([new Error('broken'), 'HTTP 503', undefined].map(messageOf)).toEqual(['broken', 'HTTP 503', 'undefined']);
});

it('tells an error that is meant for people from a bug', () => {
  const thrown = [new Refusal(), new Denied(), new Unreachable(), new TypeError(), 'text'];
  expect(thrown.map(isExpected)).toEqual([true, true, true, false, false]);
});
