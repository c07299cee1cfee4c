import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { createAuthority, PASSPHRASE } from '../../sandbox/certificates.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { HOST, openWorkspace } from '../../sandbox/workspace.ts';
import { startReconciler } from '../../src/engine/reconciler.ts';
import { everyTick } from '../../src/engine/tick.ts';
import { openQueues } from '../../src/redis/queues.ts';
import { openStore } from '../../src/redis/store.ts';
import { createWorld, GB, MB, ring, topic } from '../engine/world.ts';

const PASSWORD = 'p@ss/w#rd%41';
const PATIENCE = { timeout: 90_000, interval: 50 };
const log = pino({ level: 'silent' });

const workspace = openWorkspace('redis-tls');
afterAll(() => workspace.close());
const authority = await createAuthority(workspace.dir);
const { cert, key, lockedKey } = await authority.issue('redis');
const files = { ca: authority.ca.path, cert: cert.path, key: key.path };
const tls = { ca: authority.ca.text };

const [, MANUAL_RIGHTS] = /An ACL user needs `([^`]+)`/.exec(readFileSync('docs/security.md', 'utf8'));
const LOCKED = ['--requirepass', PASSWORD];
const USER = [...LOCKED, '--user', 'steward', 'on', '>hunter2', ...MANUAL_RIGHTS.split(' ')];

async function server(options) {
  const redis = await startRedis({ durable: false, ...options });
  onTestFinished(() => redis.stop());
  return redis;
}

const sentinelOf = ({ port }, options = {}) =>
  server({
    ...options,
    sentinel: [
      'requirepass "of-the-sentinel"',
      `sentinel monitor main ${HOST} ${port} 1`,
      `sentinel auth-pass main "${PASSWORD}"`,
      'sentinel down-after-milliseconds main 2000',
      'sentinel failover-timeout main 5000',
    ],
  });
const through = ({ port }) => ({ master: 'main', addresses: [`${HOST}:${port}`], password: 'of-the-sentinel' });

/** A job on the model, worked by the real reconciler through BullMQ. Its copy stands still until `finish`. */
async function startJob(login, topics = [topic('orders', ring(2, 2), MB)]) {
  const access = { ...login, prefix: 'steward' };
  const world = await createWorld({ access, topics });
  const { cluster, kafka, store } = world;
  const queues = openQueues(access, log);
  const deps = { clusterId: 'model', kafka, store, log, now: () => cluster.now };
  const reconciler = startReconciler({ ...deps, isAttended: async () => true, onEvents() {} }, queues);
  await world.start('scale * replicas=3');
  for (const [, state] of cluster.partitions()) state.slow = [...cluster.brokers.keys()];

  const clock = setInterval(() => cluster.advance(100), 20);
  const stopping = new AbortController();
  const ticking = everyTick(log, stopping.signal, () => reconciler.tick());
  onTestFinished(async () => {
    stopping.abort();
    await Promise.all([ticking, reconciler.close()]);
    clearInterval(clock);
    await queues.close();
  });
  await expect.poll(() => cluster.moving(), PATIENCE).toHaveLength(1);

  return async function finish() {
    expect(cluster.allSettings()).not.toEqual({});
    for (const { name } of topics) cluster.catchUp(name);
    await expect.poll(async () => (await world.job()).state, PATIENCE).toBe('done');
    expect(topics.flatMap(({ name }) => cluster.replicas(name)).filter(({ length }) => length !== 3)).toEqual([]);
    expect([cluster.allSettings(), cluster.harms]).toEqual([{}, []]);
  };
}

it.each([
  [
    'a password in the URL',
    { args: LOCKED },
    (url) => ({ url: url.replace('//', `//:${encodeURIComponent(PASSWORD)}@`) }),
  ],
  [
    "an ACL user with the manual's rights",
    { args: USER },
    (url) => ({ url, username: 'steward', password: 'hunter2' }),
  ],
  [
    'a private authority and an encrypted client key',
    { tls: files, args: ['--tls-auth-clients', 'yes'] },
    (url) => ({ url, tls: { ...tls, cert: cert.text, key: lockedKey.text, passphrase: PASSPHRASE } }),
  ],
])('runs a job with %s', async (_, options, accessTo) => {
  const finish = await startJob(accessTo((await server(options)).url));
  await finish();
});

describe('with Sentinel, over TLS', { timeout: 180_000 }, () => {
  async function askToFailOver({ port }) {
    const client = new Redis({ host: HOST, port, tls, password: 'of-the-sentinel' });
    onTestFinished(() => client.disconnect());
    await expect.poll(() => client.call('SENTINEL', 'FAILOVER', 'main'), PATIENCE).toBe('OK');
  }

  it.each([
    ['is killed', ({ master }) => master.kill()],
    ['is replaced and lives on', ({ sentinel }) => askToFailOver(sentinel)],
  ])('finishes a job whose master %s in the middle of a move', async (_, failOver) => {
    const args = [...LOCKED, '--masterauth', PASSWORD, '--repl-diskless-sync-delay', '0'];
    const master = await server({ tls: files, args });
    const replica = await server({ tls: files, args: [...args, '--replicaof', HOST, String(master.port)] });
    await expect.poll(replica.output, PATIENCE).toContain('sync: Finished with success');
    const sentinel = await sentinelOf(master, { tls: files });
    await expect.poll(sentinel.output, PATIENCE).toContain('+slave');

    const topics = [topic('first', ring(2, 2), MB), topic('second', ring(2, 2), GB / 10)];
    const finish = await startJob(
      { url: 'redis://unused', tls, password: PASSWORD, sentinel: through(sentinel) },
      topics,
    );
    await failOver({ master, sentinel });
    await expect.poll(sentinel.output, PATIENCE).toContain('+switch-master');
    await finish();
    const promoted = await openStore({ url: replica.url, tls, password: PASSWORD, prefix: 'steward' });
    onTestFinished(() => promoted.close());
    await expect.poll(async () => (await promoted.job(1)).state, PATIENCE).toBe('done');
  });
});

it('says what to fix, and repeats no password', async () => {
  const [plain, secured] = await Promise.all([server({ args: USER }), server({ tls: files })]);
  const [sentinel, gone] = await Promise.all([sentinelOf(plain), server()]);
  await gone.kill();
  const bySentinel = (changes) => ({ password: PASSWORD, sentinel: { ...through(sentinel), ...changes } });
  const mistakes = [
    [{}, /NOAUTH.*Check the username and password in REDIS_URL/],
    [{ password: 'hunter2' }, /WRONGPASS.*Check the username and password in REDIS_URL/],
    [{ username: 'steward', password: 'hunter2', prefix: 'other' }, /NOPERM.*docs\/security\.md/],
    [{ url: secured.url }, /certificate.*Set redis\.tls\.ca/],
    [{ url: secured.url.replace(HOST, 'localhost'), tls }, /localhost.*host name that its certificate lists/],
    [{ url: secured.url.replace('rediss', 'redis') }, /whether it uses TLS/],
    [{ tls }, /whether it uses TLS/],
    [bySentinel({ password: 'hunter2' }), /WRONGPASS.*in redis\.sentinel/],
    [{ ...bySentinel(), password: 'hunter2' }, /WRONGPASS.*in REDIS_URL/],
    [bySentinel({ master: 'other' }), /Check redis\.sentinel\.master/],
    [bySentinel(through(gone)), /cannot be reached.*sentinel/],
  ];
  for (const [changes, advice] of mistakes) {
    const error = await openStore({ url: plain.url, prefix: 'steward', ...changes })
      .then((store) => store.unsent().finally(() => store.close()))
      .catch((thrown) => thrown);
    expect.soft(error.message).toMatch(advice);
    expect(inspect(error)).not.toMatch(/hunter2|w#rd|of-the-sentinel/);
  }
});
