// A broker rarely says what is wrong with a connection, so the cause is read from how far the connection got.
import type { Socket } from 'node:net';
import { Refusal, Unreachable } from '../domain/errors.ts';
import type { KafkaAccess } from '../domain/kafka.ts';
import { BrokerAway } from './failure.ts';

export type Attempt = { address: string; access: KafkaAccess; socket: Socket | undefined; answers: number };

/** The first byte of a TLS server's complaint. As the start of a Kafka answer, it would announce 352 MB. */
export const TLS_ALERT = 0x15;

const setting = (inYaml: string, inProperties: string) => `${inYaml} (${inProperties} in a client.properties)`;
const CLIENT_CERTIFICATE = setting('tls.cert and tls.key', 'ssl.keystore.location');

export const needsTls = (address: string) =>
  new Refusal(`Kafka at ${address} expects TLS. Set ${setting('tls', 'security.protocol=SSL or SASL_SSL')}.`);

export function explainSocketError(error: NodeJS.ErrnoException, attempt: Attempt): Error {
  const { address, socket, access } = attempt;
  const { code = error.message } = error;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const { cert } = error as { cert?: { subjectaltname?: string } };
    return new Refusal(
      `The TLS certificate of Kafka at ${address} is for another host (${cert?.subjectaltname ?? 'it lists none'}). Use a name that it lists, in the address and in the broker's advertised.listeners.`,
    );
  }
  if (socket && 'authorizationError' in socket && socket.authorizationError) {
    const advice = /EXPIRED|NOT_YET_VALID/.test(code)
      ? "Renew it, or check this machine's clock."
      : `Set ${setting('tls.ca', 'ssl.truststore.location')} to the authority that signed it.`;
    return new Refusal(`The TLS certificate of Kafka at ${address} is not trusted: ${error.message}. ${advice}`);
  }
  if (/^ERR_SSL_.*ALERT_.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) {
    return new Refusal(
      (access.tls?.cert ?? access.tls?.pfx)
        ? `Kafka at ${address} refused Steward's certificate (${code}). Set ${CLIENT_CERTIFICATE} to one that is in date, from an authority that the brokers trust.`
        : `Kafka at ${address} wants a client certificate. Set ${CLIENT_CERTIFICATE}.`,
    );
  }
  if (code.startsWith('ERR_SSL_')) {
    return new Refusal(`TLS with Kafka at ${address} failed (${code}). Check that this port is for TLS 1.2 or later.`);
  }
  if (code === 'ECONNREFUSED') return new BrokerAway(`${address} refused the connection`);
  if (code === 'ECONNRESET' || code === 'EPIPE') return explainClosing(attempt);
  return new BrokerAway(`${address} could not be reached (${code})`);
}

/** A broker that is stopping hangs up in just the same way, so these are only hints. */
export function explainClosing(attempt: Attempt): Error {
  const hint = likelyMistake(attempt);
  return new BrokerAway(`${attempt.address} closed the connection${hint ? `. If the broker is up, ${hint}` : ''}`);
}

function likelyMistake({ access: { tls, sasl }, socket, answers }: Attempt): string | undefined {
  // Any caller may ask for the API versions. The next request needs a login.
  if (answers === 1 && !sasl) return `it wants a login: set ${setting('sasl', 'sasl.mechanism and sasl.jaas.config')}`;
  if (answers > 0) return undefined;
  if (!tls) return `this port may expect TLS: set ${setting('tls', 'security.protocol')}`;
  return socket && 'authorized' in socket && socket.authorized
    ? `it wants a client certificate that it trusts: set ${CLIENT_CERTIFICATE}`
    : `this port does not use TLS: choose one that does, or remove ${setting('tls', 'security.protocol')}`;
}

export function explainLogin(error: Error & { offered?: string[] }, { address, access: { sasl } }: Attempt): Error {
  if (error instanceof Refusal || error instanceof Unreachable) return error;
  if (!sasl) return new Refusal(`Could not connect to Kafka at ${address}: ${error.message}.`);
  if (error.offered?.length === 0) {
    return new Refusal(
      `Kafka at ${address} takes no SASL login. Choose a port that does, or remove ${setting('sasl', 'SASL_ from security.protocol')}.`,
    );
  }
  if (error.offered) {
    return new Refusal(
      `Kafka at ${address} does not take ${sasl.mechanism.toUpperCase()}. Set sasl.mechanism to one that it offers: ${error.offered.toSorted().join(', ')}.`,
    );
  }
  const said = error.message.replace(/^SASL .*? authentication failed: /, '').replace(/\.$/, '');
  const safe = 'password' in sasl ? said.replaceAll(sasl.password, '[secret]') : said;
  return new Refusal(`Could not log in to Kafka at ${address}: ${safe}. ${LOGIN_ADVICE[sasl.mechanism]}`);
}

const SCRAM_ADVICE = 'Check the username and password, and that the user has credentials for this SCRAM mechanism.';
const LOGIN_ADVICE = {
  plain: 'Check the username and password.',
  'scram-sha-256': SCRAM_ADVICE,
  'scram-sha-512': SCRAM_ADVICE,
  oauthbearer: 'Check that the brokers trust this issuer, and that the scope gives the audience that they expect.',
  'aws-msk-iam': "Check the region, and that Steward's AWS identity is allowed kafka-cluster:Connect.",
};
