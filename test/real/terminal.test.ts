import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { REASSIGN_TOOL } from '../../sandbox/kafka/cluster.ts';
import { freePort, HOST } from '../../sandbox/workspace.ts';
import {
  CRAWL,
  cluster,
  configure,
  FOLLOWER_LIST,
  FOLLOWER_RATE,
  heavy,
  kafka,
  LEADER_LIST,
  LEADER_RATE,
  light,
  moveByHand,
  movesOf,
  ownSettings,
  partitionsOf,
  racksOf,
  replicasOf,
  soon,
  stage,
  untilMoving,
  untilScaled,
  untilUnthrottled,
} from './stage.ts';

const exits = (exitCode, stdout = '') => ({ exitCode, stdout: expect.stringMatching(stdout) });
const fails = (exitCode, stderr) => ({ exitCode, stderr: expect.stringMatching(stderr) });

describe('scaling', () => {
  it('plans, raises over three racks with the same leaders, does nothing again, lowers, and undoes', async () => {
    const orders = light('up-orders', [1, 2], [2, 3], [6, 4], [5, 1]);
    const { steward } = await stage([orders, light('up-single', [3], [4]), light('up-there', [1, 2, 3])]);

    const dry = await steward.run('scale', 'up-*', 'replicas=3', '--dry-run', '--json', '--out', 'plan.json');
    expect(dry.exitCode).toBe(0);
    expect(JSON.parse(dry.stdout)).toMatchObject({ unchanged: ['up-there'], topics: { length: 2 } });
    expect(await steward.run('scale', 'up-*', 'replicas=3')).toMatchObject(fails(2, /--yes/));
    expect(await replicasOf('up-orders')).toEqual(orders.assignment);

    const raised = await steward.run('scale', 'up-*', 'replicas=3', 'reason=audit', '--yes', '--json');
    expect(raised.exitCode).toBe(0);
    expect(JSON.parse(raised.stdout)).toMatchObject({ job: 2, state: 'done', tally: { done: 2 } });
    await untilScaled(3, 'up-orders', 'up-single');
    await untilUnthrottled('up-orders', 'up-single');
    const after = await replicasOf('up-orders');
    const { partitions } = JSON.parse(await readFile(join(steward.dir, 'plan.json'), 'utf8'));
    expect(partitions.filter(({ topic }) => topic === 'up-orders').map(({ replicas }) => replicas)).toEqual(after);
    expect(after.map(([leader]) => leader)).toEqual([1, 2, 6, 5]);
    expect([...after, ...(await replicasOf('up-single'))].map(racksOf)).toEqual(Array(6).fill(3));

    expect(await steward.run('scale', 'up-*', 'replicas=3', '--yes')).toMatchObject(exits(0, 'Nothing changes'));

    expect(await steward.run('scale', 'up-orders', 'replicas=1', '--yes')).toMatchObject(exits(0, 'Copies nothing'));
    await soon(() => replicasOf('up-orders')).toEqual([[1], [2], [6], [5]]);
    expect(await steward.run('undo', '3', '--yes')).toMatchObject(exits(0, /Done in/));
    await soon(() => replicasOf('up-orders')).toEqual(after);

    const history = await steward.run('history', 'up-single');
    expect(history.stdout).toMatch(/job 2\nAsked by cli:\S+ · approved by cli:\S+ · reason: audit/);
    expect(history.stdout).not.toContain('job 3');
  });

  it("leaves an operator's rate and list, a default rate, and a topic's other settings as they were", async () => {
    const settings = { 'cleanup.policy': 'compact', 'retention.ms': '123456789', [LEADER_LIST]: '*' };
    const { steward } = await stage([{ ...heavy('kept', [2, 3]), settings }]);
    const byDefault = (value) =>
      kafka.configure([{ resource: { type: 'broker', name: '' }, settings: { [FOLLOWER_RATE]: value } }]);
    onTestFinished(() => byDefault(null));
    expect(await byDefault('70000000')).toEqual([]);
    await configure(2, { [LEADER_RATE]: '90000000' });
    const found = { 2: { [LEADER_RATE]: '90000000' }, kept: settings };
    await soon(() => ownSettings(...cluster.brokerIds, 'kept')).toEqual(found);

    const running = steward.run('scale', 'kept', 'replicas=3', CRAWL, '--yes');
    const [{ adding }] = await untilMoving('kept');
    await soon(() => ownSettings(2, 'kept')).toMatchObject({
      2: { [LEADER_RATE]: '50000' },
      kept: { ...settings, [FOLLOWER_LIST]: `0:${adding}` },
    });
    expect(await steward.run('throttle', '1', 'off')).toMatchObject(exits(0));

    expect(await running).toMatchObject(exits(0, /Done in/));
    await untilScaled(3, 'kept');
    await soon(() => ownSettings(...cluster.brokerIds, 'kept')).toEqual(found);
  });

  it("stores a snapshot that Apache's own tool restores", async () => {
    const topic = light('restored', [3, 1], [5, 4]);
    const { steward, redis } = await stage([topic]);
    await steward.run('scale', 'restored', 'replicas=3', '--yes');
    await untilScaled(3, 'restored');
    const file = join(steward.dir, 'snapshot.json');
    await writeFile(file, (await steward.run('snapshot', 'job=1')).stdout);
    await redis.kill();

    const args = ['--bootstrap-server', cluster.bootstrap.join(), '--reassignment-json-file', file, '--execute'];
    await cluster.tool(REASSIGN_TOOL, args);
    await soon(() => replicasOf('restored')).toEqual(topic.assignment);
  });
});

describe('refusing', () => {
  it('blocks going below a min.insync.replicas that the topic only inherits', async () => {
    const { steward } = await stage([light('inherits', [1, 2, 3])]);
    const byDefault = (value) =>
      kafka.configure([{ resource: { type: 'broker', name: '' }, settings: { 'min.insync.replicas': value } }]);
    // Kafka 4 does not let this default be removed.
    onTestFinished(() => byDefault('1'));
    expect(await byDefault('2')).toEqual([]);

    await soon(() => steward.run('scale', 'inherits', 'replicas=1', '--dry-run')).toMatchObject(exits(1));
    const result = await steward.run('scale', 'inherits', 'replicas=1', '--yes');
    expect(result).toMatchObject(exits(1, 'Blocked inherits: 1 replica is below its min.insync.replicas of 2'));
    expect(await replicasOf('inherits')).toEqual([[1, 2, 3]]);
  });

  it('says what is wrong with a request, and which of Kafka and Redis is away', async () => {
    const { steward, redis } = await stage([light('untouched', [1, 2])]);
    const scale = (...more) => steward.run('scale', 'untouched', 'replicas=3', '--yes', ...more);

    expect(await steward.run('scale', 'untuched', 'replicas=3')).toMatchObject(fails(2, /untouched/));
    const noKafka = await scale('--bootstrap-server', `${HOST}:${await freePort()}`, '--json');
    expect(noKafka).toMatchObject(fails(3, /Kafka/));
    expect(JSON.parse(noKafka.stdout)).toEqual({ error: expect.stringContaining('Kafka') });
    expect(await steward.run('status')).toMatchObject(exits(0, 'No job'));

    await redis.kill();
    const noRedis = await scale();
    expect(noRedis).toMatchObject(fails(3, /Redis/));
    expect(Math.max(noKafka.durationMs, noRedis.durationMs)).toBeLessThan(20_000);
    expect(await scale('--dry-run')).toMatchObject(exits(0, '1 topic changes'));
    expect(await replicasOf('untouched')).toEqual([[1, 2]]);
    expect((await kafka.layout()).topics.has('untuched')).toBe(false);
  });
});

it("works round someone else's move, clears it up when asked, and then retries", async () => {
  const { steward } = await stage([heavy('rival-busy', [1, 2]), light('rival-free', [2, 3])]);
  await moveByHand('rival-busy', [4, 5]);

  const first = await steward.run('scale', 'rival-*', 'replicas=3', '--yes');
  expect(first).toMatchObject(exits(1, 'Blocked rival-busy: another reassignment is moving partition 0'));
  await untilScaled(3, 'rival-free');
  expect(await movesOf('rival-busy')).toMatchObject([{ adding: [4, 5] }]);
  expect(await steward.run('unthrottle', '--dry-run')).toMatchObject(exits(1, 'is using this throttle'));

  expect(await steward.run('abort', 'rival-busy', '--yes')).toMatchObject(exits(0, /Done in/));
  await soon(() => replicasOf('rival-busy')).toEqual([[1, 2]]);
  expect(await steward.run('unthrottle', '--yes')).toMatchObject(exits(0, /Done in/));
  await untilUnthrottled('rival-busy', 'rival-free');

  expect(await steward.run('retry', '1', '--yes')).toMatchObject(exits(0, 'Changed: rival-busy'));
  await untilScaled(3, 'rival-busy');
});

describe('over TLS and SCRAM', () => {
  function stageAs(user, topics) {
    const { bootstrap, caFile, users } = cluster.secure;
    const sasl = { ...users[user], password: `\${KAFKA_PASSWORD}` };
    const env = { KAFKA_PASSWORD: users[user].password, LOG_LEVEL: 'debug' };
    return stage(topics, { settings: { brokers: bootstrap, tls: { ca: caFile }, sasl }, env });
  }

  it('scales, and never prints the password', async () => {
    const { steward } = await stageAs('admin', [light('guarded', [1, 2])]);
    const { exitCode, stdout, stderr } = await steward.run('scale', 'guarded', 'replicas=3', '--yes');
    expect(exitCode).toBe(0);
    await untilScaled(3, 'guarded');
    expect(stderr).toContain('"msg":"reassign"');
    const snapshot = await steward.run('snapshot', 'job=1');
    expect(stdout + stderr + snapshot.stdout).not.toContain(cluster.secure.users.admin.password);
  });

  it('shows missing rights topic by topic in the plan, and needs no more than it asks for', async () => {
    const { steward } = await stageAs('limited', [light('rights-ours', [1, 2]), light('rights-theirs', [2, 3])]);
    onTestFinished(() => cluster.secure.grant());
    const looking = [
      { cluster: true, operations: ['describe', 'describeConfigs'] },
      { topic: 'rights-*', operations: ['describe', 'describeConfigs'] },
    ];
    await cluster.secure.grant(...looking);
    const denied = await steward.run('scale', 'rights-*', 'replicas=3', '--yes');
    expect(denied).toMatchObject(exits(1, 'lacks Alter and AlterConfigs on the cluster'));

    await cluster.secure.grant(
      ...looking,
      { cluster: true, operations: ['alter', 'alterConfigs'] },
      { topic: 'rights-ours', operations: ['alterConfigs'] },
    );
    const partly = await steward.run('scale', 'rights-*', 'replicas=3', '--yes');
    expect(partly).toMatchObject(exits(1, 'Blocked rights-theirs: throttling needs AlterConfigs'));
    await untilScaled(3, 'rights-ours');
    expect(await partitionsOf('rights-theirs')).toMatchObject([{ replicas: [2, 3] }]);
    await untilUnthrottled('rights-ours');
  });
});
