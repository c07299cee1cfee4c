import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Ajv from 'ajv';
import { afterAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { configSchema } from '../../sandbox/config-schema.ts';
import { readConfigFile } from '../../src/config/file.ts';

const committed = JSON.parse(readFileSync('steward.schema.json', 'utf8'));
const validate = new Ajv({ strictKeywords: true }).compile(committed);
const errorsIn = (text) => (validate(parse(text, { merge: true })) ? [] : validate.errors);

const dir = mkdtempSync(join(tmpdir(), 'steward-schema-'));
afterAll(() => rmSync(dir, { recursive: true }));

function load(text) {
  writeFileSync(join(dir, 'steward.yaml'), text);
  return readConfigFile(join(dir, 'steward.yaml'), { PORT: '9464', YES: 'yes', IDS: 'U1,U2', HOW: 'plain' });
}

const prod = (...lines) => `clusters:\n  prod:\n${['brokers: a:1', ...lines].map((line) => `    ${line}\n`).join('')}`;

it('steward.schema.json is current: npm run generate writes it', () => {
  expect(committed).toEqual(configSchema());
});

it('accepts the example', () => {
  expect(errorsIn(readFileSync('steward.example.yaml', 'utf8'))).toEqual([]);
});

it.each([
  '# nothing yet',
  'http: {port: 9464}',
  'http:\n  port: ${PORT}',
  'keepHistory: 90d',
  'clusters: {2024: {brokers: ["a:1", "PLAINTEXT://B:2"]}}',
  prod('tls: true', 'selfApprove: false'),
  prod('tls: ${YES}', 'selfApprove: ${YES}', 'approvers: ${IDS}'),
  prod('tls: {ca: ca.pem}', 'approvers: U1, U2', 'channels:'),
  prod('approvers: [U1]', 'protectedTopics: [2024, "*-log"]'),
  prod('defaults: {parallel: all, canary: 0, batch: 10, pause: 0, throttle: off}'),
  prod('sasl: {mechanism: SCRAM-SHA-512, username: 1, password: 007}'),
  prod('sasl: {mechanism: "${HOW}", username: a, password: true}'),
  prod('window: {days: [Mon, friday], opens: 22:00, closes: "6:00"}'),
  'clusters:\n  a: &base {brokers: "a:1", maxDisk: 80%}\n  b: {<<: *base, brokers: "b:1"}',
])('accepts, as Steward does, %j', (text) => {
  expect(() => load(text)).not.toThrow();
  expect(errorsIn(text)).toEqual([]);
});

it.each([
  'cluster: {}',
  'http: {port: 1, path: /}',
  'http: {host: a}',
  'http: 9464',
  'redis: {uri: x}',
  'keepHistory: [90d]',
  'clusters: [prod]',
  'clusters: {"a b": {brokers: "a:1"}}',
  'clusters: {prod: {approvers: U1}}',
  prod('aprovers: U1'),
  prod('tls: {authority: ca.pem}'),
  prod('defaults: {throtle: off}'),
  prod('sasl: {mechanism: plain, username: a, password: b, realm: c}'),
  prod('owners: [{topics: a, approvers: U1, team: b}]'),
])('rejects, as Steward does, %j', (text) => {
  expect(() => load(text)).toThrow('line');
  expect(errorsIn(text)).not.toEqual([]);
});
