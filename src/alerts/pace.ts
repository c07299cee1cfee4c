import { sumBy } from 'es-toolkit';
import type { Pace } from '../domain/alert.ts';
import { numbersOf, topicsIn } from '../domain/cluster.ts';
import type { Flight } from '../domain/flight.ts';
import type { Seen } from '../domain/seen.ts';
import { canFinish } from '../steps/revert.ts';

/** A throttled copy advances in jumps that are seconds apart. */
const SPAN_MS = 30_000;
/** Traffic comes in bursts, and each one must not be a new alert. */
const OUTRUN_LINGERS_MS = 5 * 60_000;

/** Progress is the gap to the leader shrinking. Bytes arriving prove nothing, since writes may arrive faster. */
export function updatePaces(
  paces: Readonly<Record<string, Pace>>,
  flights: readonly Flight[],
  seen: Seen,
  now: number,
): Record<string, Pace> {
  const entries = topicsIn(flights).map((topic) => {
    const own = flights.filter((flight) => flight.topic === topic);
    // Time lost to a dead broker has its own alert, and must not raise another when the broker returns.
    const judged = Object.hasOwn(paces, topic) && own.every((flight) => canFinish(flight, seen));
    return [topic, advance(judged ? paces[topic] : undefined, own, now)] as const;
  });
  return Object.fromEntries(entries);
}

function advance(last: Pace | undefined, flights: readonly Flight[], now: number): Pace {
  const gapBytes = sumBy(flights, (flight) => flight.gapBytes);
  const copiedBytes = sumBy(flights, (flight) => flight.bytes * flight.added.length) - gapBytes;
  const partitions = numbersOf(flights).join();
  const progressing = { partitions, at: now, gapBytes, copiedBytes, progressedAt: now };
  if (last?.partitions !== partitions) return progressing;
  if (now - last.at < SPAN_MS) return last;
  const lingering = last.outrun && now - last.outrun.at < OUTRUN_LINGERS_MS ? last.outrun : undefined;
  if (gapBytes < last.gapBytes) return { ...progressing, outrun: lingering };

  const perSecond = (bytes: number) => Math.round((bytes * 1000) / (now - last.at));
  const copied = perSecond(Math.max(0, copiedBytes - last.copiedBytes));
  const written = copied + perSecond(gapBytes - last.gapBytes);
  const racing = gapBytes > 0 && copied > 0;
  return { ...progressing, progressedAt: last.progressedAt, outrun: racing ? { copied, written, at: now } : lingering };
}
