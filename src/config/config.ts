import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { mapValues, pick, pickBy } from 'es-toolkit';
import * as z from 'zod';
import { Refusal } from '../domain/errors.ts';
import type { KafkaAccess } from '../domain/kafka.ts';
import type { Policy } from '../domain/policy.ts';
import type { RedisAccess } from '../domain/redis.ts';
import { completeMsk, loginOf, secretsOf, whoseLogin } from './access.ts';
import { readClientProperties } from './client-properties.ts';
import { type Environment, readConfigFile } from './file.ts';
import { Addresses, Channel, ClusterEntry, ConfigFile, RedisUrl, Users } from './schema.ts';
import { readTlsFiles } from './tls.ts';

const DEFAULT_FILE = 'steward.yaml';

export type Config = {
  clusters: { policy: Policy; access: KafkaAccess }[];
  redis: RedisAccess;
  slack: { botToken?: string; appToken?: string; apiUrl?: string; command: string };
  /** Where `serve` answers probes and scrapes. */
  http?: { host: string; port: number };
  keepHistoryMs: number;
  logLevel?: string;
  /** Texts that must never be printed. */
  secrets: string[];
};

const Variables = z.object({
  KAFKA_BROKERS: Addresses.optional(),
  KAFKA_COMMAND_CONFIG: z.string().optional(),
  AWS_REGION: z.string().optional(),
  AWS_DEFAULT_REGION: z.string().optional(),
  REDIS_URL: RedisUrl.optional(),
  SLACK_BOT_TOKEN: z.string().startsWith('xoxb-', 'expected the bot token, which starts with xoxb-').optional(),
  SLACK_APP_TOKEN: z.string().startsWith('xapp-', 'expected the app-level token, which starts with xapp-').optional(),
  SLACK_API_URL: z.url({ protocol: /^https?$/, error: 'expected a URL such as https://slack.com/api/' }).optional(),
  STEWARD_APPROVERS: Users.default([]),
  STEWARD_ALERT_CHANNEL: Channel.optional(),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['debug', 'info', 'warn', 'error', 'silent']))
    .optional(),
});
type Variables = z.infer<typeof Variables>;

function check<T>(schema: z.ZodType<T>, value: unknown, name?: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new Refusal(`${name ?? String(issue?.path[0])}: ${issue?.message ?? ''}.`);
}

type Flags = { config?: string; bootstrapServer?: string; commandConfig?: string };

export function loadConfig(flags: Flags, env: Environment = process.env): Config {
  // Compose and most CI systems pass an unset variable as an empty one.
  const set = pickBy(
    mapValues(env, (value) => value?.trim()),
    Boolean,
  );
  const variables = check(Variables, set);
  const path = flags.config ?? (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined);
  const file = path === undefined ? ConfigFile.parse({}) : readConfigFile(path, env);

  const folder = dirname(path ?? '.');
  const clusters = clustersOf(file, folder, flags, variables);
  const redis = {
    ...file.redis,
    url: file.redis.url ?? variables.REDIS_URL ?? 'redis://127.0.0.1:6379',
    tls: file.redis.tls && readTlsFiles(file.redis.tls, folder),
  };
  const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_URL: apiUrl } = variables;
  const { password, searchParams } = new URL(redis.url);
  const secrets = [
    botToken,
    appToken,
    password,
    percentDecode(password),
    searchParams.get('password'),
    redis.password,
    redis.sentinel?.password,
    ...secretsOf(redis),
    ...clusters.flatMap(({ access }) => secretsOf(access)),
  ];
  return {
    clusters,
    redis,
    slack: { ...file.slack, botToken, appToken, apiUrl },
    http: file.http,
    keepHistoryMs: file.keepHistory,
    logLevel: variables.LOG_LEVEL,
    secrets: secrets.flatMap((secret) => (secret ? [secret] : [])),
  };
}

function clustersOf(file: ConfigFile, folder: string, flags: Flags, variables: Variables): Config['clusters'] {
  const { KAFKA_BROKERS: inVariable, AWS_REGION, AWS_DEFAULT_REGION } = variables;
  const path = flags.commandConfig ?? variables.KAFKA_COMMAND_CONFIG;
  const client = path === undefined ? undefined : readClientProperties(path);
  const given =
    flags.bootstrapServer === undefined ? undefined : check(Addresses, flags.bootstrapServer, '--bootstrap-server');
  const alone = Object.keys(file.clusters).length === 0;
  const entries = chooseEntries(file, given, inVariable ?? (alone ? client?.brokers : undefined));
  const borrower = client && whoseLogin(entries, given ?? inVariable ?? client.brokers, client.path);
  return entries.map(([name, entry]) => {
    const own = entry.tls ?? entry.sasl ?? entry.commandConfig;
    const lent = entry === borrower && (flags.commandConfig !== undefined || !own) ? client : undefined;
    return {
      policy: policyOf(name, entry, variables),
      access: completeMsk(
        { ...(lent?.login ?? loginOf(name, entry, folder)), brokers: entry.brokers },
        AWS_REGION ?? AWS_DEFAULT_REGION,
      ),
    };
  });
}

/** Addresses that belong to a configured cluster mean that cluster, with its rules. */
function chooseEntries(file: ConfigFile, given?: string[], inVariable?: string[]): [string, ClusterEntry][] {
  const entries = Object.entries(file.clusters);
  const brokers = given ?? inVariable;
  if (!brokers) return entries;
  const same = entries.filter(([, entry]) => entry.brokers.some((broker) => brokers.includes(broker)));
  if (same.length > 0) return given ? same : entries;
  if (given || entries.length === 0) return [['default', ClusterEntry.parse({ brokers })]];
  throw new Refusal(
    'KAFKA_BROKERS names a cluster that the configuration file does not. Unset it, or add the cluster there.',
  );
}

function policyOf(name: string, entry: ClusterEntry, variables: Variables): Policy {
  const { channels, selfApprove, maxDisk, protectedTopics, ordinaryTopics, timeZone: zone } = entry;
  const { pause: pauseMs, ...defaults } = entry.defaults;
  return {
    name,
    channels,
    alertChannel: entry.alertChannel ?? variables.STEWARD_ALERT_CHANNEL,
    approvers: entry.approvers ?? variables.STEWARD_APPROVERS,
    selfApprove,
    ...pick(entry, [
      'requesters',
      'owners',
      'approvals',
      'breakGlass',
      'terminalApproves',
      'changeChannels',
      'forbid',
      'readOnly',
      'requireReason',
    ]),
    irreversibleApprovals: Math.max(entry.approvals, entry.irreversibleApprovals ?? 0),
    planExpiryMs: entry.planExpiry,
    zone,
    window: entry.window && { ...entry.window, zone },
    defaults: pauseMs === undefined ? defaults : { ...defaults, pauseMs },
    maxThrottle: entry.maxThrottle ?? Infinity,
    maxDisk,
    stuckAfterMs: entry.stuckAfter,
    brokerGraceMs: entry.brokerGrace,
    protectedTopics,
    ordinaryTopics,
  };
}

/** The rules of a cluster that has no entry. Its address is never used. */
export const defaultPolicy = (name: string): Policy =>
  policyOf(name, ClusterEntry.parse({ brokers: 'none:1' }), Variables.parse({}));

/** What `serve` needs beyond what a terminal does. */
export function checkServable({ clusters, slack }: Config): Config['slack'] & { botToken: string; appToken: string } {
  const { botToken, appToken } = slack;
  if (clusters.length === 0) throw new Refusal('No cluster is configured. Set KAFKA_BROKERS, or write a steward.yaml.');
  if (!botToken || !appToken)
    throw new Refusal('Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN: docs/slack.md says where to find them.');
  const unguarded = clusters.find(({ policy }) => policy.approvers.length === 0);
  if (unguarded) {
    throw new Refusal(
      `Cluster ${unguarded.policy.name} has no approvers. Set STEWARD_APPROVERS to their Slack user ids, or list them in steward.yaml.`,
    );
  }
  return { ...slack, botToken, appToken };
}

export const NO_CONFIG: Config = {
  clusters: [],
  redis: { url: '', prefix: '' },
  slack: { command: '' },
  keepHistoryMs: 0,
  secrets: [],
};
