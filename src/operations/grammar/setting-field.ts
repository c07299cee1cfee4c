import { Refusal } from '../../domain/errors.ts';
import type { Values } from '../../domain/settings.ts';
import { THROTTLE_KEYS } from '../../domain/throttle.ts';
import { parseDuration, parseSize } from '../../domain/units.ts';
import { type Field, items } from './fields.ts';

/** The grammar hands it one `key=value` to a line. Kafka itself judges the names and values, when the plan is made. */
export const settings: Field<Values> = {
  form: 'setting=value…',
  help: "Kafka's topic settings. Times and sizes may have units, as in retention.ms=7d; default removes the topic's own value",
  takes: 'settings',
  parse(text) {
    const pairs = text
      .split('\n')
      .map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)] as const);
    const twice = pairs.find(([key], at) => pairs.findIndex(([other]) => other === key) < at);
    if (twice) throw new Refusal(`${twice[0]} is given twice`);
    return Object.fromEntries(pairs.map(([key, value]) => [key, readValue(key, value)]));
  },
};

function readValue(key: string, text: string): string | null {
  if (THROTTLE_KEYS.topic.includes(key))
    throw new Refusal('jobs set their own throttles, and unthrottle clears others');
  if (text === '') throw new Refusal(`${key} needs a value, or default`);
  if (/^default$/i.test(text)) return null;
  if (/^-?\d+$/.test(text)) return text;
  if (key.endsWith('.ms')) return String(parseDuration(text));
  if (key.endsWith('.bytes')) return String(parseSize(text));
  // Kafka's own tool wants a list in brackets.
  return items(text.replace(/^\[(.*)]$/, '$1')).join();
}
