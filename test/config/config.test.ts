import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { checkServable, loadConfig } from '../../src/config/config.ts';
import { Refusal } from '../../src/domain/errors.ts';

const folder = mkdtempSync(join(tmpdir(), 'steward-'));
afterAll(() => rmSync(folder, { recursive: true }));

function load(yaml, env = {}, flags = {}) {
  writeFileSync(join(folder, 'steward.yaml'), yaml);
  return loadConfig({ config: join(folder, 'steward.yaml'), ...flags }, env);
}

function refusalOf(...args) {
  try {
    return load(...args);
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

/** The lines given start at line 4. */
const prod = (...lines) => ['clusters:\n  prod:', 'brokers: k:9092', ...lines].join('\n    ');
const login = (password) => prod('sasl:', '  mechanism: PLAIN', '  username: 1', `  password: ${password}`);
const slack = { SLACK_BOT_TOKEN: 'xoxb-1', SLACK_APP_TOKEN: 'xapp-1' };

describe('variables', () => {
  test('are enough for one cluster', () => {
    const env = { KAFKA_BROKERS: ' PLAINTEXT://a:1, [::1]:2\n', STEWARD_APPROVERS: 'U1,\nW2', REDIS_URL: '' };
    expect(load('', env)).toMatchObject({
      clusters: [{ access: { brokers: ['a:1', '[::1]:2'] }, policy: { approvers: ['U1', 'W2'], selfApprove: false } }],
      redis: { url: 'redis://127.0.0.1:6379', prefix: 'steward' },
    });
  });

  test.each([
    ['KAFKA_BROKERS', 'hunter2'],
    ['KAFKA_BROKERS', 'k:99999'],
    ['KAFKA_BROKERS', 'u:hunter2@k:1'],
    ['REDIS_URL', 'hunter2:6379'],
    ['REDIS_URL', 'redis://:hunter2#x@h'],
    ['REDIS_URL', 'redis://hunter2:12/x@h'],
    ['REDIS_URL', 'redis://:hunter2%@h'],
    ['SLACK_BOT_TOKEN', 'xapp-hunter2'],
    ['SLACK_API_URL', 'localhost:3000'],
    ['STEWARD_APPROVERS', '@hunter2'],
    ['STEWARD_ALERT_CHANNEL', '#hunter2'],
    ['LOG_LEVEL', 'hunter2'],
  ])('%s=%s is named, and not quoted', (name, value) => {
    expect(refusalOf('', { [name]: value })).toMatch(new RegExp(`^${name}: (?!.*hunter2)`));
  });

  test('every form of a password is known to be secret', () => {
    const { secrets } = load(login('kafka'), { ...slack, REDIS_URL: 'redis://:p%40ss@h?password=other' });
    expect(secrets).toEqual(['xoxb-1', 'xapp-1', 'p%40ss', 'p@ss', 'other', 'kafka']);
  });
});

describe('the file', () => {
  test.each(['007', '1e3', '0x1F', '1.10', 'true', 'null', '12345678901234567890'])(
    'keeps the password %s',
    (password) => {
      expect(load(login(password)).clusters[0].access.sasl).toEqual({ mechanism: 'plain', username: '1', password });
    },
  );

  test('takes a variable as it is, never as YAML or as another variable', () => {
    const P = ' *a: "b" #${P} $& \n';
    expect(load(login('${P}'), { P }).clusters[0].access.sasl.password).toBe(P);
  });

  test('reads switches, numbers and lists from variables', () => {
    const yaml = prod(
      'tls: ${T}',
      'selfApprove: ${S}',
      'approvers: ${A}',
      'defaults:',
      '  batch: ${B}',
      '  throttle: off',
    );
    const [{ access, policy }] = load(yaml, { T: 'true', S: 'false', A: 'U1,U2', B: '5' }).clusters;
    expect(access.tls).toEqual({});
    expect(policy).toMatchObject({
      selfApprove: false,
      approvers: ['U1', 'U2'],
      defaults: { batch: 5, throttle: null },
    });
  });

  test('may have anchors, a byte order mark and any line ends', () => {
    const yaml =
      '\ufeff# Two\rclusters:\r\n  a: &a\r\n    brokers: a:1\r\n    maxDisk: 70%\r\n  b:\r\n    <<: *a\r\n    brokers: b:1\r\n';
    expect(load(yaml).clusters[1]).toMatchObject({ access: { brokers: ['b:1'] }, policy: { name: 'b', maxDisk: 0.7 } });
  });

  test("reads Redis's login, authority and sentinels", () => {
    writeFileSync(join(folder, 'ca.pem'), '-----BEGIN CERTIFICATE-----');
    const sentinel = "sentinel: { master: m, addresses: 's:1, t:2', password: two }";
    expect(load(`redis: { username: u, password: one, tls: { ca: ca.pem }, ${sentinel} }`)).toMatchObject({
      redis: { username: 'u', tls: { ca: '-----BEGIN CERTIFICATE-----' }, sentinel: { addresses: ['s:1', 't:2'] } },
      secrets: ['one', 'two'],
    });
  });

  test('reads a window', () => {
    const { window } = load(prod('window: { days: [Monday, thurs], opens: 9:00, closes: 17:30 }')).clusters[0].policy;
    expect(window).toEqual({ zone: 'UTC', days: [1, 4], opens: '09:00', closes: '17:30' });
  });

  test.each([
    ['cluster: {}', 'line 1: unknown key "cluster"'],
    ['- a', 'line 1: the file: expected keys and values'],
    ['clusters:\n  prod:\n    broker: k:1', 'line 3: unknown key "broker"'],
    ['clusters:\n  prod:\n    tls: true', 'line 2: clusters.prod.brokers: this is missing'],
    ['clusters:\n  my prod:\n    brokers: k:1', 'line 2: clusters.my prod: expected clusters by name'],
    [prod('tls:', '  ca: a', '  cafile: a'), 'line 6: unknown key "cafile"'],
    [prod('tls:'), 'line 4: clusters.prod.tls: expected true, false'],
    [prod('tls: { cert: a }'), 'line 4: clusters.prod.tls: cert and key go together'],
    [prod('constructor: a'), 'line 4: unknown key "constructor"'],
    [prod('brokers: b:1'), 'line 4: this is not valid YAML (duplicate key)'],
    [prod('approvers:', '  - U1', '  - someone'), 'line 6: clusters.prod.approvers.1: expected a Slack user id'],
    [prod('defaults:', '  pause: 15'), 'line 5: clusters.prod.defaults.pause: expected a duration'],
    [
      prod('window: { days: mon-fri, opens: 1:00, closes: 2:00 }'),
      'line 4: clusters.prod.window.days.0: expected a list',
    ],
    [prod('timeZone: Berlin'), 'line 4: clusters.prod.timeZone'],
    [prod('protectedTopics: ^pay.*$'), 'line 4: clusters.prod.protectedTopics.0: expected a topic name'],
    [prod('<<: a'), 'aliases cannot be expanded'],
    [`${prod()}\n---\n${prod()}`, 'line 4: this is not valid YAML (multiple docs)'],
    [login('${UNSET}'), 'line 7: the variable UNSET is not set'],
    [login('${constructor}'), 'line 7: the variable constructor is not set'],
  ])('%j is refused', (yaml, words) => {
    expect(refusalOf(yaml)).toContain(words);
  });

  test.each([
    ...[
      '*hunter2',
      '!hunter2',
      '&hunter2',
      '#hunter2',
      '@hunter2',
      '"hunter2',
      'hunter2: x',
      '[hunter2]',
      '{{hunter2}}',
    ].map(login),
    login('${P:-hunter2}'),
    login('"\\hunter2"'),
    prod('sasl: { mechanism: plain, username: u, password: a,hunter2 }'),
    prod('tls: { cert: a, key: "-----BEGIN PRIVATE KEY----- hunter2" }'),
    'redis:\n  url: redis//:hunter2@h',
  ])('%j is refused by its line, without the secret', (yaml) => {
    expect(refusalOf(yaml)).toMatch(/, line \d: (?!.*hunter2)/s);
  });

  test('finds PEM files beside itself', () => {
    writeFileSync(join(folder, 'ca.pem'), '-----BEGIN CERTIFICATE-----');
    writeFileSync(join(folder, 'ca.jks'), Buffer.from('feedfeed', 'hex'));
    expect(load(prod('tls: { ca: ca.pem }')).clusters[0].access.tls).toEqual({ ca: '-----BEGIN CERTIFICATE-----' });
    expect(load(prod('tls: false')).clusters[0].access.tls).toBeUndefined();
    expect(refusalOf(prod('tls: { ca: ca.jks }'))).toContain('ca.jks is not a PEM file');
    expect(refusalOf(prod('tls: { ca: no.pem }'))).toContain('no.pem (ENOENT)');
  });
});

describe('precedence', () => {
  const two = `${prod('approvers: U1')}\n  test:\n    brokers: t:9092`;
  const names = (env, flags) => load(two, env, flags).clusters.map(({ policy }) => policy.name);

  test("a configured cluster's address means that cluster, with its rules", () => {
    expect(names({}, { bootstrapServer: 'K:9092' })).toEqual(['prod']);
    expect(names({ KAFKA_BROKERS: 'k:9092' }, { bootstrapServer: 'other:1' })).toEqual(['default']);
    expect(names({ KAFKA_BROKERS: 'k:9092' })).toEqual(['prod', 'test']);
    expect(refusalOf(two, { KAFKA_BROKERS: 'other:1' })).toContain('KAFKA_BROKERS names a cluster');
  });

  test('variables fill in what the file leaves out', () => {
    const env = { STEWARD_APPROVERS: 'U2', REDIS_URL: 'redis://variable' };
    const { clusters, redis } = load(`${two}\nredis:\n  url: redis://file`, env);
    expect(clusters.map(({ policy }) => policy.approvers)).toEqual([['U1'], ['U2']]);
    expect(redis.url).toBe('redis://file');
  });
});

test.each([
  ['', slack, 'No cluster'],
  [prod('approvers: U1'), { SLACK_BOT_TOKEN: 'xoxb-1' }, 'SLACK_APP_TOKEN'],
  [prod('selfApprove: true'), slack, 'prod has no approvers'],
])('serve refuses %j', (yaml, env, words) => {
  expect(() => checkServable(load(yaml, env))).toThrow(words);
});
