import fc from 'fast-check';
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { nextOpening, parseLaterTime, showTime } from '../../src/domain/time.ts';

// Berlin's clocks go forward on 31 March 2030, and back on 27 October.
const zone = 'Europe/Berlin';
const utc = (stamp) => Date.parse(`2030-${stamp}Z`);
const now = utc('03-30T11:00');

test.each([
  ['now', '03-30T11:00'],
  ['in 2 hours', '03-30T13:00'],
  ['+1d', '03-31T11:00'],
  ['22:00', '03-30T21:00'],
  ['9:00', '03-31T07:00'],
  ['12:00', '03-31T10:00'],
  ['11:30 UTC', '03-30T11:30'],
  ['20:00-08:00', '03-31T04:00'],
  ['2030-07-01', '06-30T22:00'],
  ['2030-07-01 9:05', '07-01T07:05'],
  ['2030-07-01t09:05:30.5z', '07-01T09:05:30.500'],
  ['2030-10-27 02:30 +0100', '10-27T01:30'],
])('%s is %s in UTC', (text, stamp) => {
  expect(parseLaterTime(text, zone, now)).toBe(utc(stamp));
});

test.each(['01/02/2030', '1.2.2030', '2030-02-30', '10pm', '22', '24:00', '22:00 CST', '2030-07-01 24:00', '9:00+99'])(
  '%s is refused',
  (text) => expect(() => parseLaterTime(text, zone, now)).toThrow('expected a time'),
);

test.each([
  ['02:30', zone],
  ['2030-10-27 02:30', zone],
  ['2030-10-06 02:15', 'Australia/Lord_Howe'],
])('%s is no one instant in %s, and the form offered is', (text, place) => {
  let offered = '';
  try {
    parseLaterTime(text, place, now);
  } catch (error) {
    offered = /the clocks change.* such as (.*)/.exec(error.message)[1];
  }
  expect(parseLaterTime(offered, place, now)).toBe(Date.parse(offered));
});

test('a time is shown with its day and zone', () => {
  expect(showTime(now, zone)).toBe('Sat 2030-03-30 12:00 GMT+1');
});

test.each([
  [[5], '22:00', '06:00', '03-30T02:00', '03-29T21:00', '03-30T05:00'],
  [[5], '22:00', '06:00', '03-30T05:00', '04-05T20:00', '04-06T04:00'],
  [[6], '22:00', '06:00', '03-30T11:00', '03-30T21:00', '03-31T04:00'],
  [[6], '00:00', '00:00', '03-30T11:00', '03-29T23:00', '03-30T23:00'],
  [[7], '02:30', '03:00', '03-30T11:00', '04-07T00:30', '04-07T01:00'],
  [[7], '01:00', '04:00', '10-26T11:00', '10-26T23:00', '10-27T03:00'],
])('days %j from %s to %s, seen at %s', (days, opens, closes, seen, start, end) => {
  expect(nextOpening({ zone, days, opens, closes }, utc(seen))).toEqual({ start: utc(start), end: utc(end) });
});

test('an opening starts on one of its days, ends after now, and is the same throughout', () => {
  const clock = fc.constantFrom('00:00', '02:00', '02:30', '03:00', '22:00');
  const days = fc.subarray([1, 2, 3, 4, 5, 6, 7], { minLength: 1 });
  const windows = fc.record({ zone: fc.constantFrom(zone, 'America/Santiago'), days, opens: clock, closes: clock });
  const nights = fc.constantFrom('03-31', '10-27', '04-07', '09-08');
  const holds = (window, night, hours) => {
    const seen = utc(`${night}T00:00`) + hours * 3_600_000;
    const { start, end } = nextOpening(window, seen);
    expect(end).toBeGreaterThan(Math.max(seen, start));
    expect(window.days).toContain(DateTime.fromMillis(start, { zone: window.zone }).weekday);
    expect(nextOpening(window, end - 1)).toEqual({ start, end });
  };
  fc.assert(fc.property(windows, nights, fc.integer({ min: -48, max: 48 }), holds), { seed: 1, numRuns: 300 });
});
