import * as z from 'zod';
import type { BrokerId } from './cluster.ts';
import { Flight } from './flight.ts';
import { FORMAT } from './job.ts';
import { brokerResource, type Seen, settingsOf } from './seen.ts';

/** Kafka throttles a replica only when its topic lists it and its broker has a rate. */
export const LISTS = {
  leader: 'leader.replication.throttled.replicas',
  follower: 'follower.replication.throttled.replicas',
};
export const RATES = { leader: 'leader.replication.throttled.rate', follower: 'follower.replication.throttled.rate' };

export const THROTTLE_KEYS = { topic: Object.values(LISTS), broker: Object.values(RATES) };

export const Resource = z.object({ type: z.enum(['topic', 'broker']), name: z.string() });

/** One setting that Steward has borrowed. It is saved before the write, so a crash cannot lose what to put back. */
export const LedgerEntry = z.object({
  format: z.literal(FORMAT),
  resource: Resource,
  topicId: z.string().optional(),
  key: z.string(),
  job: z.int(),
  found: z.string().nullable(),
  /** The cluster-wide default, which our own value hides. */
  inherited: z.string().optional(),
  /** Values that we may have written, newest first. */
  ours: z.array(z.string()),
  /** Whether the newest has been read back, after which its absence is someone else's doing. */
  confirmed: z.boolean(),
  restoredAt: z.number().optional(),
});
export type LedgerEntry = z.infer<typeof LedgerEntry>;

/** A move that its job could neither revert nor finish. It keeps its throttle for as long as Kafka lists it. */
export const Abandoned = z.object({
  format: z.literal(FORMAT),
  job: z.int(),
  throttle: z.number().nullable(),
  flight: Flight,
});
export type Abandoned = z.infer<typeof Abandoned>;

/** Whether Steward only relies on someone else's value, and has written none. */
export const isUntouched = ({ ours, found }: LedgerEntry): boolean => ours.every((value) => value === found);

export const entryKey = ({ resource, key }: Pick<LedgerEntry, 'resource' | 'key'>): string =>
  `${resource.type}:${resource.name}:${key}`;

export const placeOf = ({ resource }: LedgerEntry): string =>
  resource.type === 'topic' ? resource.name : `broker ${resource.name}`;

/** Every replication rate that is in force on these brokers, their own or inherited. */
export const ratesOn = (seen: Seen, brokers: readonly BrokerId[]): { broker: BrokerId; rate: number }[] =>
  brokers.flatMap((broker) => {
    const settings = settingsOf(seen, brokerResource(broker));
    return THROTTLE_KEYS.broker.flatMap((key) =>
      settings?.[key] ? { broker, rate: Number(settings[key].value) } : [],
    );
  });
