import { DateTime } from 'luxon';
import { z } from 'zod';
import { Refusal } from './errors.ts';
import { isDuration, parseDuration } from './units.ts';

const CLOCK = /^([01]?\d|2[0-3]):([0-5]\d)$/;
const STAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d?):(\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** A later instant as people type it: a date and time, the next time that a clock shows, or a wait from now. */
export function parseLaterTime(text: string, zone: string, now: number): number {
  if (/^now$/i.test(text)) return now;
  const wait = text.replace(/^(in |\+)/i, '');
  if (isDuration(wait)) return now + parseDuration(wait);
  if (!CLOCK.test(text)) return parseStamp(text, zone);
  const today = DateTime.fromMillis(now, { zone });
  const day = today.toFormat('HH:mm') < text.padStart(5, '0') ? today : today.plus({ days: 1 });
  return parseStamp(`${day.toFormat('yyyy-MM-dd')} ${text}`, zone);
}

function parseStamp(text: string, zone: string): number {
  const [, date, hour = '0', rest = '00', offset] = STAMP.exec(text) ?? [];
  const iso = `${date ?? ''}T${hour.padStart(2, '0')}:${rest}${offset?.replace(/utc|z/i, 'Z') ?? ''}`;
  const time = DateTime.fromISO(iso, { zone });
  if (!time.isValid) throw new Refusal('expected a time such as 22:00, 2030-01-31 22:00 or 2h');
  if (offset === undefined && (time.hour !== Number(hour) || time.getPossibleOffsets().length > 1)) {
    throw new Refusal(`the clocks change in ${zone} at that time; add an offset, such as +01:00`);
  }
  return time.toMillis();
}

export const showTime = (at: number, zone: string): string =>
  DateTime.fromMillis(at, { zone, locale: 'en' }).toFormat('ccc yyyy-MM-dd HH:mm ZZZZ');

/** When changes may start. `days` are those on which it opens, Monday being 1; it may close on the next day. */
export const Window = z.object({ zone: z.string(), days: z.array(z.int()), opens: z.string(), closes: z.string() });
export type Window = z.infer<typeof Window>;

/** The opening that holds `now`, or else the next one. */
export function nextOpening(window: Window, now: number): { start: number; end: number } {
  const on = (day: DateTime, clock: string) => {
    const [hour, minute] = clock.split(':').map(Number);
    return day.set({ hour, minute }).toMillis();
  };
  const yesterday = DateTime.fromMillis(now, { zone: window.zone }).startOf('day').minus({ days: 1 });
  for (let day = yesterday; ; day = day.plus({ days: 1 })) {
    const end = on(window.closes > window.opens ? day : day.plus({ days: 1 }), window.closes);
    if (window.days.includes(day.weekday) && end > now) return { start: on(day, window.opens), end };
  }
}
