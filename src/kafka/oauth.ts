import * as oauth from 'oauth4webapi';
import { Refusal, Unreachable } from '../domain/errors.ts';
import type { OAuthLogin } from '../domain/kafka.ts';
import { clip } from '../domain/wording.ts';
import type { Token } from './tokens.ts';

const TIMEOUT_MS = 10_000;
const UNSTATED_LIFE_SECONDS = 60;

/** The client credentials grant. No error keeps its cause, which holds the request or the answer. */
export async function requestToken(login: OAuthLogin): Promise<Token> {
  const { tokenUrl, clientId, clientSecret, scope, urlEncode } = login;
  const server = { issuer: tokenUrl, token_endpoint: tokenUrl };
  const client = { client_id: clientId };
  const service = `The token service at ${new URL(tokenUrl).host}`;
  const basic = Buffer.from(`${clientId}:${clientSecret}`).toString('base64');
  const asTyped: oauth.ClientAuth = (_server, _client, _body, headers) =>
    headers.set('authorization', `Basic ${basic}`);

  const response = await oauth
    .clientCredentialsGrantRequest(
      server,
      client,
      urlEncode ? oauth.ClientSecretBasic(clientSecret) : asTyped,
      scope ? { scope } : {},
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- Kafka takes an http: address too.
      { signal: AbortSignal.timeout(TIMEOUT_MS), [oauth.allowInsecureRequests]: true },
    )
    .catch((error: unknown) => {
      const { name, cause } = error as Error & { cause?: { code?: string } };
      const code = cause?.code ?? name;
      throw /CERT|VERIFY/.test(code)
        ? new Refusal(`${service} is not trusted (${code}). Name its authority's PEM file in NODE_EXTRA_CA_CERTS.`)
        : new Unreachable(`${service} could not be reached (${code})`);
    });
  const { status } = response;
  if (status >= 500 || status === 429) throw new Unreachable(`${service} is failing (HTTP ${status})`);

  const granted = await oauth.processClientCredentialsResponse(server, client, response).catch((error: unknown) => {
    if (!(error instanceof oauth.ResponseBodyError) && status !== 401) {
      throw new Refusal(`${service} gave no token (HTTP ${status}). Check the token URL.`);
    }
    const said = error instanceof oauth.ResponseBodyError ? [error.error, error.error_description] : ['HTTP 401'];
    const safe = said.filter(Boolean).join(': ').replaceAll(basic, '[secret]').replaceAll(clientSecret, '[secret]');
    throw new Refusal(`${service} refused Steward (${clip(safe, 300)}). Check the client id, secret and scope.`);
  });
  return { value: granted.access_token, expiresAt: Date.now() + 1000 * (granted.expires_in ?? UNSTATED_LIFE_SECONDS) };
}
