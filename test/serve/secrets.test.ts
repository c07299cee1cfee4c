import { once } from 'node:events';
import { createServer } from 'node:net';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { textOf } from '../../sandbox/slack/server.ts';
import { ApiVersions } from '../../src/kafka/apis/cluster.ts';
import { encode } from '../../src/kafka/wire/api.ts';
import { closedPort, entryFor, eventually, rig } from './rig.ts';

const [REDIS, SASL] = ['r3dis/Planted"1', 'sasl Planted&2'];
const sasl = { mechanism: 'plain', username: 'steward', password: SASL };
const login = `:${encodeURIComponent(REDIS)}@`;
const env = { LOG_LEVEL: 'debug' };

const int = (bytes, value) => Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex');
const string = (text) => Buffer.concat([int(2, Buffer.byteLength(text)), Buffer.from(text)]);

/** Refuses every login, and quotes the password as it does so. */
async function indiscreetBroker() {
  const apiKeys = [17, 36].map((apiKey) => ({ apiKey, minVersion: 0, maxVersion: apiKey === 17 ? 1 : 0 }));
  const answers = {
    18: (version) =>
      encode(ApiVersions.response, { errorCode: 0, apiKeys, throttleTimeMs: 0 }, { version, flexible: false }),
    17: () => Buffer.concat([int(2, 0), int(4, 1), string('PLAIN')]),
    36: () => Buffer.concat([int(2, 58), string(`wrong password ${SASL}`), int(4, 0)]),
  };
  const server = createServer((socket) => {
    socket.on('error', () => socket.destroy());
    socket.on('data', (frame) => {
      const body = answers[frame.readInt16BE(4)](frame.readInt16BE(6));
      socket.write(Buffer.concat([int(4, 4 + body.length), frame.subarray(8, 12), body]));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { address: `127.0.0.1:${server.address().port}` };
}

function expectNoSecret({ slack }, ...texts) {
  const all = [...texts, ...slack.messages().map(textOf), ...slack.ephemerals('UAPPROVER').map(textOf)].join('\n');
  expect(all.match(/.{0,200}Planted.{0,20}/g)).toBeNull();
  for (const token of [slack.env.SLACK_BOT_TOKEN, slack.env.SLACK_APP_TOKEN]) expect(all).not.toContain(token);
}

async function printed({ steward }, ...args) {
  const { stdout, stderr } = await steward.run(...args);
  return stdout + stderr;
}

it('no secret reaches a log, a card, a terminal or an endpoint, as each connection fails', async () => {
  const clusters = { a: entryFor(await indiscreetBroker(), { sasl }), b: entryFor(await closedPort(), { sasl }) };
  const world = await rig(clusters, { login, env, redis: { args: ['--requirepass', REDIS] } });
  const serve = await world.serve();
  for (const words of ['rebalance cluster=a', 'topics cluster=a'])
    expect(await world.ask(words)).toContain('wrong password [secret]');
  await world.ask('rebalance cluster=b');
  const terminal = await Promise.all([printed(world, 'rebalance', 'cluster=a', '--json'), printed(world, 'doctor')]);
  for (const text of terminal) expect(text).toContain('wrong password [secret]');

  const redis = new Redis(world.redis.url, { password: REDIS });
  await redis.config('SET', 'requirepass', 'changed');
  await redis.call('CLIENT', 'KILL', 'TYPE', 'normal');
  redis.disconnect();
  expect(await world.ask('status')).toContain('Redis at');
  terminal.push(await printed(world, 'status'));
  expect(terminal.at(-1)).toContain('refused the login');

  world.slack.fail({ kind: 'error', error: `invalid_auth ${world.slack.env.SLACK_BOT_TOKEN}`, method: 'auth.test' });
  await eventually(async () =>
    expect(await serve.readiness()).toMatchObject({
      redis: expect.stringContaining('Redis at'),
      slack: expect.stringContaining('invalid_auth [secret]'),
      clusters: { a: expect.stringContaining('wrong password [secret]') },
    }),
  );
  const pages = await Promise.all(
    ['/healthz', '/readyz', '/metrics'].map(async (path) => (await serve.get(path)).text),
  );
  expect(await world.ask('doctor')).toContain('invalid_auth [secret]');
  await serve.stop();
  expectNoSecret(world, serve.log(), ...terminal, ...pages);
});

it('nor when Redis quotes a login that it does not know', async () => {
  const args = ['AUTH', 'HELLO'].flatMap((command) => ['--rename-command', command, '']);
  const world = await rig({ a: entryFor(await closedPort()) }, { login, env, redis: { args } });
  const texts = await Promise.all(['status', 'serve', 'doctor'].map((words) => printed(world, words)));
  for (const text of texts) expect(text).toContain('unknown command');
  expectNoSecret(world, ...texts);
});

it.each([
  ['SLACK_BOT_TOKEN', 'xoxb-Planted-3'],
  ['SLACK_APP_TOKEN', 'xapp-Planted-4'],
])('nor when Slack refuses %s', async (name, token) => {
  const world = await rig({ a: entryFor(await closedPort()) }, { env: { ...env, [name]: token } });
  const texts = await Promise.all([printed(world, 'serve'), printed(world, 'doctor')]);
  expect(texts[0]).toContain('Slack refused');
  expectNoSecret(world, ...texts);
});
