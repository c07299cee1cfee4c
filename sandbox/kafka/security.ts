import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { KafkaAccess } from '../../src/domain/kafka.ts';
import { HOST } from '../workspace.ts';

type Login = NonNullable<KafkaAccess['sasl']>;

export type Security = {
  caPem: string;
  caFile: string;
  /** `admin` is a super user; `limited` has no rights until they are granted. */
  users: { admin: Login; limited: Login };
};

const KEYSTORE = 'broker.p12';
const KEYSTORE_PASSWORD = 'sandbox';

/** Every node needs these. The plaintext listeners stay open to all, since their callers are ANONYMOUS. */
export const AUTHORIZER_PROPERTIES = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:ANONYMOUS;User:admin',
};

export const SASL_SSL_PROPERTIES = {
  'sasl.enabled.mechanisms': 'SCRAM-SHA-512',
  'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config':
    'org.apache.kafka.common.security.scram.ScramLoginModule required;',
  'ssl.keystore.type': 'PKCS12',
  'ssl.keystore.location': KEYSTORE,
  'ssl.keystore.password': KEYSTORE_PASSWORD,
};

/** Makes a private authority, the brokers' keystore and two users' passwords in `dir`. */
export async function createSecurity(dir: string, java: string): Promise<Security> {
  const store = ['-keystore', KEYSTORE, '-storepass', KEYSTORE_PASSWORD, '-J-XX:TieredStopAtLevel=1'];
  const keytool = (...args: string[]) =>
    execa(join(dirname(realpathSync(java)), 'keytool'), [...args, ...store], { cwd: dir });
  const newKey = (alias: string, ...args: string[]) =>
    keytool('-genkeypair', '-keyalg', 'EC', '-alias', alias, '-dname', `CN=sandbox-${alias}`, ...args);

  const caFile = join(dir, 'ca.pem');
  await newKey('ca', '-ext', 'bc:c');
  await newKey('broker', '-signer', 'ca', '-ext', `san=ip:${HOST},dns:localhost`);
  await keytool('-exportcert', '-rfc', '-alias', 'ca', '-file', caFile);
  // Otherwise a broker might present the authority's key as its own.
  await keytool('-delete', '-alias', 'ca');

  const login = (username: string): Login => ({ mechanism: 'scram-sha-512', username, password: randomUUID() });
  return { caPem: await readFile(caFile, 'utf8'), caFile, users: { admin: login('admin'), limited: login('limited') } };
}

export const scramFormatArgs = ({ users }: Security) =>
  Object.values(users).flatMap(({ username, password }) => [
    '--add-scram',
    `SCRAM-SHA-512=[name=${username},password=${password}]`,
  ]);
