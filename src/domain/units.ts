import bytesIec from 'bytes-iec';
import parseMs from 'parse-duration';
import { Refusal } from './errors.ts';
import { DAY_MS } from './spans.ts';
import { figure } from './wording.ts';

// The libraries read whatever part of a text they can, so each form is checked whole first.
const RATE = /^(\d+(?:\.\d+)?) ?(?:([kmgt]i?)b?|b)(?:\/s(?:ec)?)?$/i;
const BITS = /[KMGT]i?b|[Bb]it|bps/;
const DURATION = /^(?:\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) ?)+$/i;

/** Bytes a second, or null for no throttle. */
export function parseRate(text: string): number | null {
  if (/^off$/i.test(text)) return null;
  if (BITS.test(text)) throw new Refusal('that could mean bits; give bytes, such as 50MB/s');
  const [, amount, prefix = ''] = RATE.exec(text) ?? [];
  const value = amount === undefined ? null : bytesIec.parse(`${amount}${prefix}B`);
  if (value === null) throw new Refusal('expected a rate with its unit, such as 50MB/s, or off');
  if (value < 1000 || value > 1e12) throw new Refusal('a rate must be between 1kB/s and 1000GB/s, or off');
  return value;
}

export function parseSize(text: string): number {
  const [, amount, prefix = ''] = BITS.test(text) || text.includes('/') ? [] : (RATE.exec(text) ?? []);
  const value = amount === undefined ? null : bytesIec.parse(`${amount}${prefix}B`);
  if (value === null) throw new Refusal('expected a number of bytes, or a size such as 500MB or 2GiB');
  return value;
}

export const isDuration = (text: string): boolean => DURATION.test(text);

export function parseDuration(text: string): number {
  if (/\d ?M(?![A-Za-z])/.test(text) && isDuration(text))
    throw new Refusal('M could mean months; write m for minutes, or d for days');
  const ms = text === '0' || isDuration(text) ? parseMs(text) : null;
  if (ms === null) throw new Refusal('expected a duration with its unit, such as 90s, 15m or 2h');
  if (ms > 3660 * DAY_MS) throw new Refusal('a duration must be at most 10 years');
  return Math.round(ms);
}

export function parseShare(text: string): number {
  const share = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(text)?.[1]) / 100;
  if (!(share > 0 && share <= 1)) throw new Refusal('expected a percentage, such as 85%');
  return share;
}

export function parseWhole(text: string, least: number, most: number): number {
  if (!/^-?\d+$/.test(text)) throw new Refusal('expected a whole number');
  const value = Number(text);
  if (value < least) throw new Refusal(`the least is ${least}`);
  if (value > most) throw new Refusal(`the limit is ${figure(most)}`);
  return value;
}
