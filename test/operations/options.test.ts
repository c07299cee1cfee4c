import { expect, test } from 'vitest';
import { DEFAULTS } from '../../src/domain/policy.ts';
import { lessCareful, pacingOf } from '../../src/operations/grammar/options.ts';

const policy = { zone: 'UTC', defaults: {} };
const at = (stamp) => Date.parse(`2030-01-${stamp}Z`);
const now = at('07T05:00');

test("an option beats the cluster's default, then the command's, then Steward's", () => {
  const cluster = { ...policy, defaults: { throttle: 1e6, batch: 5, parallel: 2 } };
  expect(pacingOf({}, policy, now)).toMatchObject(DEFAULTS);
  const pacing = pacingOf({ throttle: null }, cluster, now, { batch: 7, throttle: 2e6 });
  expect(pacing).toMatchObject({ throttle: null, batch: 5, canary: 0, parallel: 2, canary: 1 });
});

test.each([
  [{ at: '22:00', until: '06:00' }, '07T22:00', '08T06:00'],
  [{ at: '1h', until: '2h' }, '07T06:00', '07T07:00'],
  [{ at: '2030-01-09 22:00', until: '23:00' }, '09T22:00', '09T23:00'],
])('%j', (options, start, end) => {
  expect(pacingOf(options, policy, now)).toMatchObject({ at: at(start), until: at(end) });
});

test.each([
  [{ at: '2030-01-06 22:00' }, /^at=2030-01-06 22:00: .*has passed/],
  [{ until: 'soon' }, /^until=soon: expected a time/],
  [{ at: '2h', until: '1h' }, /leaves no time/],
])('%j is refused', (options, words) => {
  expect(() => pacingOf(options, policy, now)).toThrow(words);
});

test('until= is refused if the window opens later', () => {
  const window = { zone: 'UTC', days: [6], opens: '22:00', closes: '06:00' };
  expect(() => pacingOf({ until: '2h' }, { ...policy, window }, now)).toThrow('before Sat 2030-01-12 22:00');
});

test.each([
  [{}, {}, []],
  [{ throttle: 1e6, batch: 1, pause: 1 }, {}, []],
  [{ throttle: null, parallel: 2, batch: 11 }, {}, ['throttle', 'parallel', 'batch']],
  [{ throttle: 1e9 }, { throttle: null }, []],
  [{ pause: 0 }, { pauseMs: 1 }, ['pause']],
  [{ canary: 0 }, {}, ['canary']],
  [{ canary: 2 }, {}, ['canary']],
  [{ canary: 1 }, { canary: 2 }, []],
  [{ canary: 3 }, { canary: 0 }, []],
  [{ canary: 0 }, { canary: 0 }, []],
])('%j against %j is less careful in %j', (options, defaults, marked) => {
  const cluster = { ...policy, defaults };
  expect(lessCareful(pacingOf(options, cluster, now), cluster)).toEqual(marked);
});
