import * as z from 'zod';
import { LIMITS } from './limits.ts';
import { nextOpening, Window } from './time.ts';

/** What `all` means for a number of topics. */
export const ALL = LIMITS.topicsInJob;

/** How a job runs. It is part of the plan, so a later change of configuration does not alter an approved job. */
export const Pacing = z.object({
  /** Bytes a second per broker; null is no throttle. */
  throttle: z.number().nullable(),
  parallel: z.int(),
  canary: z.int(),
  batch: z.int(),
  pauseMs: z.number(),
  /** For a plan that destroys data: the wait between its start and its first write. */
  graceMs: z.number().optional(),
  at: z.number().optional(),
  until: z.number().optional(),
  window: Window.optional(),
  /** Goes first, and pauses other jobs. */
  urgent: z.boolean().optional(),
  zone: z.string(),
  accept: z.array(z.string()),
  maxDisk: z.number(),
  stuckAfterMs: z.number(),
  brokerGraceMs: z.number(),
});
export type Pacing = z.infer<typeof Pacing>;

/** The first instant, from `now` on, at which `at` and the change window let work start. */
export function nextStart({ at = 0, window }: Pacing, now: number): number {
  const earliest = Math.max(now, at);
  return window ? Math.max(earliest, nextOpening(window, earliest).start) : earliest;
}
