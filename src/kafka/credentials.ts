import type { ConnectionOptions } from 'node:tls';
import type { Mechanism } from 'kafkajs';
import type { KafkaAccess, MskLogin, OAuthLogin, PasswordLogin, Tls } from '../domain/kafka.ts';
import { keepToken, type Tokens } from './tokens.ts';

/** One cluster's access in kafkajs's terms. Its connections share it, and so share one token. */
export type Credentials = {
  access: KafkaAccess;
  ssl?: ConnectionOptions;
  sasl?: PasswordLogin | Mechanism;
  /** Gets whatever a login will need from elsewhere. */
  prepare?: () => Promise<unknown>;
};

export function credentialsFor(access: KafkaAccess): Credentials {
  const { tls, sasl } = access;
  const ssl = tls && tlsOptions(tls);
  if (!sasl || 'password' in sasl) return { access, ssl, sasl };
  const tokens = keepToken(() => fetchToken(sasl));
  return { access, ssl, sasl: bearer(tokens, 'extensions' in sasl ? sasl.extensions : {}), prepare: tokens.get };
}

const tlsOptions = ({ pfx, anyHost, ...pems }: Tls): ConnectionOptions => ({
  ...pems,
  ...(pfx && { pfx: Buffer.from(pfx, 'base64') }),
  ...(anyHost && { checkServerIdentity: () => undefined }),
});

const fetchToken = async (login: OAuthLogin | MskLogin) =>
  login.mechanism === 'oauthbearer'
    ? (await import('./oauth.ts')).requestToken(login)
    : (await import('./msk.ts')).signToken(login);

/** RFC 7628. A broker refuses a token by answering with its reason, which kafkajs's own version takes for success. */
function bearer(tokens: Tokens, extensions: Record<string, string> = {}): Mechanism {
  const framed = (text: string) => {
    const bytes = Buffer.from(`\0\0\0\0${text}`);
    bytes.writeInt32BE(bytes.length - 4);
    return bytes;
  };
  return {
    mechanism: 'oauthbearer',
    authenticationProvider: (broker) => ({
      async authenticate() {
        const token = await tokens.get();
        const pairs = Object.entries({ auth: `Bearer ${token}`, ...extensions }).map((pair) => `${pair.join('=')}\x01`);
        const complaint = await broker
          .saslAuthenticate<string>({
            request: { encode: () => framed(`n,,\x01${pairs.join('')}\x01`) },
            response: { decode: (bytes) => bytes, parse: (bytes) => bytes.subarray(4).toString() },
          })
          .catch((error: unknown) => {
            if ((error as Error).name !== 'KafkaJSProtocolError') throw error;
            return (error as Error).message;
          });
        if (!complaint) return;
        tokens.forget(token);
        throw new Error(`it refused the token (${complaint.replaceAll(token, '[secret]')})`);
      },
    }),
  };
}
