import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startIssuer } from '../../sandbox/kafka/issuer.ts';
import { connectKafka } from '../../src/kafka/client.ts';
import { keepToken } from '../../src/kafka/tokens.ts';
import { scriptedBroker } from './scripted-broker.ts';

const HOUR = 3_600_000;

/** `messages` collects each login's first message, split into its parts. */
async function bearerBroker(sasl, answer = () => ({})) {
  const messages = [];
  const broker = await scriptedBroker({
    SaslHandshake: () => ({ mechanisms: ['OAUTHBEARER'] }),
    SaslAuthenticate({ authBytes }) {
      messages.push(authBytes.toString().split('\x01'));
      return answer(messages.at(-1)[1]);
    },
  });
  const kafka = connectKafka({ brokers: [broker.address], sasl });
  onTestFinished(() => kafka.close());
  return { kafka, messages };
}

it('keeps a token for half its life, and to its end while no new one can be had', async () => {
  let [now, issued, failing] = [0, 0, false];
  const fetch = async () =>
    failing ? Promise.reject(new Error('away')) : { value: `t${++issued}`, expiresAt: now + HOUR };
  const tokens = keepToken(fetch, () => now);
  const at = (hours) => ((now = hours * HOUR), tokens.get());
  expect([await Promise.all([at(0), at(0)]), await at(0.49), await at(0.5)]).toEqual([['t1', 't1'], 't1', 't2']);
  failing = true;
  expect(await at(1.49)).toBe('t2');
  await expect(at(1.5)).rejects.toThrow('away');
  failing = false;
  tokens.forget(await at(1.5));
  expect(await at(1.5)).toBe('t4');
});

describe('OAuth', () => {
  it('sends the token and the extensions', async () => {
    const issuer = await startIssuer();
    onTestFinished(issuer.close);
    const { kafka, messages } = await bearerBroker({ ...issuer.login, extensions: { logicalCluster: 'lkc-1' } });
    await kafka.layout();
    expect(messages).toEqual([['n,,', `auth=Bearer ${issuer.issued[0]}`, 'logicalCluster=lkc-1', '', '']]);
  });

  it('blames the token service for its absence, and no broker', async () => {
    const issuer = await startIssuer();
    issuer.close();
    const { kafka } = await bearerBroker(issuer.login);
    await expect(kafka.layout()).rejects.toMatchObject({
      name: 'Unreachable',
      message: expect.stringMatching(/token service at 127\.0\.0\.1:\d+ could not be reached \(ECONNREFUSED\)/),
    });
  });
});

describe('Amazon MSK, played by a stand-in', () => {
  const login = { mechanism: 'aws-msk-iam', region: 'eu-west-1' };
  const signed = ([[, auth]]) => new URL(Buffer.from(auth.replace('auth=Bearer ', ''), 'base64url').toString());

  beforeEach(() => {
    const folder = mkdtempSync(join(tmpdir(), 'steward-'));
    const file = join(folder, 'credentials');
    writeFileSync(file, '[ops]\naws_access_key_id = MADEUPPROFILE\naws_secret_access_key = made-up\n');
    // Made-up and static, so that the signer asks no one for credentials.
    const env = {
      AWS_ACCESS_KEY_ID: 'MADEUPKEY',
      AWS_SECRET_ACCESS_KEY: 'made-up',
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_SESSION_TOKEN: undefined,
      AWS_PROFILE: undefined,
      AWS_CONFIG_FILE: file,
      AWS_SHARED_CREDENTIALS_FILE: file,
    };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    return () => {
      vi.unstubAllEnvs();
      rmSync(folder, { recursive: true });
    };
  });

  it.each([
    [{}, 'MADEUPKEY'],
    [{ profile: 'ops' }, 'MADEUPPROFILE'],
  ])('gets one signed request for all connections, with %j', async (more, key) => {
    const { kafka, messages } = await bearerBroker({ ...login, ...more });
    await Promise.all([kafka.layout(), kafka.moves()]);
    expect(messages).toEqual([messages[0], messages[0]]);
    const { host, searchParams } = signed(messages);
    expect({ host, ...Object.fromEntries(searchParams) }).toMatchObject({
      host: 'kafka.eu-west-1.amazonaws.com',
      Action: 'kafka-cluster:Connect',
      'X-Amz-Credential': expect.stringMatching(`^${key}/\\d{8}/eu-west-1/kafka-cluster/`),
      'X-Amz-Signature': expect.stringMatching(/^[\da-f]{64}$/),
    });
  });

  it("keeps the broker's words for a refusal, without the token", async () => {
    const { kafka } = await bearerBroker(login, (auth) => ({ errorCode: 58, errorMessage: `Access denied: ${auth}` }));
    await expect(kafka.layout()).rejects.toThrow(/Access denied: auth=Bearer \[secret]\).*kafka-cluster:Connect/);
  });

  it('says so when there are no credentials', async () => {
    const { kafka } = await bearerBroker({ ...login, profile: 'absent' });
    await expect(kafka.layout()).rejects.toThrow(/Could not get AWS credentials.*absent/);
  });
});
