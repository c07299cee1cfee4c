import { capitalize } from 'es-toolkit';
import { DateTime } from 'luxon';

const formats: Record<string, string> = {
  date_num: 'yyyy-MM-dd',
  date_slash: 'dd/MM/yyyy',
  date: 'DDD',
  date_short: 'DD',
  date_long: 'DDDD',
  time: 't',
  time_secs: 'tt',
};

/** Fills in the tokens of a Slack date format, such as `{date_short_pretty} at {time}`, in the reader's time zone. */
export function formatDate(seconds: number, format: string): string {
  const moment = DateTime.fromSeconds(seconds, { locale: 'en-US' });
  const isNear = Math.abs(moment.startOf('day').diff(DateTime.now().startOf('day'), 'days').days) <= 1;
  return format.replace(/\{(\w+?)(_pretty)?\}/g, (token, name: string, pretty: string | undefined, offset: number) => {
    if (name === 'ago') return moment.toRelative() ?? token;
    if (!pretty || !isNear) return formats[name] ? moment.toFormat(formats[name]) : token;
    const day = moment.toRelativeCalendar({ unit: 'days' }) ?? token;
    return offset === 0 ? capitalize(day) : day;
  });
}
