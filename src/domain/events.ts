import * as z from 'zod';
import { Alert } from './alert.ts';
import { Lag, Outcome, Thread } from './job.ts';
import { isUrgent, Report } from './report.ts';

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), at: z.number(), by: z.string().optional(), ...shape });

/** Everything that can happen to a job. In order, they are its history. */
export const JobEvent = z.discriminatedUnion('type', [
  event('submitted', { channel: z.string() }),
  event('proposed', { thread: Thread.optional() }),
  event('endorsed', { needs: z.string() }),
  event('approved', { breakGlass: z.literal(true).optional() }),
  event('expired', {}),
  event('cancelled', { reason: z.string().optional() }),
  event('paused', { reason: z.string().optional() }),
  event('resumed', {}),
  event('skipped', { name: z.string() }),
  event('throttled', { rate: z.number().nullable() }),
  event('answered', { key: z.string() }),
  event('started', {}),
  event('finished', {
    task: z.int(),
    name: z.string(),
    outcome: Outcome,
    detail: z.string().optional(),
    /** How many of the task's steps may have left a change. */
    stepsStarted: z.int(),
  }),
  event('setAside', { name: z.string(), reason: z.string() }),
  event('milestone', {
    batch: z.int(),
    canary: z.boolean(),
    done: z.int(),
    lagBefore: Lag.nullable(),
    lagAfter: Lag.nullable(),
  }),
  /** `news` is false where only the checklist has changed. */
  event('reported', { report: Report, news: z.boolean() }),
  event('alerted', { alert: Alert }),
  event('cleared', { alert: Alert }),
  event('ended', { notes: z.array(z.string()), followUp: z.string().optional() }),
]);
export type JobEvent = z.infer<typeof JobEvent>;

export type EventOf<Type extends JobEvent['type']> = Extract<JobEvent, { type: Type }>;

export const eventsOf = <Type extends JobEvent['type']>(events: readonly JobEvent[], type: Type): EventOf<Type>[] =>
  events.filter((event): event is EventOf<Type> => event.type === type);

/** Someone should hear of these even for a job that has no thread. */
export const needsAttention = (event: JobEvent): boolean =>
  ['submitted', 'alerted', 'cleared'].includes(event.type) ||
  (event.type === 'paused' && event.by === undefined) ||
  (event.type === 'reported' && event.news && isUrgent(event.report));
