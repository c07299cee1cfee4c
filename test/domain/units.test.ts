import { expect, test } from 'vitest';
import { Refusal } from '../../src/domain/errors.ts';
import { parseDuration, parseRate, parseShare, parseWhole } from '../../src/domain/units.ts';

const parsers = {
  rate: parseRate,
  duration: parseDuration,
  share: parseShare,
  whole: (text) => parseWhole(text, 1, 9),
};

test.each([
  ...[
    '50MB/s',
    '50 MB/s',
    '50mb/s',
    '50M',
    '50MB',
    '50MB/sec',
    '0.05GB/s',
    '50000kB/s',
    '50000KB/s',
    '50000000B/s',
  ].map((text) => ['rate', text, 50e6]),
  ['rate', '1MiB/s', 2 ** 20],
  ['rate', '1kib', 1024],
  ['rate', '1.0005kB/s', 1000],
  ['rate', 'OFF', null],
  ...['90m', '90 mins', '1.5h', '1.5 hrs', '1H30m', '1 hour 30 Minutes', '5400secs', '5400000ms'].map((text) => [
    'duration',
    text,
    5_400_000,
  ]),
  ['duration', '1w1d', 8 * 86_400_000],
  ['duration', '0', 0],
  ['share', '85 %', 0.85],
  ['whole', '09', 9],
])('the %s %s is %s', (kind, text, value) => {
  expect(parsers[kind](text)).toBe(value);
});

test.each(
  Object.entries({
    rate: ['', '50', '0', '0MB/s', '-5MB/s', '50Mb/s', '50Mib/s', '50mbps', '50Mbit', '1,5MB/s', '50MB/m', '1001GB/s'],
    duration: ['', '15', '-1m', '1M', '1mo', '1y', '1h30', '1,5h', '1:30', '4001d', '1e3s'],
    share: ['85', '0.85', '0%', '101%'],
    whole: ['', '0', '10', '-1', '1.0', '1e0', '0x1', '３'],
  }).flatMap(([kind, texts]) => texts.map((text) => [kind, text])),
)('the %s %j is refused', (kind, text) => {
  expect(() => parsers[kind](text)).toThrow(Refusal);
});
