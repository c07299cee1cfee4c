import { type Job, RATE_SPAN_MS } from '../domain/job.ts';
import { duration } from '../domain/wording.ts';

/** With no throttle there is no plan to go by, and the first seconds are mostly the start of a move. */
const UNPLANNED_SPAN_MS = 10_000;

/** Kafka's throttle lets ten seconds' worth through and then waits, so on average a copy is half of that ahead. */
const AHEAD_MS = 5000;
/** Nearer the end than this, a burst decides too much of the time for a figure to be true. */
const NEAR_MS = 30_000;

export function timeLeft({ throttle, migration }: Job, leftMs: number): string {
  const ms = leftMs - (throttle === null || migration ? 0 : AHEAD_MS);
  return `${ms < NEAR_MS ? `under ${duration(NEAR_MS)}` : `about ${duration(ms)}`} left`;
}

/** How fast a running job copies, and how long it has left. */
export function outlook({ totals, work, pacing, throttle }: Job): { perSecond: number; leftMs?: number } {
  const [first, last] = [work.samples[0], work.samples.at(-1)];
  if (!first || !last) return { perSecond: 0 };
  const spanMs = last.at - first.at;
  const perSecond = spanMs > 0 ? ((last.copiedBytes - first.copiedBytes) * 1000) / spanMs : 0;

  const { effort = 0 } = totals;
  const planned = throttle && pacing.throttle ? (effort * throttle) / totals.copyMs / pacing.throttle : 0;
  // The plan stands in for the part of a span that has not been measured yet.
  const unseenMs = planned > 0 ? Math.max(0, RATE_SPAN_MS - spanMs) : 0;
  const pace = ((last.effort ?? 0) - (first.effort ?? 0) + planned * unseenMs) / (spanMs + unseenMs);
  if (effort === 0 || !(pace > 0) || spanMs + unseenMs < UNPLANNED_SPAN_MS) return { perSecond };

  const rests = Math.ceil((totals.tasks - (work.batch?.end ?? work.next)) / pacing.batch) * pacing.pauseMs;
  // Topics that copy side by side slow down as the other brokers finish.
  const leastMs = (1000 * (last.busiest ?? 0)) / (throttle ?? Infinity);
  return { perSecond, leftMs: Math.max(leastMs, (effort - (last.effort ?? 0)) / pace) + rests };
}
