import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { createTopics, deleteTopics } from '../../sandbox/kafka/data.ts';
import { KAFKA_VERSION } from '../../sandbox/kafka/jars.ts';
import { textOf } from '../../sandbox/slack/server.ts';
import { Unreachable } from '../../src/domain/errors.ts';
import { recordEvent } from '../../src/engine/jobs.ts';
import { createPass } from '../../src/engine/pass.ts';
import { openStore } from '../../src/redis/store.ts';
import { cluster, kafka, ownSettings, racksOf, replicasOf, soon, stage } from './stage.ts';
import { openProducer, sendOnce, startReader } from './witness.ts';

const DAY = 86_400_000;
const pair = (name, settings = {}) => ({
  name,
  assignment: [
    [1, 2],
    [2, 3],
  ],
  settings: { 'retention.ms': '-1', ...settings },
});
const idOf = async (name) => (await kafka.layout([name])).topics.get(name)?.id;
const edges = async (topic, edge) =>
  (
    await kafka.offsets(
      [0, 1].map((partition) => ({ topic, partition })),
      edge,
    )
  ).map(({ offset }) => Number(offset));
const membersOf = async (id) => (await kafka.groups()).find((group) => group.id === id)?.members;
const committed = async (group) => (await kafka.committed([group])).get(group).map(({ offset }) => Number(offset));
const commit = (group, topic, ...offsets) =>
  soon(() =>
    kafka.commit(offsets.map((offset, partition) => ({ group, topic, partition, offset: `${offset}` }))),
  ).toEqual([]);

/** Five records for each partition. */
const records = (topic, ageMs = 0) => ({
  topic,
  messages: Array.from({ length: 10 }, (_, n) => ({
    partition: n % 2,
    key: `${n}`,
    value: 'x',
    timestamp: `${Date.now() - ageMs}`,
  })),
});

const javaReader = (tool, topic, group, ...more) => {
  const common = ['--bootstrap-server', cluster.bootstrap.join(), '--topic', topic, '--group', group];
  const reader = cluster.spawnTool(`org.apache.kafka.tools.consumer.${tool}`, [...common, ...more]);
  onTestFinished(() => reader.end());
};

it('finds unused topics and deletes them in one conversation, sparing one that is written to in the grace period', async () => {
  const names = ['idle-blank', 'idle-old', 'idle-revived', 'idle-recent'];
  const { steward, slack, tell, privately, find, onCard, inThread, summaryOf } = await stage(
    names.map((name) => pair(name)),
  );
  const writer = await openProducer();
  await Promise.all([
    steward.serve(),
    sendOnce(writer, records('idle-old', 40 * DAY)),
    sendOnce(writer, records('idle-recent')),
  ]);
  await commit('idle-reader', 'idle-old', 5, 5);

  await tell('topics idle-* unused=30d', 'UREQUESTER');
  await slack.click('UREQUESTER', await privately('UREQUESTER', /3 of 4 topics unused/), 'Plan their deletion');
  const offered = await find(slack.messages, /3 topics to delete/);
  expect(textOf(offered)).toMatch(/creates topics on first use[^]*idle-old .* quiet +idle-reader \(stopped, lag 0\)/);
  await slack.click('UREQUESTER', await inThread(offered, /\[Approve]/), 'Cancel');
  await onCard(offered, /Cancelled/);

  await tell('delete idle-* unused=30d grace=6s', 'UREQUESTER');
  const card = await find(slack.messages, /grace=6s/);
  await inThread(card, /\[Approve]/);
  const confirm = async (user, typed) => {
    await slack.click(user, card, 'Approve');
    await soon(() => slack.modal(user)).toBeDefined();
    return (await slack.submit(user, { typed })).errors;
  };
  await confirm('UBYSTANDER', 'demo:3:6');
  await privately('UBYSTANDER', /approvers/);
  expect(await confirm('UAPPROVER', 'demo:3')).toEqual({ typed: 'That is not demo:3:6.' });
  expect((await slack.submit('UAPPROVER', { typed: ' `demo:3:6` ' })).errors).toEqual({});
  await inThread(card, /Nothing is deleted before[^]*\[Cancel]/);
  await sendOnce(writer, records('idle-revived', 400 * DAY));

  expect(await summaryOf(card)).toMatch(/2 topics deleted[^]*Blocked idle-revived: it has been written to/);
  expect([...(await kafka.layout(names)).topics.keys()].sort()).toEqual(['idle-recent', 'idle-revived']);
  await inThread(card, /Nothing is deleted before.*$/);
  const { groups } = JSON.parse((await steward.run('snapshot', 'job=2')).stdout);
  expect(groups).toMatchObject([{ id: 'idle-reader', offsets: [{ offset: '5' }, { offset: '5' }] }]);
  expect((await steward.run('undo', '2')).stderr).toContain('cannot be undone');
  expect((await steward.run('create', 'idle-old', 'partitions=1', 'replicas=1', '--yes')).stdout).toMatch(
    /was deleted on .* shrink/,
  );
});

it('sees a reader of every protocol, and an open transaction, and creates nothing by looking', async () => {
  const protocols = KAFKA_VERSION.startsWith('3.') ? ['classic'] : ['classic', 'consumer', 'share'];
  const { steward } = await stage([...protocols, 'open'].map((name) => pair(`held-${name}`)));
  if (protocols.includes('share')) {
    javaReader('ConsoleConsumer', 'held-consumer', 'holds-consumer', '--command-property', 'group.protocol=consumer');
    javaReader('ConsoleShareConsumer', 'held-share', 'holds-share');
  }
  await startReader('holds-classic', 'held-classic');
  const transaction = await (await openProducer({ transactionalId: 'holds-open' })).transaction();
  await sendOnce(transaction, records('held-open', 40 * DAY));
  for (const protocol of protocols)
    await soon(() => membersOf(`holds-${protocol}`)).toEqual([new Map([[`held-${protocol}`, [0, 1]]])]);

  const { stdout, exitCode } = await steward.run(
    'delete',
    'held-*',
    'accept=live-readers,recent-writes',
    '--dry-run',
    '--json',
  );
  await transaction.abort();
  const { topics, findings, table } = JSON.parse(stdout);
  expect([exitCode, topics, findings.map(({ code }) => code)]).toEqual([
    1,
    [],
    Array(protocols.length + 1).fill('comes-back'),
  ]);
  expect(table.find(([name]) => name === 'held-open (blocked)')).toContain('open transaction');

  const looks = [
    ['topics'],
    ['delete'],
    ['purge', 'before=all'],
    ['config', 'retention.ms=1d'],
    ['offsets holds-classic', 'to=latest'],
  ];
  for (const [command, ...rest] of looks) {
    expect((await steward.run(...command.split(' '), 'held-missing', ...rest, '--dry-run')).stderr).toContain(
      'No topic matches',
    );
  }
  expect(await idOf('held-missing')).toBeUndefined();
});

it('spares a new topic of the same name when the reply to a delete is lost', async () => {
  const { steward, redis, ask } = await stage([pair('twice')]);
  const serve = await steward.serve();
  await ask('delete twice grace=0');
  await serve.end('SIGTERM');
  const store = await openStore({ url: redis.url, prefix: 'steward' });
  onTestFinished(store.close);
  const log = pino({ level: 'silent' });
  const job = await recordEvent({ store, log }, 1, () => ({ type: 'approved', at: Date.now(), by: 'UAPPROVER' }));

  // Until the retry, every read is as stale as it can be.
  const before = await kafka.layout();
  let sent = 0;
  const unlucky = {
    ...kafka,
    layout: (names) => (sent === 1 ? Promise.resolve(before) : kafka.layout(names)),
    async deleteTopic(items) {
      const rejections = await kafka.deleteTopic(items);
      if (++sent > 1) return rejections;
      await createTopics(cluster.bootstrap, [pair('twice')]);
      throw new Unreachable('The reply was lost');
    },
  };
  const pass = createPass({
    clusterId: job.clusterId,
    kafka: unlucky,
    store,
    now: Date.now,
    log,
    isAttended: async () => true,
    onEvents() {},
  });
  await soon(async () => {
    await pass(await store.newEpoch(job.clusterId));
    return (await store.job(1)).state;
  }).toBe('done');
  expect(sent).toBe(2);
  expect([undefined, before.topics.get('twice').id]).not.toContain(await idOf('twice'));
});

it('purges by age up to an open transaction, only when confirmed, and explains a compact-only topic', async () => {
  const policies = { purged: 'compact,delete', unpurgeable: 'compact' };
  const { steward } = await stage(
    Object.entries(policies).map(([name, policy]) => pair(name, { 'cleanup.policy': policy })),
  );
  const writer = await openProducer();
  for (const age of [10, 3]) for (const name of Object.keys(policies)) await sendOnce(writer, records(name, age * DAY));
  await commit('purge-reader', 'purged', 2, 10);
  const purge = (...words) => steward.run('purge', 'purged', 'unpurgeable', 'grace=0', ...words);

  expect((await purge('before=7d', '--dry-run')).stdout).toMatch(/3 records unread by purge-reader[^]*only compact/);
  expect(await purge('before=7d', 'accept=unread', '--yes')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--confirm purged:2'),
  });
  expect(await edges('purged', 'start')).toEqual([0, 0]);
  await purge('before=7d', 'accept=unread', '--confirm', 'purged:2');
  expect(await edges('purged', 'start')).toEqual([5, 5]);

  // No record is this new, which Kafka answers with the -1 that would purge everything.
  const transaction = await (await openProducer({ transactionalId: 'purge-open' })).transaction();
  await sendOnce(transaction, records('purged', DAY));
  await purge('before=1h', 'only=1', '--confirm', 'purged:2');
  await transaction.commit();
  expect([await edges('purged', 'start'), await edges('unpurgeable', 'start')]).toEqual([
    [5, 10],
    [0, 0],
  ]);
  expect((await ownSettings('unpurgeable')).unpurgeable['cleanup.policy']).toBe('compact');
});

it('moves an idle group and back, and refuses a live one, one that only commits, and a misspelt one', async () => {
  const { steward } = await stage([pair('rewound')]);
  await sendOnce(await openProducer(), records('rewound'));
  await startReader('rewind-live', 'rewound');
  await commit('rewind-idle', 'rewound', 4);
  const move = (group, ...words) => steward.run('offsets', group, 'rewound', ...words, '--yes');

  await soon(() => membersOf('rewind-live')).toHaveLength(1);
  expect((await move('rewind-live', 'to=earliest')).stdout).toContain('has 1 member');
  expect((await move('rewind-idel', 'to=earliest')).stderr).toContain('Did you mean rewind-idle');
  expect(await membersOf('rewind-idel')).toBeUndefined();
  expect((await move('rewind-idle', 'to=6')).stdout).toContain('offset 6 is outside partition 0');

  let position = 0;
  await commit('rewind-manual', 'rewound', position);
  const timer = setInterval(
    () => kafka.commit([{ group: 'rewind-manual', topic: 'rewound', partition: 0, offset: `${++position}` }]),
    200,
  );
  expect((await move('rewind-manual', 'to=latest').finally(() => clearInterval(timer))).stdout).toContain(
    'offsets are changing',
  );

  expect((await move('rewind-idle', 'to=1')).stdout).toMatch(/reads 3 records again[^]*skips 1 record[^]*Done/);
  expect(await committed('rewind-idle')).toEqual([1, 1]);
  expect((await steward.run('undo', '1', '--yes')).exitCode).toBe(0);
  expect(await committed('rewind-idle')).toEqual([4]);
});

it("creates a topic, edits it and undoes that, in Kafka's own spelling and with Kafka's own refusals", async () => {
  const { steward } = await stage([]);
  const name = `made-${randomUUID().slice(0, 8)}`;
  onTestFinished(() => deleteTopics(cluster.bootstrap, [name]));
  const create = (...more) => steward.run('create', name, 'partitions=6', 'replicas=3', ...more, '--yes');
  const config = (...more) => steward.run('config', name, ...more);

  expect((await create('retention.days=7')).stdout).toMatch(/Kafka would refuse it: .*retention.days/);
  expect((await create('cleanup.policy=compact,delete', 'segment.bytes=20MiB')).exitCode).toBe(0);
  expect((await replicasOf(name)).map(racksOf)).toEqual(Array(6).fill(3));
  const before = { [name]: { 'cleanup.policy': 'compact,delete', 'segment.bytes': '20971520' } };
  expect(await ownSettings(name)).toEqual(before);

  expect((await config('min.insync.replicas=4', '--yes')).stdout).toContain('above its 3 replicas');
  expect((await config('cleanup.policy=delete', '--yes')).stderr).toContain(`--confirm ${name}:6`);
  const edited = await config('retention.ms=30d', 'min.cleanable.dirty.ratio=0.250', 'preallocate=FALSE', '--yes');
  expect([edited.exitCode, edited.stdout]).toEqual([
    0,
    expect.stringMatching(/default: 604800000 \(7d\) +2592000000 \(30d\)/),
  ]);
  const undone = await steward.run('undo', '3', 'grace=0', '--confirm', `${name}:6`);
  expect(undone.stdout).toMatch(/Shorter retention deletes records[^]*\(30d\) +default: 604800000 \(7d\)[^]*Done/);
  await soon(() => ownSettings(name)).toEqual(before);
});

it('stops a cut in retention for records that came within its reach after the plan', async () => {
  const { steward, ask } = await stage([pair('aging')]);
  const client = await openProducer();
  const write = () =>
    client.send({ topic: 'aging', messages: [{ partition: 0, value: 'x', timestamp: `${Date.now() - 2 * DAY}` }] });
  await write();
  await commit('nightly', 'aging', 1, 0);
  const serve = await steward.serve();
  await ask('config aging retention.ms=1d retention.bytes=1GB grace=0');
  await write();
  await serve.end('SIGTERM');
  expect((await steward.run('approve', '1', 'confirm=aging:2')).stdout).toContain('group nightly came to need');
  expect(await ownSettings('aging')).toEqual({ aging: { 'retention.ms': '-1' } });
});
