import { appendFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { cluster, light, stage, untilScaled } from '../real/stage.ts';

const { bootstrap, caFile, issuer } = cluster.secure;

/** Over TLS and OAuth, so that the most libraries are loaded. */
const stageWith = (topic) =>
  stage([light(topic, [1, 2])], { settings: { brokers: bootstrap, tls: { ca: caFile }, sasl: issuer.login } });

const WARNING = /\(node:\d+\)|Warning\b/;

it('runs a job in a terminal without a warning', async () => {
  const { steward } = await stageWith('quiet-terminal');
  const { exitCode, stderr } = await steward.run('scale', 'quiet-terminal', 'replicas=3', '--yes');
  expect(stderr).not.toMatch(WARNING);
  expect(exitCode).toBe(0);
  await untilScaled(3, 'quiet-terminal');
});

it('serves a job and stops, printing nothing but its log', async () => {
  const { steward, begin, summaryOf } = await stageWith('quiet-serve');
  appendFileSync(steward.configFile, 'http: { port: 0 }\n');
  const serve = await steward.serve();
  expect(await summaryOf(await begin('scale quiet-serve replicas=3'))).toMatch(/^Done/);
  await serve.end('SIGTERM');
  expect(serve.output()).toContain('"msg":"stopped"');
  expect(serve.output()).not.toMatch(/^[^{\n]/m);
  expect(serve.output()).not.toMatch(WARNING);
});

it("loads AWS's signer without a warning", async () => {
  // Made-up and static, so that the signer asks no one for credentials. This broker then refuses the token.
  const env = { AWS_ACCESS_KEY_ID: 'MADEUPKEY', AWS_SECRET_ACCESS_KEY: 'made-up', AWS_EC2_METADATA_DISABLED: 'true' };
  const sasl = { mechanism: 'aws-msk-iam', region: 'eu-west-1' };
  const { steward } = await stage([], { settings: { brokers: bootstrap, tls: { ca: caFile }, sasl }, env });
  const { stderr } = await steward.run('topics');
  expect(stderr).toMatch(/^Could not log in .* refused the token .*kafka-cluster:Connect\.$/);
});
