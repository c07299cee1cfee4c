import { randomUUID } from 'node:crypto';
import { range } from 'es-toolkit';
import { execa } from 'execa';
import { pino } from 'pino';
import { afterAll, expect } from 'vitest';
import { createTopics, deleteTopics } from '../../sandbox/kafka/data.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { feeds, routeOf } from '../../src/domain/migration.ts';
import { runStint } from '../../src/engine/forward/stint.ts';
import { startForwarder } from '../../src/engine/forwarder.ts';
import { connectRecords } from '../../src/kafka/records/client.ts';
import { connect } from '../../src/redis/connection.ts';
import { keysUnder } from '../../src/redis/keys.ts';
import { laneStore } from '../../src/redis/lanes.ts';
import { openStints } from '../../src/redis/stints.ts';
import { cluster, eventually, kafka } from './stage.ts';
import { openProducer } from './witness.ts';

const log = pino({ level: 'silent' });
const kcat = (args, input) => execa('kcat', ['-b', cluster.bootstrap.join(), ...args], { input, maxBuffer: 1e9 });

/** `expect.poll` loses track of tests that run at once. */
export const soon = (read) =>
  new Proxy(
    {},
    {
      get:
        (_, matcher) =>
        (...args) =>
          eventually(async () => expect(await read())[matcher](...args)),
    },
  );

/** What librdkafka reads, committed records only, in each partition's order. */
export async function readAll(topic) {
  const { stdout } = await kcat([
    '-C',
    '-t',
    topic,
    '-e',
    '-q',
    '-J',
    '-X',
    'check.crcs=true',
    '-X',
    'fetch.wait.max.ms=10',
  ]);
  return stdout.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
}

/** Lines of `key:value`, written by librdkafka. An empty value is a tombstone. */
export const writeLines = (topic, lines, ...args) =>
  kcat(['-P', '-t', topic, '-K:', '-Z', ...args], `${lines.join('\n')}\n`);

export const lines = (count, tag = '', padding = 0) =>
  range(count).map((n) => `key-${n % 97}:${tag}${n}${'.'.repeat(padding)}`);

const contentOf = ({ key, payload, headers, ts }) => JSON.stringify({ key, payload, headers, ts });

/** Starts a Redis for the file, and returns a way to set up one migration, driven without the `shrink` command. */
export async function forwardingStage() {
  const server = await startRedis({ durable: false });
  const redis = await connect({ url: server.url });
  afterAll(() => {
    redis.disconnect();
    return server.stop();
  });

  return async ({ onTestFinished }, { from = 2, to = 1, settings, targetSettings = settings, ...more } = {}) => {
    const prefix = randomUUID();
    const [old, fresh] = [`old-${prefix}`, `new-${prefix}`];
    const spread = (count) => range(count).map((partition) => [(partition % 6) + 1, ((partition + 1) % 6) + 1]);
    const closers = [() => deleteTopics(cluster.bootstrap, [old, fresh])];
    onTestFinished(async () => {
      for (const close of closers.reverse()) await close();
    });
    await createTopics(cluster.bootstrap, [
      { name: old, assignment: spread(from), settings },
      { name: fresh, assignment: spread(to), settings: targetSettings },
    ]);
    const { topics } = await kafka.layout([old, fresh]);
    const side = (topic, partitions) => ({ topic, id: topics.get(topic).id, partitions });
    const plan = { source: side(old, from), target: side(fresh, to), copy: true, ...more };
    const job = { id: 1, state: 'running', throttle: null, work: { runs: [{ forwarding: plan }], aside: [] } };
    const store = {
      ...laneStore(redis, keysUnder(prefix)),
      open: async () => [job],
      job: async () => structuredClone(job),
    };

    function worker({ access = { brokers: cluster.bootstrap }, ...overrides } = {}) {
      const records = connectRecords(access);
      closers.push(records.close);
      return {
        clusterId: 'test',
        store,
        kafka,
        records: async () => records,
        openStints: async (id, run) => openStints({ url: server.url, prefix }, log, id, run),
        isAttended: async () => true,
        now: Date.now,
        log,
        ...overrides,
      };
    }
    const deps = worker();
    const forwarder = startForwarder(deps);
    closers.push(forwarder.close);
    const ticking = (check) =>
      eventually(async () => {
        await forwarder.tick();
        return check(await store.lanes(1));
      });
    const ends = async (topic, count, edge) =>
      (
        await kafka.offsets(
          range(count).map((partition) => ({ topic, partition })),
          edge,
        )
      ).map(({ offset }) => offset);

    const caughtUp = () =>
      ticking(async (lanes) => {
        const stable = await ends(old, from, 'stable');
        expect(lanes).toMatchObject(
          stable.map((position) => ({ latest: { position }, committedAt: expect.any(Number) })),
        );
        expect(await ends(fresh, to, 'stable')).toEqual(await ends(fresh, to, 'end'));
        return lanes;
      });

    /** Each lane's copies are its originals, in order and in the right place, and every checkpoint divides them exactly. */
    async function expectCopied(count) {
      const lanes = await caughtUp();
      const [originals, copies] = await Promise.all([readAll(old), readAll(fresh)]);
      expect([originals.length, copies.length]).toEqual([count, count]);
      for (const { partition, records } of lanes) {
        const own = originals.filter((record) => record.partition === partition);
        const contents = new Set(own.map(contentOf));
        const checkpoints = await store.checkpoints(1, partition);
        expect(records).toBe(own.length);
        for (const { position, readTo } of checkpoints.slice(1))
          expect(Number(readTo) - 1).toBe(
            own.findLast(({ offset }) => offset < position)?.offset ?? Number(checkpoints[0].position) - 1,
          );
        for (const fed of feeds(plan, partition)) {
          const sent = own.filter(
            ({ key }) => routeOf(plan, partition, key === null ? null : Buffer.from(key)) === fed,
          );
          const arrived = copies.filter((copy) => copy.partition === fed && contents.has(contentOf(copy)));
          expect(arrived.map(contentOf)).toEqual(sent.map(contentOf));
          for (const { position, targets } of checkpoints)
            expect(arrived.filter(({ offset }) => offset < targets[fed]).length).toBe(
              sent.filter(({ offset }) => offset < position).length,
            );
        }
      }
      return { originals, copies };
    }

    return {
      old,
      fresh,
      plan,
      job,
      store,
      worker,
      forwarder,
      ticking,
      caughtUp,
      expectCopied,
      records: await deps.records(),
      stint: (as = deps, partition = 0) => runStint(as, { job: 1, partition }, new AbortController().signal),
      fault: () => ticking((lanes) => lanes.find(({ fault }) => fault).fault),
      producer: (options) => openProducer(options, (close) => closers.push(close)),
    };
  };
}
