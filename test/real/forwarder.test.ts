import { randomBytes } from 'node:crypto';
import { range, uniq } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { withRouter } from '../../sandbox/kafka/admin.ts';
import { createTopics, deleteTopics } from '../../sandbox/kafka/data.ts';
import { ownGroup } from '../../src/domain/migration.ts';
import { OutOfRange } from '../../src/domain/records.ts';
import { codecOf } from '../../src/kafka/records/batch.ts';
import { fetchBatches } from '../../src/kafka/records/fetch.ts';
import { createRoutes } from '../../src/kafka/records/routes.ts';
import { forwardingStage, lines, readAll, soon, writeLines } from './forwarding.ts';
import { cluster, eventually, kafka, partitionsOf } from './stage.ts';
import { sendOnce } from './witness.ts';

const migration = await forwardingStage();

const batchesOf = (topic, partition) =>
  withRouter(
    cluster.bootstrap,
    async (router) => (await fetchBatches(createRoutes(router), { topic, partition }, 0n, 1e7)).batches,
  );
const inBatchesOf = (count) => ['-X', `batch.num.messages=${count}`, '-X', 'enable.idempotence=true'];

describe.concurrent('copying', () => {
  it('closes the gaps that compaction has left', async (test) => {
    const settings = { 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': '0', 'segment.ms': '1' };
    const { old, expectCopied } = await migration(test, { from: 1, settings, targetSettings: {} });
    await writeLines(old, [...lines(3000, '', 10), 'key-5:'], '-z', 'lz4', '-X', 'linger.ms=200');
    await writeLines(old, ['last:rolls the segment']);
    await soon(async () => (await readAll(old)).length).toBe(98);
    await expectCopied(98);
  });

  it('keeps every codec, with headers and tombstones, whether batches are passed on or joined', async (test) => {
    const codecs = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
    const { old, fresh, expectCopied } = await migration(test, { from: 10, to: 5 });
    const large = range(3000).map((n) => `key-${n}:${randomBytes(60).toString('hex')}`);
    await Promise.all(
      codecs.flatMap((codec, at) => [
        writeLines(old, large, '-p', `${at}`, '-z', codec, '-X', 'linger.ms=200'),
        writeLines(
          old,
          [...lines(200, codec, 200), `${codec}:`],
          '-p',
          `${at + 5}`,
          '-z',
          codec,
          '-H',
          'a=1',
          '-H',
          'a',
          ...inBatchesOf(7),
        ),
      ]),
    );
    const { copies } = await expectCopied(5 * 3201);
    expect(copies.filter(({ payload }) => payload === null).map(({ headers }) => headers)).toEqual(
      Array(5).fill(['a', '1', 'a', null]),
    );
    for (const [partition, codec] of codecs.entries()) {
      const batches = await batchesOf(fresh, partition);
      expect(uniq(batches.map(codecOf))).toEqual([codec]);
      expect(batches.length).toBeLessThan(10);
    }
  });

  it("reads what Java's codecs wrote", async (test) => {
    await Promise.all(
      ['gzip', 'snappy', 'lz4', 'zstd'].map(async (codec) => {
        const { old, expectCopied } = await migration(test, {
          to: 2,
          from: 3,
          partitioner: 'crc32',
          settings: { 'compression.type': codec },
        });
        await writeLines(old, lines(3000, codec, 200));
        await expectCopied(3000);
      }),
    );
  });

  it('leaves out aborted records, waits for an open transaction, and gets past a last marker (case 43)', async (test) => {
    const { old, producer, expectCopied, records } = await migration(test, { from: 4, to: 2 });
    const [one, other] = await Promise.all([1, 2].map((n) => producer({ transactionalId: `${old}-${n}` })));
    async function begin(by, tag) {
      const transaction = await by.transaction();
      await sendOnce(transaction, {
        topic: old,
        messages: range(30).map((n) => ({ partition: n % 3, key: `${n}`, value: tag })),
      });
      return transaction;
    }
    const [aborted, kept] = [await begin(one, 'aborted'), await begin(other, 'first')];
    await aborted.abort();
    await kept.commit();
    const open = await begin(one, 'second');
    await expectCopied(30);
    await open.commit();
    await (await begin(other, 'aborted')).abort();
    await soon(() =>
      kafka.offsets(
        [0, 1, 2].map((partition) => ({ topic: old, partition })),
        'stable',
      ),
    ).toMatchObject(Array(3).fill({ offset: '44' }));
    const { originals } = await expectCopied(60);

    const page = await records.read({ topic: old, partition: 0 }, 15n);
    expect(page.next).toBe(44n);
    expect(page.records.map(({ offset, value, time }) => [Number(offset), `${value}`, time])).toEqual(
      originals
        .filter((it) => it.partition === 0 && it.offset >= 15)
        .map(({ offset, payload, ts }) => [offset, payload, ts]),
    );
    expect(await records.read({ topic: old, partition: 0 }, 44n)).toEqual({ records: [], next: 44n });
    await expect(records.read({ topic: old, partition: 0 }, 45n)).rejects.toThrow(OutOfRange);
  });

  it("keeps the broker's times, and starts in the middle of a batch", async (test) => {
    const settings = { 'message.timestamp.type': 'LogAppendTime' };
    const { old, producer, expectCopied, store } = await migration(test, { settings, targetSettings: {} });
    const messages = range(20).map((n) => ({ partition: n % 2, value: `${n}`, timestamp: `${Date.now() - 60_000}` }));
    await sendOnce(await producer(), { topic: old, messages });
    expect(await kafka.truncate([{ topic: old, partition: 0, offset: '4' }])).toEqual([]);
    const { copies } = await expectCopied(16);
    expect(copies.filter(({ ts }) => ts <= messages[19].timestamp)).toEqual([]);
    expect((await store.checkpoints(1, 0))[0]).toMatchObject({ position: '4', readTo: '4' });
  });

  it.for([
    ['crc32', 'consistent_random'],
    ['murmur2', 'murmur2_random'],
  ])('puts each key where %s producers will put it next (case 44)', async ([partitioner, name], test) => {
    const { old, fresh, expectCopied } = await migration(test, { from: 12, to: 5, partitioner });
    await writeLines(old, lines(2000), '-X', `partitioner=${name}`, '-z', 'lz4');
    await expectCopied(2000);
    await writeLines(fresh, lines(97, 'next'), '-X', `partitioner=${name}`);
    expect(uniq((await readAll(fresh)).map(({ key, partition }) => `${key} ${partition}`))).toHaveLength(97);
  });

  it('splits what would be too large for the new topic', async (test) => {
    const { old, expectCopied } = await migration(test, { targetSettings: { 'max.message.bytes': '5000' } });
    await writeLines(old, lines(400, '', 400));
    await expectCopied(400);
  });

  it('stops at the offsets that it is given, even within a batch, and goes on from there', async (test) => {
    const { old, fresh, plan, ticking, expectCopied } = await migration(test, { copy: ['7', '0'] });
    await Promise.all(['0', '1'].map((partition) => writeLines(old, lines(20, `${partition}-`), '-p', partition)));
    await ticking((lanes) => expect(lanes.map(({ latest }) => latest.position)).toEqual(['7', '0']));
    await soon(() => readAll(fresh)).toHaveLength(7);
    plan.copy = true;
    await expectCopied(40);
  });

  it('holds back under a throttle, until that is lifted', async (test) => {
    const { old, job, ticking, expectCopied } = await migration(test, { from: 1 });
    job.throttle = 1000;
    await writeLines(old, lines(2000, '', 200), ...inBatchesOf(20));
    const { records } = await ticking(([lane]) => (expect(lane.records).toBeGreaterThan(0), lane));
    expect(records).toBeLessThan(1000);
    job.throttle = null;
    await expectCopied(2000);
  });

  it('follows new leaders on both sides', async (test) => {
    const { old, fresh, expectCopied } = await migration(test, { from: 1 });
    await writeLines(old, lines(50, 'before'));
    await expectCopied(50);
    const both = [old, fresh].map((topic) => ({ topic, partition: 0 }));
    expect(await kafka.reassign(both.map((it) => ({ ...it, replicas: [3, 4] })))).toEqual([]);
    for (const topic of [old, fresh])
      await soon(() => partitionsOf(topic)).toMatchObject([{ leader: 3, replicas: [3, 4] }]);
    await writeLines(old, lines(50, 'after'));
    await expectCopied(100);
  });
});

describe.concurrent('a worker', () => {
  /** Runs a stint that stops dead at the nth call of something, and returns a way to let it go on. */
  async function freeze({ worker, stint }, part, method, nth) {
    const deps = worker();
    let [calls, thaw] = [0];
    const stalled = (...args) =>
      ++calls === nth
        ? new Promise((resolve) => (thaw = resolve)).then(() => deps[part][method](...args))
        : deps[part][method](...args);
    const running = stint({ ...deps, [part]: { ...deps[part], [method]: stalled } });
    await soon(() => thaw).toBeDefined();
    return () => thaw() ?? running;
  }

  it.for([
    ['before it fences', 'kafka', 'layout', 1],
    ['before its first write', 'store', 'saveLane', 1],
    ['between its write and its commit', 'kafka', 'layout', 2],
    ['between its commit and its save', 'store', 'saveLane', 2],
  ])('that freezes %s repeats nothing and moves nothing back', async ([, ...where], test) => {
    const stage = await migration(test);
    const { old, store, caughtUp, expectCopied } = stage;
    await caughtUp();
    await stage.forwarder.close();
    await writeLines(old, lines(100, 'a'), '-p', '0');
    const thaw = await freeze(stage, ...where);
    await writeLines(old, lines(100, 'b'));
    const lanes = await caughtUp();
    await stage.forwarder.close();
    await writeLines(old, lines(100, 'c'), '-p', '0');
    await thaw();
    expect(await store.lanes(1)).toEqual(lanes);
    await expectCopied(300);
  });

  it.for(['quiet', 'paused'])('commits a %s position again before Kafka would forget it', async (why, test) => {
    const { old, job, store, worker, stint, caughtUp, forwarder } = await migration(test, { from: 1 });
    await writeLines(old, lines(5));
    const [lane] = await caughtUp();
    await forwarder.close();
    if (why === 'paused') {
      job.state = 'paused';
      await writeLines(old, lines(5));
    }
    const later = Date.now() + 3_600_000;
    await stint(worker({ now: () => later }));
    expect(await store.lanes(1)).toEqual([{ ...lane, committedAt: later }]);
  });

  it('that lacks a right says which, and the copy goes on once it has them', async (test) => {
    const { old, store, worker, stint, expectCopied } = await migration(test, { from: 1 });
    const { bootstrap: brokers, caPem: ca, users } = cluster.secure;
    await writeLines(old, lines(5));
    await stint(worker({ access: { brokers, tls: { ca }, sasl: users.limited } }));
    const [{ trouble }] = await store.lanes(1);
    expect(trouble).toMatch(/TRANSACTIONAL_ID_AUTHORIZATION_FAILED.*Steward needs Read on/);
    await expectCopied(5);
  });
});

describe.concurrent('a lane stops for good', () => {
  const commit = ({ old, plan }, offset) =>
    eventually(async () =>
      expect(await kafka.commit([{ group: ownGroup(plan.target.id), topic: old, partition: 0, offset }])).toEqual([]),
    );
  async function recreate(name) {
    await deleteTopics(cluster.bootstrap, [name]);
    await createTopics(cluster.bootstrap, [{ name, assignment: [[1]] }]);
  }

  it.for([
    [
      'when retention overtakes it',
      ({ old }) => kafka.truncate([{ topic: old, partition: 0, offset: '15' }]),
      /offset 10 is no longer in/,
    ],
    ['when its position is lost', (stage) => commit(stage, null), /has expired or been deleted/],
    ['when its position is moved back', (stage) => commit(stage, '3'), /moved its position .* from 10 to 3/],
    ['when its position is moved on', (stage) => commit(stage, '15'), /moved its position .* from 10 to 15/],
    ['when the old topic is replaced', ({ old }) => recreate(old), /old-\S+ has been deleted and created again/],
    ['when the new topic is replaced', ({ fresh }) => recreate(fresh), /new-\S+ has been deleted and created again/],
  ])('%s', async ([, interfere, words], test) => {
    const stage = await migration(test, { from: 1 });
    await writeLines(stage.old, lines(10));
    await stage.caughtUp();
    await stage.forwarder.close();
    await writeLines(stage.old, lines(10));
    await interfere(stage);
    expect(await stage.fault()).toMatch(words);
    expect(await stage.store.lanes(1)).toMatchObject([{ records: 10 }]);
  });

  it.for([
    [{ 'cleanup.policy': 'compact' }, /without key.*INVALID_RECORD/],
    [{ 'max.message.bytes': '100' }, /MESSAGE_TOO_LARGE/],
  ])('when a topic with %o refuses a record, and leaves no transaction open', async ([targetSettings, words], test) => {
    const { old, fresh, fault, stint, store } = await migration(test, { from: 1, targetSettings });
    await writeLines(old, ['key:fine', 'x'.repeat(200)]);
    expect(await fault()).toMatch(words);
    expect(await stint()).toBe(false);
    expect(await store.lanes(1)).toMatchObject([{ records: 0 }]);
    await writeLines(fresh, ['key:later']);
    await soon(() => readAll(fresh)).toMatchObject([{ payload: 'later' }]);
  });
});
