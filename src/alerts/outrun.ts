import { sumBy } from 'es-toolkit';
import { bytes, list, rate } from '../domain/wording.ts';
import { lowestRate, type Rule } from './rule.ts';

export const outrun: Rule = ({ flights, paces, seen }) => {
  const losing = Object.entries(paces).flatMap(([topic, { outrun, gapBytes }]) =>
    outrun ? { topic, gapBytes, ...outrun } : [],
  );
  if (losing.length === 0) return [];
  const topics = losing.map(({ topic }) => topic);
  const total = (figure: 'written' | 'copied' | 'gapBytes') => sumBy(losing, (pace) => pace[figure]);

  const lowest = lowestRate(
    flights.filter(({ topic }) => topics.includes(topic)),
    seen,
  );
  const limit = lowest ? ` The lowest rate in its way is ${rate(lowest.rate)}, on broker ${lowest.broker}.` : '';
  const message = `Writes to ${list(topics, 4)} outrun the copy: ${rate(total('written'))} written, ${rate(total('copied'))} copied, ${bytes(total('gapBytes'))} behind.${limit}`;
  return [{ key: 'outrun', message, topics, offers: ['faster', 'wait', 'skip'] }];
};
