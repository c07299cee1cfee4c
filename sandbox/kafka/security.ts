import { randomUUID } from 'node:crypto';
import type { PasswordLogin } from '../../src/domain/kafka.ts';
import { createAuthority, type Identity, PASSPHRASE } from '../certificates.ts';
import { type Issuer, startIssuer } from './issuer.ts';

export type Security = {
  caPem: string;
  caFile: string;
  /** `admin` is a super user; `limited` has no rights until they are granted. PLAIN and SCRAM share the passwords. */
  users: { admin: PasswordLogin; limited: PasswordLogin };
  /** The admin's certificate, for mutual TLS. */
  client: Identity;
  issuer: Issuer;
};

const SECURITY = 'org.apache.kafka.common.security';
const SCRAM = ['SCRAM-SHA-256', 'SCRAM-SHA-512'];

/** Every node needs these. The plaintext listeners stay open to all, since their callers are ANONYMOUS. */
export const AUTHORIZER_PROPERTIES = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:ANONYMOUS;User:admin;User:CN=admin',
};

export function listenerProperties({ users, issuer, caFile }: Security) {
  const passwords = Object.values(users).map(({ username, password }) => `user_${username}="${password}"`);
  const sasl = {
    'plain.sasl.jaas.config': `${SECURITY}.plain.PlainLoginModule required ${passwords.join(' ')};`,
    'scram-sha-256.sasl.jaas.config': `${SECURITY}.scram.ScramLoginModule required;`,
    'scram-sha-512.sasl.jaas.config': `${SECURITY}.scram.ScramLoginModule required;`,
    'oauthbearer.sasl.jaas.config': `${SECURITY}.oauthbearer.OAuthBearerLoginModule required;`,
    'oauthbearer.sasl.server.callback.handler.class': `${SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler`,
    // Only with a limit does a session end with its token.
    'oauthbearer.connections.max.reauth.ms': 3_600_000,
  };
  return {
    ...Object.fromEntries(Object.entries(sasl).map(([key, value]) => [`listener.name.sasl_ssl.${key}`, value])),
    'sasl.enabled.mechanisms': ['PLAIN', ...SCRAM, 'OAUTHBEARER'].join(),
    'sasl.oauthbearer.jwks.endpoint.url': issuer.keysUrl,
    'sasl.oauthbearer.expected.issuer': issuer.url,
    'sasl.oauthbearer.expected.audience': 'kafka',
    'listener.name.ssl.ssl.client.auth': 'required',
    'ssl.keystore.type': 'PKCS12',
    'ssl.keystore.location': 'broker.p12',
    'ssl.keystore.password': PASSPHRASE,
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': caFile,
  };
}

/** Makes a private authority, certificates and two users' passwords in `dir`, and starts a token service. */
export async function createSecurity(dir: string): Promise<Security> {
  const { ca, issue } = await createAuthority(dir);
  const [client, issuer] = await Promise.all([issue('admin'), startIssuer(), issue('broker')]);
  const login = (username: string): PasswordLogin => ({ mechanism: 'scram-sha-512', username, password: randomUUID() });
  const users = { admin: login('admin'), limited: login('limited') };
  return { caPem: ca.text, caFile: ca.path, users, client, issuer };
}

export const scramFormatArgs = ({ users }: Security) =>
  Object.values(users).flatMap(({ username, password }) =>
    SCRAM.flatMap((mechanism) => ['--add-scram', `${mechanism}=[name=${username},password=${password}]`]),
  );
