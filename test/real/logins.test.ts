import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { execa } from 'execa';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { createAuthority, PASSPHRASE } from '../../sandbox/certificates.ts';
import { PROGRAM } from '../../sandbox/steward.ts';
import { openWorkspace } from '../../sandbox/workspace.ts';
import { connectKafka } from '../../src/kafka/client.ts';
import { cluster, eventually } from './stage.ts';

const { bootstrap, mutual, caPem: ca, caFile, users, client, issuer } = cluster.secure;
const workspace = openWorkspace('logins');
afterAll(() => workspace.close());
const stranger = await createAuthority(workspace.dir);
const outsider = await stranger.issue('admin');

const identity = ({ cert, key }) => ({ ca, cert: cert.text, key: key.text });
const as = (changes) => ({ sasl: { ...users.admin, ...changes } });
const withToken = (changes) => ({ sasl: { ...issuer.login, ...changes } });
const certified = (tls) => ({ brokers: mutual, sasl: undefined, tls });
const byName = bootstrap.map((address) => address.replace('127.0.0.1', 'localhost'));

function connect(changes) {
  const { brokers, ...access } = { brokers: bootstrap, tls: { ca }, sasl: users.admin, ...changes };
  const kafka = connectKafka({ ...access, brokers: brokers.slice(0, 1) });
  onTestFinished(() => kafka.close());
  return kafka;
}

async function expectEveryBroker(kafka) {
  const answers = await kafka.logDirs(cluster.brokerIds, []);
  expect([...answers.values()]).toMatchObject(Array(6).fill({ ok: true }));
  expect(await kafka.moves()).toEqual([]);
}

it.each([
  ['PLAIN', as({ mechanism: 'plain' })],
  ['SCRAM-SHA-256', as({ mechanism: 'scram-sha-256' })],
  ['SCRAM-SHA-512', {}],
  ['a certificate', certified(identity(client))],
  ['an encrypted key', certified({ ...identity({ ...client, key: client.lockedKey }), passphrase: PASSPHRASE })],
  ['any host name, if told to', { brokers: byName, tls: { ca, anyHost: true } }],
])('logs in with %s', (_, changes) => expectEveryBroker(connect(changes)));

describe('OAUTHBEARER', () => {
  it('uses one token for every broker', async () => {
    const before = issuer.issued.length;
    await expectEveryBroker(connect(withToken()));
    expect(issuer.issued).toHaveLength(before + 1);
  });

  it('renews the token and the session before they end, and no call fails', async () => {
    issuer.lifeSeconds = 13;
    onTestFinished(() => void (issuer.lifeSeconds = 3600));
    const kafka = connect(withToken());
    await kafka.layout([]);
    const before = issuer.issued.length;
    const failures = [];
    await eventually(async () => {
      await kafka.layout([]).catch((error) => failures.push(error));
      expect(issuer.issued.length).toBeGreaterThan(before);
    });
    expect([failures, (await kafka.layout([])).brokers.length]).toEqual([[], 6]);
  });
});

it.each([
  ['no authority', { tls: {} }, /not trusted.*Set tls\.ca/],
  ['the wrong authority', { tls: { ca: stranger.ca.text } }, /not trusted.*Set tls\.ca/],
  ['the wrong authority, with any host name', { tls: { ca: stranger.ca.text, anyHost: true } }, /not trusted/],
  ['the wrong host name', { brokers: byName }, /for another host \(IP Address:127\.0\.0\.1\)\. Use a name/],
  ['TLS left off', { tls: undefined }, /expects? TLS[.:] [Ss]et tls/],
  ['TLS on a port without it', { brokers: cluster.bootstrap }, /does not use TLS.*remove tls/],
  ['SASL left off', { sasl: undefined }, /wants a login: set sasl/],
  ['SASL on a port without it', { brokers: cluster.bootstrap, tls: undefined }, /takes no SASL login.*remove sasl/],
  ['a wrong PLAIN password', as({ mechanism: 'plain', password: 'hunter2' }), /Check the username and password/],
  ['a wrong SCRAM password', as({ password: 'hunter2' }), /invalid credentials.*Check the username and password/],
  ['the wrong mechanism', as({ mechanism: 'gssapi' }), /offers: OAUTHBEARER, PLAIN, SCRAM-SHA-256, SCRAM-SHA-512\./],
  ['no certificate', certified({ ca }), /wants a client certificate.*et tls\.cert and tls\.key/],
  ["a stranger's certificate", certified(identity(outsider)), /certificate.*et tls\.cert and tls\.key/],
  ['a wrong client secret', withToken({ clientSecret: 'hunter2' }), /invalid_client.*Check the client id, secret/],
  ['a wrong token URL', withToken({ tokenUrl: `${issuer.url}/none` }), /HTTP 404.*Check the token URL/],
  ['a token for another audience', withToken({ scope: 'other' }), /refused the token.*invalid_token.*audience/],
])('says what to fix for %s, and repeats no secret', async (_, changes, advice) => {
  const error = await connect(changes)
    .layout([])
    .catch((thrown) => thrown);
  expect(error.message).toMatch(advice);
  const shown = inspect(error, { depth: null });
  for (const secret of ['hunter2', users.admin.password, issuer.login.clientSecret, 'PRIVATE', ...issuer.issued])
    expect(shown).not.toContain(secret);
});

describe('a client.properties', () => {
  const inline = ({ text }) => text.trim().replaceAll('\n', ' \\\n  ');
  const SECURITY = 'org.apache.kafka.common.security';
  const FILES = {
    SCRAM: `bootstrap.servers=${bootstrap[0]}
      security.protocol=SASL_SSL
      sasl.mechanism=SCRAM-SHA-256
      sasl.jaas.config=${SECURITY}.scram.ScramLoginModule required \\
        username="admin" \\
        password='${users.admin.password}';
      ssl.truststore.type=PEM
      ssl.truststore.location=${caFile}`,
    OAuth: `bootstrap.servers=${bootstrap[0]}
      security.protocol=SASL_SSL
      sasl.mechanism=OAUTHBEARER
      sasl.oauthbearer.token.endpoint.url=${issuer.login.tokenUrl}
      sasl.jaas.config=${SECURITY}.oauthbearer.OAuthBearerLoginModule required \\
        clientId="admin" clientSecret="${issuer.login.clientSecret}" scope="kafka";
      ssl.truststore.certificates=${inline({ text: ca })}`,
    'inline PEM': `bootstrap.servers=${mutual[0]}
      security.protocol=SSL
      ssl.truststore.location=${caFile}
      ssl.keystore.certificate.chain=${inline(client.cert)}
      ssl.keystore.key=${inline(client.lockedKey)}
      ssl.key.password=${PASSPHRASE}`,
    PKCS12: `bootstrap.servers=${mutual[0]}
      security.protocol=SSL
      ssl.truststore.location=${caFile}
      ssl.keystore.location=${client.store}
      ssl.keystore.password=${PASSPHRASE}`,
  };

  it.each(Object.keys(FILES))('with %s is all that the program needs', async (name) => {
    writeFileSync(join(workspace.dir, 'client.properties'), FILES[name]);
    const args = [PROGRAM, 'snapshot', '--command-config', 'client.properties'];
    const { stdout, stderr } = await execa(process.execPath, args, { cwd: workspace.dir, extendEnv: false });
    expect([JSON.parse(stdout).brokers.length, stderr]).toEqual([6, '']);
  });
});
