import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App } from '@slack/bolt';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startSlack } from '../sandbox/slack/server.ts';
import { checkServable, loadConfig } from '../src/config/config.ts';
import { closedPort, entryFor, launch, rig } from './serve/rig.ts';

const read = (name) => parse(readFileSync(name, 'utf8'), { merge: true });
const manifest = read('manifest.yml');
const [slash] = manifest.features.slash_commands;
const { services } = read('docker-compose.yml');

test('the manifest has the scopes and the command that the stand-in enforces', async () => {
  const slack = await startSlack();
  onTestFinished(() => slack.close());
  const { SLACK_BOT_TOKEN: token, SLACK_APP_TOKEN: appToken, SLACK_API_URL: slackApiUrl } = slack.env;
  const app = new App({ token, appToken, socketMode: true, clientOptions: { slackApiUrl }, logLevel: 'error' });
  app.command(slash.command, ({ ack }) => ack());
  await app.start();
  onTestFinished(() => app.stop());
  await slack.connected();

  expect(manifest.oauth_config.scopes).toEqual({ bot: (await app.client.auth.test()).response_metadata.scopes });
  await expect(slack.command('UREQUESTER', `${slash.command} help`)).resolves.toHaveProperty('ackMs');
});

test("the manifest uses Socket Mode, and keeps within Slack's lengths", () => {
  expect(manifest.settings).toMatchObject({ socket_mode_enabled: true, interactivity: { is_enabled: true } });
  expect(slash.should_escape).toBe(false);
  expect(manifest.display_information.name.length).toBeLessThanOrEqual(35);
  expect(manifest.display_information.description.length).toBeLessThanOrEqual(140);
  expect(slash.command.length).toBeLessThanOrEqual(32);
  expect(slash.usage_hint.length).toBeLessThanOrEqual(1000);
});

test('Compose publishes no port, keeps Redis durable, and gives each broker a rack', () => {
  expect(Object.values(services).flatMap(({ ports = [] }) => ports)).toEqual([]);
  expect(services.redis.command).toMatch(/--appendonly yes.*--maxmemory-policy noeviction/);
  expect(services.redis.volumes).toEqual(['redis:/data']);
  const brokers = Object.values(services).filter(({ profiles }) => profiles?.includes('kafka'));
  expect(brokers.map(({ environment }) => environment.KAFKA_BROKER_RACK)).toEqual(['a', 'b', 'c']);
});

test('the example configuration can be served', () => {
  const folder = mkdtempSync(join(tmpdir(), 'steward-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'certs'));
  writeFileSync(join(folder, 'certs/ca.pem'), '-----BEGIN CERTIFICATE-----');
  copyFileSync('steward.example.yaml', join(folder, 'steward.yaml'));
  const env = { KAFKA_PASSWORD: '007', SLACK_BOT_TOKEN: 'xoxb-1', SLACK_APP_TOKEN: 'xapp-1' };
  const config = loadConfig({ config: join(folder, 'steward.yaml') }, env);

  expect(checkServable(config).command).toBe(slash.command);
  expect(config.clusters).toMatchObject([
    {
      access: { tls: { ca: '-----BEGIN CERTIFICATE-----' }, sasl: { mechanism: 'scram-sha-512', password: '007' } },
      policy: { defaults: { pauseMs: 900_000 }, window: { days: [1, 2, 3, 4], opens: '22:00', zone: 'Europe/Berlin' } },
    },
  ]);
});

test("the image's own configuration opens the port that it exposes, and its health check tells alive from gone", async () => {
  const dockerfile = readFileSync('Dockerfile', 'utf8');
  const [, baked] = /^RUN echo '(.*)' > steward.yaml$/m.exec(dockerfile);
  const { steward } = await rig({ away: entryFor(await closedPort()) });
  const config = join(steward.dir, 'baked.yaml');
  writeFileSync(config, baked);
  const { http, clusters } = loadConfig({ config }, { KAFKA_BROKERS: 'kafka-1:9092' });
  expect([http.host, clusters.length]).toEqual(['0.0.0.0', 1]);
  expect(dockerfile).toContain(`EXPOSE ${http.port}\n`);
  expect(services.steward.expose).toEqual([http.port]);
  expect(readFileSync('docker-compose.yml', 'utf8')).toContain(baked);

  const [, ...args] = JSON.parse(/^HEALTHCHECK [^]*?CMD (.*)$/m.exec(dockerfile)[1]);
  expect(args.join()).toContain(`//127.0.0.1:${http.port}/`);
  const serve = await launch(steward);
  const onOurPort = args.map((arg) => arg.replace(http.port, serve.port));
  const check = async () => (await execa(process.execPath, onOurPort, { reject: false })).exitCode;
  expect(await check()).toBe(0);
  await serve.stop();
  expect(await check()).toBe(1);
});
