import { minBy, uniq } from 'es-toolkit';
import type { Alert, Pace } from '../domain/alert.ts';
import type { Flight } from '../domain/flight.ts';
import type { Seen } from '../domain/seen.ts';
import { ratesOn } from '../domain/throttle.ts';

/** Moves under way, whether a job's or someone else's. */
export type Watched = {
  flights: readonly Flight[];
  /** By topic. */
  paces: Readonly<Record<string, Pace>>;
  seen: Seen;
  now: number;
  stuckAfterMs: number;
};

export type Rule = (watched: Watched) => Alert[];

export function lowestRate(flights: readonly Flight[], seen: Seen) {
  return minBy(ratesOn(seen, uniq(flights.flatMap(({ sources, to }) => [...sources, ...to]))), ({ rate }) => rate);
}
