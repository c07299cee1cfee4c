import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { startRedis } from '../../sandbox/redis.ts';
import { startSlack, textOf } from '../../sandbox/slack/server.ts';
import { openSteward } from '../../sandbox/steward.ts';
import { scriptedBroker } from '../kafka/scripted-broker.ts';

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

/** A cluster of one broker and no topics. While `busy`, it shows that it is alive and gives no metadata. */
export async function emptyBroker() {
  const Metadata = () =>
    broker.busy ? new Promise(() => {}) : { clusterId: 'empty', brokers: [{ nodeId: 1, ...broker.endpoint }] };
  const broker = await scriptedBroker({ Metadata });
  return broker;
}

/** Accepts connections, and never answers. */
export const silentBroker = async () => Object.assign(await scriptedBroker(), { frozen: true });

export async function closedPort() {
  const broker = await scriptedBroker();
  broker.stop();
  return broker;
}

export const entryFor = ({ address }, more) => ({ brokers: address, approvers: 'UAPPROVER', ...more });

/** Starts `serve`, whose configuration must have `http`. */
export async function launch(steward) {
  const child = steward.run('serve');
  onTestFinished(() => void child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  await eventually(() => expect(log).toContain('"msg":"listening"'));
  const { port } = JSON.parse(log.split('\n').find((line) => line.includes('"msg":"listening"')));
  const get = async (path, options) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, options);
    return { status: response.status, text: await response.text() };
  };
  return {
    port,
    get,
    log: () => log,
    readiness: async () => JSON.parse((await get('/readyz')).text),
    metrics: async () =>
      Object.fromEntries(
        [...(await get('/metrics')).text.matchAll(/^steward_(\S+) (\S+)$/gm)].map(([, name, value]) => [name, +value]),
      ),
    async stop() {
      child.kill('SIGTERM');
      expect(await child).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('"msg":"stopped"') });
    },
  };
}

/** The built program with real Redis and the stand-in for Slack, for what needs no real Kafka. */
export async function rig(clusters, { redis: redisOptions, login = '', env, http = { port: 0 } } = {}) {
  const [redis, slack] = await Promise.all([startRedis(redisOptions), startSlack({ rateLimits: false })]);
  const steward = openSteward({ brokers: [], redisUrl: '', env: { ...slack.env, ...env } });
  writeFileSync(
    steward.configFile,
    stringify({ redis: { url: redis.url.replace('//', `//${login}`) }, http, clusters }),
  );
  onTestFinished(async () => {
    await steward.close();
    await Promise.all([redis.stop(), slack.close()]);
  });
  const answers = () => slack.ephemerals('UAPPROVER').map(textOf);
  return {
    redis,
    slack,
    steward,
    answers,
    async serve() {
      const serve = await launch(steward);
      await eventually(() => expect(serve.log()).toContain('connected to Slack'));
      return serve;
    },
    async ask(words) {
      const { length } = answers();
      await slack.command('UAPPROVER', `/kafka ${words}`);
      await eventually(() => expect(answers().length).toBeGreaterThan(length));
      return answers().at(-1);
    },
  };
}
