import { isPlainObject } from 'es-toolkit';
import { IANAZone } from 'luxon';
import * as z from 'zod';
import { Refusal } from '../domain/errors.ts';
import { isPattern } from '../domain/names.ts';
import { parseDuration, parseRate, parseShare, parseWhole } from '../domain/units.ts';
import { items, topicCount } from '../operations/grammar/fields.ts';
import { takesOptions } from '../operations/grammar/grammar.ts';
import { COMMANDS } from '../operations/registry.ts';

/** A value is read as it would be in a command. */
const parsed = <T>(parse: (typed: string) => T) =>
  z.string().transform((typed, context) => {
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
  z.preprocess((value) => (typeof value === 'string' ? items(value) : value), z.array(item));

const address = z
  .string()
  .toLowerCase()
  .transform((typed) => typed.replace(/^[a-z_]+:\/\//, ''))
  .refine((typed) => {
    const port = Number(/^[^\s,/@]+:(\d+)$/.exec(typed)?.[1]);
    return port > 0 && port < 65_536;
  }, 'expected host:port');
const user = z
  .string()
  .regex(
    /^[UWS][A-Z0-9]+$/,
    "expected a Slack user id, such as U012AB3CD (Copy member ID, in a person's profile), or a user group's, such as S012AB3CD",
  );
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
  .toLowerCase()
  .regex(
    /^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?$/,
    `expected a list of days, each one of ${DAYS.join(', ')}`,
  )
  .transform((typed) => DAYS.indexOf(typed.slice(0, 3)) + 1);

const globs = listOf(z.string().refine(isPattern, 'expected a topic name, or a glob with * and ?')).default([]);

// A key pasted in place of its path would be printed as a file that cannot be read.
const pathOf = (what: string) =>
  z
    .string()
    .regex(/^(?!.*-----).{1,255}$/, `expected the path of ${what}`)
    .optional();
const pemPath = pathOf('a PEM file');
const credential = z.string().min(1, 'this is empty; a value that starts with punctuation needs quotes');
const toggle = z.stringbool('expected true or false');

const TlsFiles = z
  .strictObject(
    { ca: pemPath, cert: pemPath, key: pemPath, passphrase: credential.optional() },
    'expected true, false, or any of ca, cert, key and passphrase',
  )
  .refine(({ cert, key }) => !cert === !key, 'cert and key go together');
export type TlsFiles = z.infer<typeof TlsFiles>;
const tls = z
  .preprocess((value) => {
    const on = toggle.safeParse(value).data;
    if (on === undefined) return value;
    return on ? {} : undefined;
  }, TlsFiles.optional())
  .optional();

export const TokenUrl = z
  .url({ protocol: /^https?$/, error: 'expected a URL such as https://login.example.com/token' })
  .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'expected a URL without a login in it');

const sasl = z.preprocess(
  (value) =>
    isPlainObject(value) && typeof value.mechanism === 'string'
      ? { ...value, mechanism: value.mechanism.toLowerCase().replaceAll('_', '-') }
      : value,
  z.discriminatedUnion(
    'mechanism',
    [
      z.strictObject({
        mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']),
        username: credential,
        password: credential,
      }),
      z.strictObject({
        mechanism: z.literal('oauthbearer'),
        tokenUrl: TokenUrl,
        clientId: credential,
        clientSecret: credential,
        scope: z.string().optional(),
        extensions: z.record(z.string(), z.string()).optional(),
        urlEncode: toggle.optional(),
      }),
      z.strictObject({
        mechanism: z.literal('aws-msk-iam'),
        region: z.string().optional(),
        profile: z.string().optional(),
        roleArn: z.string().optional(),
        roleSession: z.string().optional(),
      }),
    ],
    'expected the mechanism plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam',
  ),
);

/** An unencoded `#`, `/` or `?` would make part of the password the host, which errors name. */
function isWellEncoded(url: string): boolean {
  const [, login = ''] = /^\w+:\/\/(.*)@/.exec(url) ?? [];
  return !/[#/?]/.test(login) && !/%(?![\da-f]{2})/i.test(login);
}

export const Addresses = listOf(address).refine((found) => found.length > 0, 'expected host:port');
export const Users = listOf(user);
export const Channel = channel;
export const RedisUrl = z
  .url({
    protocol: /^rediss?$/,
    hostname: /./,
    error: 'expected a URL such as redis://localhost:6379, with any password percent-encoded',
  })
  .refine(isWellEncoded, 'percent-encode the password: %23 for #, %2F for /, %3F for ? and %25 for %');

const approvals = parsed((typed) => parseWhole(typed, 1, 10));
const CHANGES = COMMANDS.filter(takesOptions).map(({ name }) => name);

export const ClusterEntry = z.strictObject({
  brokers: Addresses,
  tls,
  sasl: sasl.optional(),
  commandConfig: pathOf('a client.properties file'),
  channels: listOf(channel).default([]),
  alertChannel: channel.optional(),
  approvers: Users.optional(),
  requesters: Users.optional(),
  owners: z
    .array(
      z.strictObject({
        topics: globs.refine((found) => found.length > 0, 'expected names or globs'),
        requesters: Users.optional(),
        approvers: Users.refine((found) => found.length > 0, 'expected at least one approver'),
      }),
    )
    .default([]),
  approvals: approvals.prefault('1'),
  irreversibleApprovals: approvals.optional(),
  selfApprove: toggle.default(false),
  breakGlass: Users.default([]),
  terminalApproves: toggle.default(true),
  changeChannels: listOf(channel).optional(),
  forbid: listOf(
    z
      .string()
      .toLowerCase()
      .pipe(z.enum(CHANGES, `expected any of ${CHANGES.join(', ')}`)),
  ).default([]),
  readOnly: toggle.default(false),
  requireReason: toggle.default(false),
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
  protectedTopics: globs,
  ordinaryTopics: globs,
});
export type ClusterEntry = z.infer<typeof ClusterEntry>;

export const ConfigFile = z.strictObject({
  redis: z
    .strictObject({
      url: RedisUrl.optional(),
      username: credential.optional(),
      password: credential.optional(),
      tls,
      sentinel: z
        .strictObject({
          master: credential,
          addresses: Addresses,
          username: credential.optional(),
          password: credential.optional(),
        })
        .optional(),
      prefix: z
        .string()
        .regex(/^[\w-]+$/, 'a prefix has letters, digits, underscores and hyphens')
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
  http: z
    .strictObject({ host: z.string().default('127.0.0.1'), port: parsed((typed) => parseWhole(typed, 0, 65_535)) })
    .optional(),
  keepHistory: parsed(parseDuration).prefault('400d'),
  clusters: z
    .record(
      z.string().regex(/^[\w.-]+$/),
      ClusterEntry,
      'expected clusters by name: letters, digits, dots, underscores and hyphens',
    )
    .default({}),
});
export type ConfigFile = z.infer<typeof ConfigFile>;
