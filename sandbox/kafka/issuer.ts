import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';
import type { OAuthLogin } from '../../src/domain/kafka.ts';
import { HOST } from '../workspace.ts';

export type Issuer = Awaited<ReturnType<typeof startIssuer>>;

const encoded = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

/** An OAuth token service with one client, `admin`. A token's audience is the scope that was asked for. */
export async function startIssuer() {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const header = { alg: 'RS256', kid: 'sandbox' };
  const app = express();
  const server = app.listen(0, HOST).unref();
  await once(server, 'listening');
  const url = `http://${HOST}:${(server.address() as AddressInfo).port}`;
  const login: OAuthLogin = {
    mechanism: 'oauthbearer',
    tokenUrl: `${url}/token`,
    clientId: 'admin',
    clientSecret: randomUUID(),
    scope: 'kafka',
  };
  const issuer = {
    url,
    login,
    keysUrl: `${url}/keys`,
    lifeSeconds: 3600,
    /** Every token so far. */
    issued: [] as string[],
    close: () => server.close().closeAllConnections(),
  };

  app.get('/keys', (_request, response) => {
    response.json({ keys: [{ ...publicKey.export({ format: 'jwk' }), ...header, use: 'sig' }] });
  });
  app.post('/token', express.urlencoded(), (request, response) => {
    const { grant_type: grant, scope } = request.body as Record<string, string>;
    const sent = atob(request.headers.authorization?.replace('Basic ', '') ?? '');
    if (grant !== 'client_credentials' || sent !== `${login.clientId}:${login.clientSecret}`) {
      // As a careless service might, it repeats what it was sent.
      response.status(401).json({ error: 'invalid_client', error_description: `no client ${sent}` });
      return;
    }
    const iat = Math.floor(Date.now() / 1000);
    const claims = { iss: url, sub: login.clientId, aud: scope, jti: randomUUID(), iat, exp: iat + issuer.lifeSeconds };
    const body = `${encoded(header)}.${encoded(claims)}`;
    const token = `${body}.${sign('sha256', Buffer.from(body), privateKey).toString('base64url')}`;
    issuer.issued.push(token);
    response.json({ access_token: token, token_type: 'Bearer', expires_in: issuer.lifeSeconds });
  });
  return issuer;
}
