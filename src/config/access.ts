import { resolve } from 'node:path';
import { Refusal } from '../domain/errors.ts';
import type { KafkaAccess } from '../domain/kafka.ts';
import { type Login, readClientProperties } from './client-properties.ts';
import type { ClusterEntry } from './schema.ts';
import { readTlsFiles } from './tls.ts';

export function loginOf(name: string, { tls, sasl, commandConfig }: ClusterEntry, folder: string): Login {
  if (commandConfig === undefined) return { sasl, tls: tls && readTlsFiles(tls, folder) };
  if (tls ?? sasl) throw new Refusal(`Cluster ${name} has commandConfig as well as tls or sasl. Keep one of them.`);
  return readClientProperties(resolve(folder, commandConfig)).login;
}

/** The cluster that a client.properties is for. It is never guessed, since another would be sent the password. */
export function whoseLogin(
  entries: readonly [string, ClusterEntry][],
  brokers: readonly string[] | undefined,
  path: string,
) {
  const [only, another] = entries.filter(([, entry]) =>
    entry.brokers.some((broker) => brokers?.includes(broker) ?? true),
  );
  if (entries.length === 0 || (only && !another)) return only?.[1];
  throw new Refusal(
    `Say which cluster ${path} is for: pass --bootstrap-server, or name it as commandConfig in that cluster's entry.`,
  );
}

/** Amazon MSK takes IAM only over TLS, and a broker's own name says its region. */
export function completeMsk(access: KafkaAccess, defaultRegion: string | undefined): KafkaAccess {
  const { brokers, tls = {}, sasl } = access;
  if (sasl?.mechanism !== 'aws-msk-iam') return access;
  const inName = /\.kafka(?:-serverless)?\.([a-z\d-]+)\.amazonaws\.com/.exec(brokers.join())?.[1];
  const region = sasl.region ?? inName ?? defaultRegion;
  if (region === undefined) throw new Refusal('Amazon MSK needs a region. Set sasl.region, or AWS_REGION.');
  return { brokers, tls, sasl: { ...sasl, region } };
}

export const secretsOf = ({ tls, sasl }: Login) => [
  tls?.key,
  tls?.pfx,
  tls?.passphrase,
  sasl && 'password' in sasl ? sasl.password : undefined,
  sasl && 'clientSecret' in sasl ? sasl.clientSecret : undefined,
];
