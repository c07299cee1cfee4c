import { sumBy } from 'es-toolkit';
import { ascending, inSyncOn } from '../domain/cluster.ts';
import { without } from '../domain/seen.ts';
import { agree, bytes, duration, list, named, rate } from '../domain/wording.ts';
import { lowestRate, type Rule } from './rule.ts';

export const stalled: Rule = ({ flights, paces, seen, now, stuckAfterMs }) => {
  // Only a span that has been judged counts, however short `stuckAfterMs` is.
  const stuck = Object.entries(paces).filter(
    ([, pace]) => pace.at > pace.progressedAt && now - pace.progressedAt >= stuckAfterMs,
  );
  if (stuck.length === 0) return [];
  const topics = stuck.map(([topic]) => topic);
  const still = flights.filter(({ topic }) => topics.includes(topic));
  const behind = ascending(still.flatMap((flight) => without(flight.to, inSyncOn(seen, flight))));

  const since = Math.min(...stuck.map(([, pace]) => pace.progressedAt));
  const left = sumBy(stuck, ([, pace]) => pace.gapBytes);
  const who = behind.length > 0 ? `, and ${named('broker', behind)} ${agree(behind, 'is', 'are')} not in sync` : '';
  // Other topics' traffic can use up a rate, which stops a copy dead.
  const lowest = lowestRate(still, seen);
  const limit = lowest ? `, under a rate of ${rate(lowest.rate)} on broker ${lowest.broker}` : '';
  const message = `The move of ${list(topics, 4)} has made no progress for ${duration(now - since)}${limit}: ${bytes(left)} is left to copy${who}.`;
  return [{ key: 'stalled', message, topics, offers: ['faster', 'wait', 'skip'] }];
};
