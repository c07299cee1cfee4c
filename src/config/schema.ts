import { IANAZone } from 'luxon';
import { z } from 'zod';
import { Refusal } from '../domain/errors.ts';
import { parseDuration, parseRate, parseShare } from '../domain/units.ts';
import { items, topicCount } from '../operations/fields.ts';

const text = z.union([z.string(), z.number().transform(String)], { error: 'expected text' });

/** A value is read as it would be in a command. */
const parsed = <T>(parse: (typed: string) => T) =>
  text.transform((typed, context) => {
    try {
      return parse(typed.trim());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      context.addIssue(error.message);
      return undefined as T;
    }
  });

/** A YAML list, or one text with commas, as a variable holds it. */
const listOf = <T>(item: z.ZodType<T, string>) =>
  z.preprocess((value) => (typeof value === 'string' ? items(value.trim()) : value), z.array(item));

const address = z
  .string()
  .transform((typed) => typed.replace(/^[A-Z_]+:\/\//, ''))
  .refine((typed) => /^[^/@]+:\d{1,5}$/.test(typed), 'expected host:port');
const user = z
  .string()
  .regex(/^[UW][A-Z0-9]+$/, "expected a Slack user id, such as U012AB3CD (Copy member ID, in a person's profile)");
const channel = z
  .string()
  .regex(/^[CG][A-Z0-9]+$/, "expected a Slack channel id, such as C012AB3CD (at the foot of the channel's details)");
const clock = z
  .string()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'expected a time such as 22:00')
  .transform((typed) => typed.padStart(5, '0'));

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const day = z
  .string()
  .transform((typed) => DAYS.indexOf(typed.slice(0, 3).toLowerCase()) + 1)
  .refine((number) => number > 0, `expected one of ${DAYS.join(', ')}`);

export const Addresses = listOf(address).refine((found) => found.length > 0, 'expected host:port');
export const Users = listOf(user);
export const Channel = channel;
export const RedisUrl = z.url({ protocol: /^rediss?$/, error: 'expected a URL such as redis://localhost:6379' });

export const ClusterEntry = z.strictObject({
  brokers: Addresses,
  tls: z
    .union([
      z.boolean(),
      z.strictObject({ ca: z.string().optional(), cert: z.string().optional(), key: z.string().optional() }),
    ])
    .optional(),
  sasl: z
    .strictObject({
      mechanism: z
        .string()
        .toLowerCase()
        .pipe(z.enum(['plain', 'scram-sha-256', 'scram-sha-512'])),
      username: z.string(),
      password: z.string(),
    })
    .optional(),
  channels: listOf(channel).default([]),
  alertChannel: channel.optional(),
  approvers: Users.optional(),
  selfApprove: z.boolean().default(false),
  planExpiry: parsed(parseDuration).prefault('24h'),
  timeZone: z
    .string()
    .refine((zone) => IANAZone.isValidZone(zone), 'expected a time zone such as Europe/Berlin')
    .default('UTC'),
  window: z
    .strictObject({
      days: listOf(day)
        .refine((days) => days.length > 0, 'expected at least one day')
        .prefault(DAYS),
      opens: clock,
      closes: clock,
    })
    .optional(),
  defaults: z
    .strictObject({
      throttle: parsed(parseRate),
      parallel: parsed((typed) => topicCount('', 1).parse(typed)),
      canary: parsed((typed) => topicCount('', 0).parse(typed)),
      batch: parsed((typed) => topicCount('', 1).parse(typed)),
      pause: parsed(parseDuration),
    })
    .partial()
    .default({}),
  maxThrottle: parsed(parseRate).prefault('100MB/s'),
  maxDisk: parsed(parseShare).prefault('85%'),
  stuckAfter: parsed(parseDuration).prefault('5m'),
  brokerGrace: parsed(parseDuration).prefault('30m'),
  protectedTopics: listOf(z.string()).default([]),
  ordinaryTopics: listOf(z.string()).default([]),
});
export type ClusterEntry = z.infer<typeof ClusterEntry>;

export const ConfigFile = z.strictObject({
  redis: z
    .strictObject({
      url: RedisUrl.optional(),
      prefix: z
        .string()
        .regex(/^[\w-]+$/)
        .default('steward'),
    })
    .prefault({}),
  slack: z
    .strictObject({
      command: z
        .string()
        .regex(/^\/[\w-]+$/, 'expected a command such as /kafka')
        .default('/kafka'),
    })
    .prefault({}),
  clusters: z
    .record(z.string().regex(/^[\w.-]+$/, 'a name has letters, digits, dots, underscores and hyphens'), ClusterEntry)
    .default({}),
});
export type ConfigFile = z.infer<typeof ConfigFile>;
