import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'es-toolkit';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { textOf } from '../../sandbox/slack/server.ts';
import { createWatch } from '../../src/engine/watch.ts';
import { openStore } from '../../src/redis/store.ts';
import { cluster, eventually, kafka, light, stage, untilInSync, untilScaled } from './stage.ts';
import { openProducer, startReader } from './witness.ts';

export const log = pino({ level: 'silent' });
export const { clusterId } = await kafka.layout([]);

export const empty = (name, ...assignment) => ({ name, assignment });
export const records = (count) => range(count).map((n) => ({ value: `record ${n}` }));
export const offsetsOf = async (group) => (await kafka.committed([group])).get(group);

export async function storeOn({ url }) {
  const store = await openStore({ url, prefix: 'steward' });
  onTestFinished(() => store.close());
  return store;
}

export const watchOn = (store, now) =>
  createWatch({ kafka, store, clusterId, now, log, onEvents() {} }, { name: 'demo' });

/** Repeats `work` until the test has ended, or until what it returns is called, which says how often it succeeded. */
function keep(work, pauseMs) {
  let [running, successes] = [true, 0];
  const loop = (async () => {
    for (; running; await sleep(pauseMs)) successes += await work().then(...[1, 0].map((score) => () => score));
  })();
  const stop = () => {
    running = false;
    return loop.then(() => successes);
  };
  onTestFinished(stop);
  return stop;
}

/** Under traffic, a rebalance, retention and a job, those brokers restart in turn, and the watch must say nothing. */
export async function expectCalm(restarted) {
  const strict = { settings: { 'min.insync.replicas': '2' } };
  const { steward, redis, slack, begin, summaryOf } = await stage([
    { ...empty('calm-busy', [1, 2, 3], [6, 4, 5], [2, 6, 4]), ...strict },
    light('calm-alone', [6]),
    { ...light('calm-tight', [6, 1]), ...strict },
    light('calm-scaled', [1, 2]),
  ]);
  const asleep = ['calm-alone', 'calm-scaled'].map((topic) => ({
    group: 'calm-asleep',
    topic,
    partition: 0,
    offset: '0',
  }));
  await eventually(async () => expect(await kafka.commit(asleep)).toEqual([]));
  const [store, producer] = await Promise.all([
    storeOn(redis),
    openProducer({ transactionalId: 'calm', maxInFlightRequests: 1, idempotent: true }),
    startReader('calm', 'calm-busy'),
    steward.serve(),
  ]);

  let transactions = 0;
  const stopWriting = keep(async () => {
    const transaction = await producer.transaction();
    const sent = await transaction.send({ topic: 'calm-busy', messages: records(9) }).catch(() => false);
    await (sent && ++transactions % 4 > 0 ? transaction.commit() : transaction.abort());
  }, 100);
  const stopRetention = keep(async () => kafka.truncate(await offsetsOf('calm')), 1000);
  // Far more often than serve would look, so as to catch the cluster in every passing state.
  const stopLooking = keep(watchOn(store, Date.now).round, 200);

  const second = await startReader('calm', 'calm-busy');
  expect(await summaryOf(await begin('scale calm-scaled partitions=3 replicas=3'))).toMatch(/^Done/);
  await untilScaled(3, 'calm-scaled');
  await second.disconnect();
  for (const broker of restarted) {
    await cluster.stopBroker(broker);
    await cluster.startBroker(broker);
    await untilInSync();
  }

  expect(Math.min(await stopWriting(), await stopRetention())).toBeGreaterThan(0);
  expect(await stopLooking()).toBeGreaterThan(5);
  const { topics, readings, bulletins } = await store.memory(clusterId);
  expect(topics.get('calm-scaled').partitions).toBe(3);
  const positions = readings.get('calm-busy calm').positions;
  expect(positions.filter(({ offset, jump }) => offset !== '0' && !jump)).toHaveLength(3);
  expect([[...bulletins.values()], slack.messages('CALERTS').map(textOf)]).toEqual([[], []]);
}
