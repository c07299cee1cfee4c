import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { createAuthority, PASSPHRASE } from '../../sandbox/certificates.ts';
import { openWorkspace } from '../../sandbox/workspace.ts';
import { loadConfig } from '../../src/config/config.ts';
import { Refusal } from '../../src/domain/errors.ts';

const workspace = openWorkspace('properties');
afterAll(() => workspace.close());
const { ca, issue } = await createAuthority(workspace.dir);
const [client, other] = await Promise.all([issue('client'), issue('other')]);

function write(name, content) {
  writeFileSync(join(workspace.dir, name), content);
  return join(workspace.dir, name);
}
write('old.jks', Buffer.from('feedfeed00000002', 'hex'));
write('both.pem', client.lockedKey.text + client.cert.text);

const load = (content, env = {}) =>
  loadConfig({ commandConfig: write('client.properties', content) }, { KAFKA_BROKERS: 'k:1', ...env });
const accessIn = (...args) => load(...args).clusters[0].access;

function refusalOf(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

const lines = (...each) => `${each.join('\n')}\n`;
const ssl = (...each) => lines('security.protocol=SSL', ...each);
const sasl = (mechanism, options, ...each) =>
  lines(
    'security.protocol=SASL_SSL',
    `sasl.mechanism=${mechanism}`,
    `sasl.jaas.config=a.Module required ${options}`,
    ...each,
  );
const inline = ({ text }) => text.trim().replaceAll('\n', ' \\\n    ');

describe('a password login', () => {
  const FILE = String.raw`# Production
! by hand
acks=all
key.serializer=org.apache.kafka.common.serialization.StringSerializer
security.protocol = sasl_ssl  
sasl.mechanism: SCRAM-SHA-512
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    username="steward" /* ops */ \
    password="a \\"b\\" \\\\ ; = # //\u00e9";
`;
  const utf16 = Buffer.from(`\ufeff${FILE}`, 'utf16le');

  test.each([
    ['as it is', FILE],
    ['with CRLF', FILE.replaceAll('\n', '\r\n')],
    ['with CR', FILE.replaceAll('\n', '\r')],
    ['with a byte order mark before a key', `\ufeff${FILE.slice(FILE.indexOf('security.protocol'))}`],
    ['in UTF-16', utf16],
    ['in big-endian UTF-16', Buffer.from(utf16).swap16()],
    ['in Latin-1', Buffer.from(FILE.replace('\\u00e9', 'é'), 'latin1')],
    ['without its last semicolon', FILE.slice(0, -2)],
  ])('is read %s', (_, content) => {
    const password = 'a "b" \\ ; = # //é';
    const config = load(content);
    expect(config.clusters[0].access).toEqual({
      brokers: ['k:1'],
      tls: {},
      sasl: { mechanism: 'scram-sha-512', username: 'steward', password },
    });
    expect(config.secrets).toEqual([password]);
  });

  test('keeps any password, between either quotes', () => {
    const property = fc.property(fc.string({ minLength: 1 }), fc.constantFrom('"', "'"), (password, quote) => {
      const written = password.replace(/[\\"']/g, '\\$&').replaceAll('\\', '\\\\');
      expect(accessIn(sasl('PLAIN', `username=u password=${quote}${written}${quote};`)).sasl.password).toBe(password);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("may have librdkafka's keys", () => {
    const file = lines(
      'security.protocol=SASL_PLAINTEXT',
      'sasl.mechanisms=PLAIN',
      'sasl.username=u',
      'sasl.password=p',
    );
    expect(accessIn(file)).toEqual({ brokers: ['k:1'], sasl: { mechanism: 'plain', username: 'u', password: 'p' } });
  });
});

describe('TLS', () => {
  const locked = { cert: client.cert.text, key: client.lockedKey.text, passphrase: PASSPHRASE };
  const both = client.lockedKey.text + client.cert.text;
  const password = `ssl.key.password=${PASSPHRASE}`;

  test.each([
    ['a truststore beside the file', ['ssl.truststore.location=ca.pem'], { ca: ca.text }],
    ['inline authorities', [`ssl.truststore.certificates=${inline(ca)} ${inline(ca)}`], { ca: ca.text + ca.text }],
    ['no check of host names', ['ssl.endpoint.identification.algorithm='], { anyHost: true }],
    ['the usual check of host names', ['ssl.endpoint.identification.algorithm=https'], {}],
    ['a PEM keystore', ['ssl.keystore.location=both.pem', password], { ...locked, cert: both, key: both }],
    [
      'an inline key',
      [
        `ssl.keystore.key=${inline(client.lockedKey)}`,
        `ssl.keystore.certificate.chain=${inline(client.cert)}`,
        password,
      ],
      locked,
    ],
    [
      "librdkafka's paths",
      ['ssl.key.location=client.locked.key', 'ssl.certificate.location=client.pem', password],
      locked,
    ],
    [
      'PKCS12 that is declared as JKS',
      ['ssl.keystore.type=JKS', `ssl.keystore.location=${client.store}`, `ssl.keystore.password=${PASSPHRASE}`],
      { pfx: readFileSync(client.store, 'base64'), passphrase: PASSPHRASE },
    ],
  ])('takes %s', (_, keys, tls) => {
    const config = structuredClone(load(ssl(...keys)));
    expect(config.clusters[0].access.tls).toEqual(tls);
    expect(config.secrets).toEqual([tls.key, tls.pfx, tls.passphrase].filter(Boolean));
  });

  test.each([
    [`key: client.locked.key, passphrase: ${PASSPHRASE}`, undefined],
    ['key: client.locked.key', 'is encrypted. Set tls.passphrase'],
    ['key: client.locked.key, passphrase: hunter2', 'does not open with tls.passphrase'],
    [`key: ${other.key.path}`, 'does not belong to the certificate'],
    ['key: client.p12', 'openssl pkcs12 -in'],
  ])('in steward.yaml, judges %s', (keys, words) => {
    const config = write('steward.yaml', `clusters: { a: { brokers: k:1, tls: { cert: client.pem, ${keys} } } }`);
    const result = refusalOf(() => loadConfig({ config }, {}).clusters[0].access.tls);
    expect(result).toEqual(words ? expect.stringContaining(words) : locked);
  });
});

describe('tokens', () => {
  const url = 'https://login.example.com/token';
  const endpoint = `sasl.oauthbearer.token.endpoint.url=${url}`;
  const login = { mechanism: 'oauthbearer', tokenUrl: url, clientId: 'i', clientSecret: 's', scope: 'k' };

  test.each([
    [sasl('OAUTHBEARER', 'clientId="i" clientSecret="s" scope="k" extension_pool="p";', endpoint), { pool: 'p' }],
    [
      sasl(
        'OAUTHBEARER',
        `oauth.client.id="i" oauth.client.secret="s" oauth.scope="k" oauth.token.endpoint.uri="${url}";`,
      ),
      {},
    ],
    [
      sasl(
        'OAUTHBEARER',
        ';',
        endpoint,
        ...[
          'client.credentials.client.id=i',
          'client.credentials.client.secret=s',
          'scope=k',
          'extensions=a=1,b=2',
        ].map((key) => `sasl.oauthbearer.${key}`),
      ),
      { a: '1', b: '2' },
    ],
  ])('reads OAuth from %j', (file, extensions) => {
    expect(accessIn(file).sasl).toEqual({ ...login, extensions, urlEncode: false });
    expect(load(file).secrets).toEqual(['s']);
  });

  test("reads MSK, with the region from the broker's name before the variable", () => {
    const handler = 'sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler';
    const env = { AWS_REGION: 'us-east-2' };
    const named = { ...env, KAFKA_BROKERS: 'b-1.prod.abc.c2.kafka.eu-west-1.amazonaws.com:9098' };
    const mechanism = 'aws-msk-iam';
    expect(accessIn(sasl('AWS_MSK_IAM', 'awsProfileName="ops";'), named).sasl).toEqual({
      mechanism,
      region: 'eu-west-1',
      profile: 'ops',
    });
    expect(accessIn(sasl('OAUTHBEARER', 'awsRoleArn="r";', handler), env).sasl).toEqual({
      mechanism,
      region: 'us-east-2',
      roleArn: 'r',
    });
  });
});

test.each([
  [ssl('ssl.truststore.location=old.jks'), /keytool -list -rfc -keystore \S+old\.jks > ca\.pem/],
  [ssl('ssl.truststore.location=client.p12'), /keytool -list -rfc/],
  [ssl('ssl.keystore.location=old.jks'), /keytool -importkeystore -srckeystore \S+old\.jks/],
  [
    ssl('ssl.keystore.location=client.p12', 'ssl.keystore.password=hunter2'),
    /does not open with ssl\.keystore\.password/,
  ],
  [ssl('ssl.keystore.location=both.pem'), /is encrypted\. Set ssl\.key\.password/],
  [ssl('ssl.keystore.location=ca.pem'), /Give a private key and its certificate/],
  [ssl('ssl.keystore.location=none.p12'), /none\.p12 \(ENOENT\)/],
  [ssl('ssl.keystore.location=-----BEGIN PRIVATE KEY----- hunter2'), /must be a path/],
  [ssl('ssl.keystore.key=-----BEGIN PRIVATE KEY-----', 'hunter2'), /End each of its lines/],
  [ssl(`ssl.keystore.key=${inline(client.key)}`), /without the other/],
  [sasl('GSSAPI', 'useKeyTab=true;'), /cannot use Kerberos.*kafka-configs\.sh/s],
  [sasl('SCRAM-SHA-256', 'username=u password=hunter2 tokenauth="true";'), /delegation token/],
  [sasl('hunter2', ';'), /set sasl\.mechanism to PLAIN/],
  [sasl('PLAIN', '\nusername="u"\npassword="hunter2";'), /no username and password.*end each but the last/],
  [sasl('PLAIN', 'username="u" \\ \npassword="hunter2";'), /no username and password.*nothing after it/],
  [sasl('PLAIN', 'username="u" password="hunter2;'), /not of the form/],
  [sasl('PLAIN', 'username="u" password="${file:/hunter2:p}";', 'config.providers=file'), /config provider/],
  [sasl('OAUTHBEARER', 'clientId="i" clientSecret="hunter2";'), /token\.endpoint\.url/],
  [sasl('AWS_MSK_IAM', 'awsRoleAccessKeyId="hunter2";'), /aws configure set/],
  [sasl('AWS_MSK_IAM', ';'), /needs a region/],
  ['sasl.password=hunter2', /no security\.protocol/],
  ['security.protocol=hunter2', /must be one of/],
])('refuses %j with the way out, and without the secret', (file, advice) => {
  const message = refusalOf(() => load(file));
  expect(message).toMatch(advice);
  expect(message).not.toContain('hunter2');
});

describe('which cluster it is for', () => {
  const file = write('b.properties', ssl('bootstrap.servers=b:1'));
  const nameless = write('nameless.properties', ssl());
  const secured = (yaml, flags, env = {}) =>
    refusalOf(() =>
      loadConfig({ config: write('steward.yaml', yaml), ...flags }, env).clusters.flatMap(({ access }) =>
        access.tls ? access.brokers : [],
      ),
    );
  const two = 'clusters: { a: { brokers: a:1 }, b: { brokers: b:1 } }';

  test('the one that the address names, or else the file', () => {
    expect(secured('', { commandConfig: file })).toEqual(['b:1']);
    expect(secured('', { bootstrapServer: 'c:1' }, { KAFKA_COMMAND_CONFIG: file })).toEqual(['c:1']);
    expect(secured(two, { commandConfig: file })).toEqual(['b:1']);
    expect(secured(two, { commandConfig: file, bootstrapServer: 'a:1' })).toEqual(['a:1']);
    expect(secured(two.replace('a:1', 'a:1, commandConfig: nameless.properties'), {})).toEqual(['a:1']);
  });

  test('never a guess', () => {
    expect(secured(two, { commandConfig: nameless })).toContain('Say which cluster');
    expect(secured('clusters: { a: { brokers: a:1 } }', { commandConfig: file })).toContain('Say which cluster');
    expect(secured(two.replace('a:1', 'a:1, tls: true, commandConfig: x'), {})).toContain('Keep one');
  });

  test("the flag overrules an entry's own login, and the variable does not", () => {
    const own = 'clusters: { a: { brokers: a:1, sasl: { mechanism: plain, username: u, password: p } } }';
    expect(secured(own, { commandConfig: nameless })).toEqual(['a:1']);
    expect(secured(own, {}, { KAFKA_COMMAND_CONFIG: nameless })).toEqual([]);
  });
});
