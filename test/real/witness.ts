import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from 'es-toolkit';
import { expect, onTestFinished } from 'vitest';
import { clientFor, connectProducer } from '../../sandbox/kafka/data.ts';
import { cluster, soon } from './stage.ts';

export const clients = () => clientFor(cluster.bootstrap);

/** Tests that run at once pass their own `onTestFinished`. */
export async function openProducer(options = {}, atEnd = onTestFinished) {
  const producer = await connectProducer(cluster.bootstrap, options);
  atEnd(() => producer.disconnect());
  return producer;
}

/**
 * When one of several brokers refuses a send, kafkajs doubles the records of those that are still answering, and drops
 * any whose new leader has already answered. So each partition gets a send of its own.
 */
export async function sendOnce(sender, { messages, ...rest }, partitionFor = ({ partition }) => partition) {
  for (const own of Object.values(groupBy(messages, partitionFor))) await sender.send({ ...rest, messages: own });
}

/** A live group that sees new partitions only when it joins. */
export async function startReader(groupId, topic, onValue = () => undefined) {
  const options = { sessionTimeout: 10_000, heartbeatInterval: 500, maxWaitTimeInMs: 200, metadataMaxAge: 600_000 };
  const consumer = clients().consumer({ groupId, allowAutoTopicCreation: false, ...options });
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    eachBatch: async ({ batch }) => batch.messages.forEach(({ value }) => onValue(value.toString('latin1', 0, 20))),
  });
  return consumer;
}

/** An application that writes with acks=all and reads back. What it returns checks that no acknowledged record is lost. */
export async function startWitness(topic) {
  const [acknowledged, received] = [[], new Set()];
  await startReader(`${topic}-witness`, topic, (value) => received.add(value));
  const producer = await openProducer();

  let writing = true;
  async function write() {
    for (let n = 0; writing; n++) {
      const value = `record ${n}`;
      await producer.send({ topic, acks: -1, messages: [{ value }] }).then(
        () => acknowledged.push(value),
        () => undefined,
      );
      await sleep(100);
    }
  }
  const written = write();
  const stop = () => {
    writing = false;
    return written;
  };
  onTestFinished(stop);

  return async function expectNothingLost() {
    const earlier = acknowledged.length;
    await soon(() => acknowledged.length).toBeGreaterThan(earlier);
    await stop();
    await soon(() => acknowledged.filter((value) => !received.has(value))).toEqual([]);

    // The live reader may have read a record before a change of leader lost it.
    const kept = new Set();
    await startReader(`${topic}-afterwards`, topic, (value) => kept.add(value));
    await soon(() => acknowledged.filter((value) => !kept.has(value))).toEqual([]);
    expect(acknowledged.length).toBeGreaterThan(1);
  };
}
