import { DateTime } from 'luxon';
import * as z from 'zod';
import { Refusal } from './errors.ts';
import { isDuration, parseDuration } from './units.ts';

const TIME = String.raw`([01]?\d|2[0-3]):([0-5]\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)?`;
const CLOCK = new RegExp(`^${TIME}$`, 'i');
const STAMP = new RegExp(String.raw`^(\d{4}-\d\d-\d\d)(?:[T ]${TIME})?$`, 'i');

/** A later instant as people type it: a date and time, the next time that a clock shows, or a wait from now. */
export const parseLaterTime = (text: string, zone: string, now: number): number =>
  parseTime(text.replace(/^(in |\+)/i, ''), zone, now, 1);

/** An earlier one: a date and time, the last time that a clock showed, or an age. */
export function parseEarlierTime(text: string, zone: string, now: number): number {
  const time = parseTime(text.replace(/^-| ago$/i, ''), zone, now, -1);
  if (time > now) throw new Refusal(`that is ${showTime(time, zone)}, which is still to come`);
  return time;
}

function parseTime(text: string, zone: string, now: number, direction: 1 | -1): number {
  if (/^now$/i.test(text)) return now;
  if (isDuration(text)) return now + direction * parseDuration(text);
  if (/^\d\d?[/.-]\d\d?[/.-]\d{2,4}\b/.test(text)) {
    throw new Refusal('day and month could be either way round; expected a time such as 2030-01-31 22:00');
  }
  if (!CLOCK.test(text)) return parseStamp(text, zone);

  const clock = readStamp(`2000-01-01 ${text}`, zone).time;
  const today = DateTime.fromMillis(now, { zone: clock.zone });
  const isAhead = clock.hour * 60 + clock.minute > today.hour * 60 + today.minute;
  const days = isAhead === direction > 0 ? 0 : direction;
  return parseStamp(`${today.plus({ days }).toISODate() ?? ''} ${text}`, zone);
}

function readStamp(text: string, zone: string): { time: DateTime; wall: string } {
  const [, date = '', hour = '0', minute = '00', seconds = '', offset = ''] = STAMP.exec(text) ?? [];
  const wall = `${date}T${hour.padStart(2, '0')}:${minute}`;
  return { time: DateTime.fromISO(wall + seconds + offset.replace(/utc|z/i, 'Z'), { zone, setZone: true }), wall };
}

function parseStamp(text: string, zone: string): number {
  const { time, wall } = readStamp(text, zone);
  const iso = time.toISO();
  if (iso === null) throw new Refusal('expected a time such as 22:00, 2030-01-31 22:00 or 2h');
  if (!iso.startsWith(wall) || time.getPossibleOffsets().length > 1) {
    throw new Refusal(`the clocks change in ${zone} at that time; add an offset, such as ${wall}${iso.slice(23)}`);
  }
  return time.toMillis();
}

const FORMS = {
  usual: 'ccc yyyy-MM-dd HH:mm ZZZZ',
  short: 'yyyy-MM-dd HH:mm ZZZZ',
  exact: 'ccc yyyy-MM-dd HH:mm:ss ZZZZ',
};

export const showTime = (at: number, zone: string, form: keyof typeof FORMS = 'usual'): string =>
  DateTime.fromMillis(at, { zone, locale: 'en' }).toFormat(FORMS[form]);

/** The same time of day, that many weekdays on. From a weekend, the count starts with Monday. */
export function afterBusinessDays(from: number, days: number, zone: string): number {
  let at = DateTime.fromMillis(from, { zone });
  if (at.weekday > 5) at = at.startOf('week').plus({ weeks: 1 });
  for (let left = days; left > 0; left -= Number(at.weekday <= 5)) at = at.plus({ days: 1 });
  return at.toMillis();
}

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
    const start = on(day, window.opens);
    // On the night that the clocks go forward, a short window may not open at all.
    if (window.days.includes(day.weekday) && end > Math.max(now, start)) return { start, end };
  }
}
