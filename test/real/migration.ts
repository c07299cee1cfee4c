import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from 'es-toolkit';
import { execa } from 'execa';
import kafkajs from 'kafkajs';
import { expect, onTestFinished } from 'vitest';
import { deleteTopics } from '../../sandbox/kafka/data.ts';
import { partitionOf } from '../../src/domain/partitioner.ts';
import { cluster, eventually, partitionsOf, stage } from './stage.ts';
import { clients, openProducer, sendOnce } from './witness.ts';

const KEYS = 200;

export async function stageShrink(name, partitions, settings, options) {
  const assignment = Array.from({ length: partitions }, (_, n) => [(n % 6) + 1, ((n + 1) % 6) + 1]);
  onTestFinished(() => eventually(() => deleteTopics(cluster.bootstrap, [`${name}-v2`])));
  return stage([{ name, assignment, settings }], options);
}

/** What kcat, which shares no code with Steward, reads as committed: each key's records in order. */
export async function byKcat(topic) {
  const format = '%k\\t%p\\t%T\\t%h\\t%s\\n';
  const flags = [
    '-C',
    '-e',
    '-q',
    '-Z',
    '-X',
    'isolation.level=read_committed',
    '-X',
    'fetch.wait.max.ms=10',
    '-f',
    format,
  ];
  const { stdout } = await execa('kcat', ['-b', cluster.bootstrap.join(), '-t', topic, ...flags], { lines: true });
  const records = stdout
    .map((line) => line.split('\t'))
    .map(([key, partition, ...rest]) => ({ key, partition: Number(partition), content: rest.join(' ') }));
  return groupBy(records, ({ key }) => key);
}

export const contentsOf = (byKey) =>
  Object.fromEntries(Object.entries(byKey).map(([key, own]) => [key, own.map(({ content }) => content)]));

/** A transactional, compressing application. It aborts every fifth transaction, and deletes a key now and then. */
export async function application(transactionalId) {
  const producer = await openProducer({ transactionalId, maxInFlightRequests: 1 });
  const committed = [];
  let [serial, transactions] = [0, 0];

  async function write(topic, count) {
    const messages = Array.from({ length: count }, () => {
      const n = serial++;
      return {
        key: `key-${n % KEYS}`,
        value: n % 97 === 0 ? null : `${n} ${crypto.randomUUID()}`,
        headers: { serial: `${n}` },
      };
    });
    const { length } = await partitionsOf(topic);
    const transaction = await producer.transaction();
    await sendOnce(transaction, { topic, messages, compression: kafkajs.CompressionTypes.GZIP }, ({ key }) =>
      partitionOf('murmur2', Buffer.from(key), length),
    );
    if (++transactions % 5 === 0) return transaction.abort();
    await transaction.commit();
    committed.push(...messages.map(({ headers }) => headers.serial));
  }

  /** Returns what stops it. */
  function keepWriting(topic) {
    let writing = true;
    const written = (async () => {
      while (writing) await write(topic, 20).then(() => sleep(200));
    })();
    const stop = () => ((writing = false), written);
    onTestFinished(stop);
    return stop;
  }
  return { committed, write, keepWriting };
}

/** Adds each record's serial to `seen`. Returns what stops it. */
export async function consume(groupId, topic, seen) {
  const consumer = clients().consumer({
    groupId,
    allowAutoTopicCreation: false,
    maxWaitTimeInMs: 200,
    heartbeatInterval: 500,
  });
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void seen.push(`${message.headers.serial}`) });
  return () => consumer.disconnect();
}

/** Kills the worker as soon as it has copied something more, that many times. Returns the one that is left. */
export async function killAgainAndAgain(times, start, copied) {
  let worker = await start();
  for (let kills = 0; kills < times; kills++) {
    const before = await copied();
    await eventually(async () => expect(await copied()).toBeGreaterThan(before));
    await worker.end('SIGKILL');
    worker = await start();
  }
  return worker;
}
