import { expect, it, onTestFinished } from 'vitest';
import { startRedis } from '../../sandbox/redis.ts';
import { startSlack } from '../../sandbox/slack/server.ts';
import { openSteward } from '../../sandbox/steward.ts';
import { freePort } from '../../sandbox/workspace.ts';
import { cluster, light, soon, stage, untilScaled } from './stage.ts';

const auditOf = (serve) =>
  serve
    .output()
    .split('\n')
    .filter((line) => line.includes('"msg":"audit"'))
    .map((line) => JSON.parse(line))
    .map(({ actor, command, outcome }) => `${actor.replace(/^cli:.*/, 'cli')} ${command.split(' ')[0]} ${outcome}`);

it("takes a terminal's plan to Slack, where a user group approves it and an outsider cannot", async () => {
  const settings = {
    approvers: ['SAPPROVERS', 'UOUTSIDER'],
    approvals: 2,
    terminalApproves: false,
    channels: ['CKAFKA'],
    forbid: ['delete'],
  };
  const { steward, slack, find, inThread, privately, summaryOf } = await stage([light('governed', [1, 2])], {
    settings,
  });
  const serve = await steward.serve();
  expect(await steward.run('delete', 'governed')).toMatchObject({
    exitCode: 2,
    stderr: 'Cluster demo forbids delete.',
  });
  expect(await steward.run('scale', 'governed', 'replicas=3', '--yes')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('approved in Slack'),
  });
  const card = await find(slack.messages, /needs 2 approvals for demo/);
  await inThread(card, /\[Approve]/);
  expect((await steward.run('approve', '1')).exitCode).toBe(2);
  await soon(() => auditOf(serve)).toHaveLength(4);

  await slack.click('UOUTSIDER', card, 'Approve');
  await privately('UOUTSIDER', /own workspace/);
  await slack.click('UBYSTANDER', card, 'Approve');
  await privately('UBYSTANDER', /Only demo's approvers/);
  await slack.click('UAPPROVER', card, 'Approve');
  await inThread(card, /still needs 1 approval/);
  await slack.click('UAPPROVER2', card, 'Approve');
  expect(await summaryOf(card)).toMatch(/^Done/);
  await untilScaled(3, 'governed');
  expect(auditOf(serve)).toEqual([
    'cli delete refused',
    'cli scale planned',
    'cli scale submitted',
    'cli approve refused',
    'UOUTSIDER approve refused',
    'UBYSTANDER approve refused',
    'UAPPROVER approve endorsed',
    'UAPPROVER2 approve approved',
  ]);
});

it('doctor finds nothing wrong with a sound set-up, from either front end', async () => {
  const { steward, tell, privately } = await stage([], {
    settings: { approvers: ['SAPPROVERS'], channels: ['CKAFKA'] },
  });
  await steward.serve();
  await soon(async () => (await steward.run('doctor')).stdout).toMatch(
    /^Doctor: 0 faults, 0 warnings[^]*6 brokers[^]*speaks as Kafka/,
  );
  await tell('doctor');
  await privately('UAPPROVER', /0 faults, 0 warnings[^]*Steward is in #kafka-ops/);
});

it('doctor says how to fix each fault', async () => {
  const [redis, slack] = await Promise.all([
    startRedis({ durable: false }),
    startSlack({ scopes: ['commands', 'channels:read'] }),
  ]);
  const { caFile, users } = cluster.secure;
  const doctor = async (options) => {
    const steward = openSteward({ redisUrl: redis.url, ...options });
    onTestFinished(() => steward.close());
    const { exitCode, stdout } = await steward.run('doctor');
    expect(exitCode).toBe(1);
    return stdout;
  };
  onTestFinished(() => Promise.all([redis.stop(), slack.close()]));

  await cluster.secure.grant();
  const report = await doctor({
    brokers: cluster.secure.bootstrap,
    cluster: {
      tls: { ca: caFile },
      sasl: users.limited,
      channels: ['CNOBOT', 'GPRIVATE'],
      approvers: ['SAPPROVERS'],
      owners: [{ topics: 'none-*', approvers: 'UAPPROVER' }],
      approvals: 2,
    },
    env: { ...slack.env, SLACK_APP_TOKEN: 'xapp-wrong' },
  });
  const advice = [
    'appendonly yes',
    'lacks Describe on the cluster',
    'No topic matches none-*',
    'too few approvers',
    'Start steward serve',
    'scope chat:write',
    'not in #general',
    'GPRIVATE does not exist, or is private',
    'usergroups:read',
    'connections:write',
  ];
  expect(advice.filter((words) => !report.includes(words))).toEqual([]);

  const closed = `127.0.0.1:${await freePort()}`;
  const away = await doctor({
    brokers: [closed],
    redisUrl: `redis://${closed}`,
    env: { ...slack.env, SLACK_BOT_TOKEN: 'xoxb-wrong' },
  });
  expect(away).toMatch(/Start it, or set REDIS_URL[^]*Check its brokers[^]*invalid_auth/);
});
