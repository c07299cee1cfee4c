import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { Refusal } from '../domain/errors.ts';
import type { KafkaAccess, Tls } from '../domain/kafka.ts';
import { saslIn } from './client-sasl.ts';
import { readBytes } from './file.ts';
import { Addresses } from './schema.ts';
import { checkKey, readAuthorities, readKeystore, readPem } from './tls.ts';

export type Login = Omit<KafkaAccess, 'brokers'>;

/** Refusals name a key and never quote its value, which may be a password. */
export type Properties = {
  path: string;
  /** The first of these keys that is there. */
  get(...keys: string[]): string | undefined;
  refuse(message: string): Refusal;
};

const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'];

/** The file that Kafka's own tools take, in Java's keys or librdkafka's. Keys about anything else are ignored. */
export function readClientProperties(path: string): { path: string; brokers?: string[]; login: Login } {
  // Pasted in place of its path, the text would be printed as a file that cannot be read.
  if (/\n|(protocol|password|config)\s*=/.test(path))
    throw new Refusal('Give the path of a client.properties file, not its text.');
  const { properties, keys } = open(path);
  const protocol = properties.get('security.protocol')?.toUpperCase();
  if (protocol === undefined && keys.some((key) => /^(sasl|ssl)\./.test(key))) {
    throw properties.refuse(
      'it has sasl or ssl keys, but no security.protocol. Add security.protocol=SASL_SSL, or SSL.',
    );
  }
  if (protocol !== undefined && !PROTOCOLS.includes(protocol)) {
    throw properties.refuse(`security.protocol must be one of ${PROTOCOLS.join(', ')}, with no quotes.`);
  }
  return {
    path,
    brokers: Addresses.safeParse(properties.get('bootstrap.servers')).data,
    login: {
      sasl: protocol?.startsWith('SASL') ? saslIn(properties) : undefined,
      tls: protocol?.endsWith('SSL') ? tlsIn(properties) : undefined,
    },
  };
}

function open(path: string): { properties: Properties; keys: string[] } {
  const require = createRequire(import.meta.filename);
  const { parse } = require('dot-properties') as typeof import('dot-properties');
  const values = parse(decode(readBytes(path)).replace(/\r\n?/g, '\n')) as Record<string, string>;
  const refuse = (message: string) => new Refusal(`${path}: ${message}`);
  function get(...keys: string[]): string | undefined {
    const key = keys.find((known) => known in values);
    const value = key && values[key]?.trim();
    if (value && 'config.providers' in values && /\$\{\w+:/.test(value)) {
      throw refuse(`${key} uses a config provider. Write the value out, or give it as \${NAME} in steward.yaml.`);
    }
    return value;
  }
  return { properties: { path, get, refuse }, keys: Object.keys(values) };
}

/** Java reads these files as Latin-1, and a password must mean here what it means there. A byte order mark overrules. */
function decode(bytes: Buffer): string {
  const marks = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };
  const [, encoding] = Object.entries(marks).find(([mark]) => bytes.toString('hex', 0, 3).startsWith(mark)) ?? [];
  return encoding ? new TextDecoder(encoding).decode(bytes) : bytes.toString('latin1');
}

function tlsIn(properties: Properties): Tls {
  const truststore = pathIn(properties, 'ssl.truststore.location', 'ssl.ca.location');
  const ca =
    inlinePem(properties, 'ssl.truststore.certificates', 'ssl.ca.pem') ??
    (truststore && readAuthorities(truststore, 'ssl.truststore.location, with ssl.truststore.type=PEM'));
  const anyHost = /^(none)?$/i.test(properties.get('ssl.endpoint.identification.algorithm') ?? 'https');
  return { ...(ca && { ca }), ...identityIn(properties), ...(anyHost && { anyHost }) };
}

function identityIn(properties: Properties): Tls {
  const pem = (pathKey: string, ...inlineKeys: string[]) => {
    const path = pathIn(properties, pathKey);
    return inlinePem(properties, ...inlineKeys) ?? (path && readPem(path));
  };
  const key = pem('ssl.key.location', 'ssl.keystore.key', 'ssl.key.pem');
  const cert = pem('ssl.certificate.location', 'ssl.keystore.certificate.chain', 'ssl.certificate.pem');
  if (!key !== !cert) throw properties.refuse('it has a client key or certificate without the other. Give both.');
  const keystore = pathIn(properties, 'ssl.keystore.location');
  const identity = key ? { key, cert } : keystore && readKeystore(keystore, 'ssl.keystore.location');
  if (!identity) return {};
  const setting = identity.pfx ? 'ssl.keystore.password' : 'ssl.key.password';
  return checkKey({ ...identity, passphrase: properties.get(setting) }, keystore ?? properties.path, setting);
}

/** Kafka's tools look from the working folder. A file that is not there is looked for beside the properties. */
function pathIn(properties: Properties, ...keys: string[]): string | undefined {
  const path = properties.get(...keys);
  if (path?.includes('-----')) throw properties.refuse(`${keys[0] ?? ''} must be a path, not the PEM text.`);
  if (!path) return undefined;
  return existsSync(path) ? path : resolve(dirname(properties.path), path);
}

/** Continued lines are joined, so the line ends that OpenSSL needs have to be put back. */
function inlinePem(properties: Properties, ...keys: string[]): string | undefined {
  const text = properties.get(...keys);
  if (!text) return undefined;
  const blocks = [...text.matchAll(/-----BEGIN ([A-Z ]+)-----([^-]+)-----END \1-----/g)].map(
    ([, label = '', body = '']) =>
      `-----BEGIN ${label}-----\n${body.replace(/\s/g, '').replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`,
  );
  if (blocks.length > 0) return blocks.join('');
  throw properties.refuse(`${keys[0] ?? ''} is not a whole PEM text. End each of its lines but the last with \\.`);
}
