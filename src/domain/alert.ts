import * as z from 'zod';

/** `key` names the problem, so that it is posted once however long it lasts. */
export const Alert = z.object({
  key: z.string(),
  message: z.string(),
  topics: z.array(z.string()),
  offers: z.array(z.enum(['faster', 'skip', 'wait', 'proceed', 'forward'])),
  /** When someone chose to keep waiting, or to go on regardless. */
  answeredAt: z.number().optional(),
});
export type Alert = z.infer<typeof Alert>;

/** Answers that overrule a safeguard. */
export const needsApprover = ({ offers }: Pick<Alert, 'offers'>): boolean =>
  offers.includes('proceed') || offers.includes('forward');

/** How one topic's copy is getting on, judged over spans long enough to smooth out a throttle's bursts. */
export const Pace = z.object({
  partitions: z.string(),
  at: z.number(),
  gapBytes: z.number(),
  copiedBytes: z.number(),
  progressedAt: z.number(),
  /** Bytes a second over a recent span in which data arrived while the gap did not shrink. */
  outrun: z.object({ copied: z.number(), written: z.number(), at: z.number() }).optional(),
});
export type Pace = z.infer<typeof Pace>;
