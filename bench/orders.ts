import { range } from 'es-toolkit';
import pWaitFor from 'p-wait-for';
import { withRouter } from '../sandbox/kafka/admin.ts';
import { createTopics } from '../sandbox/kafka/data.ts';
import { present } from '../src/domain/errors.ts';
import { groupBy } from '../src/domain/maps.ts';
import { partitionOf } from '../src/domain/partitioner.ts';
import { Produce } from '../src/kafka/apis/records.ts';
import { offsets } from '../src/kafka/logs.ts';
import { seal } from '../src/kafka/records/batch.ts';
import type { Codec } from '../src/kafka/records/compression.ts';
import { check } from '../src/kafka/records/errors.ts';
import { Packer } from '../src/kafka/records/packer.ts';
import { createRoutes } from '../src/kafka/records/routes.ts';
import { writeInt } from '../src/kafka/records/varint.ts';
import { diceOf } from '../src/placement/dice.ts';

export const PARTITIONS = 16;
const KEYS = 100_000;
const VALUES = 10_000;
const VALUE_BYTES = 150;

export type Orders = { name: string; records: number; codec: Codec; perBatch: number };

function field(text: string): Buffer {
  const length = Buffer.alloc(5);
  return Buffer.concat([length.subarray(0, writeInt(length, 0, text.length)), Buffer.from(text)]);
}

/** A topic of JSON records, two replicas of each, with keys where Java's producer puts them. */
export async function createOrders(bootstrap: readonly string[], orders: Orders, seed: number): Promise<void> {
  const { name, records, codec, perBatch } = orders;
  const { pick } = diceOf(seed);
  const digits = range(16).map((digit) => digit.toString(16));
  const hex = (length: number) => Array.from({ length }, () => pick(digits)).join('');
  const order = () => `{"order":"${hex(24)}","state":"confirmed","currency":"EUR","basket":"${hex(32)}","note":"`;
  const values = range(VALUES).map(() => field(`${order().padEnd(VALUE_BYTES - 2, 'leave at the door, ')}"}`));
  const names = range(KEYS).map((n) => `buyer-${String(n).padStart(6, '0')}`);
  const keys = groupBy(names, (key) => partitionOf('murmur2', Buffer.from(key), PARTITIONS));
  const fields = range(PARTITIONS).map((partition) => present(keys.get(partition)).map(field));
  const noHeaders = Buffer.of(0);

  async function batch(partition: number, count: number) {
    const packer = new Packer();
    const time = BigInt(Date.now());
    while (packer.count < count) {
      const body = Buffer.concat([pick(present(fields[partition])), pick(values), noHeaders]);
      packer.add({ offset: 0n, time, body }, codec);
    }
    return { index: partition, records: seal(await packer.finish(), { producerId: -1n, producerEpoch: -1 }, -1) };
  }

  const assignment = range(PARTITIONS).map((partition) => [(partition % 6) + 1, ((partition + 1) % 6) + 1]);
  await createTopics(bootstrap, [{ name, assignment }]);
  await withRouter(bootstrap, async (router) => {
    // A broker is listed as leader a moment before it acts as one.
    const partitions = range(PARTITIONS).map((partition) => ({ topic: name, partition }));
    await pWaitFor(async () => (await offsets(router, partitions, 'end')).length === PARTITIONS, { timeout: 30_000 });
    const routes = createRoutes(router);
    const each = records / PARTITIONS;
    const fills = [...groupBy(range(PARTITIONS), (partition) => (partition % 6) + 1)].map(async ([leader, led]) => {
      for (let done = 0; done < each; done += perBatch) {
        const partitionData = await Promise.all(led.map((at) => batch(at, Math.min(perBatch, each - done))));
        const request = { transactionalId: null, acks: 1, timeoutMs: 30_000, topicData: [{ name, partitionData }] };
        const { responses } = await routes.ask(leader, (send) => send(Produce, request));
        for (const outcome of present(responses[0]).partitionResponses) check(outcome, `fill ${name}`);
      }
    });
    await Promise.all(fills);
  });
}
