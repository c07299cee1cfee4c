import { present } from '../../domain/errors.ts';
import { groupBy } from '../../domain/maps.ts';
import type { Written } from '../../domain/records.ts';
import { Produce } from '../apis/records.ts';
import { whenReady } from '../failure.ts';
import type { Send } from '../session.ts';
import { type Batch, stamp } from './batch.ts';
import { check, isTooLarge } from './errors.ts';
import type { Routes } from './routes.ts';
import type { Transactions } from './transaction.ts';

const ALL_REPLICAS = -1;
const REPLICATION_MS = 5000;

/** By partition. Kafka takes one batch for each in a request. */
export type Batches = Map<number, Batch>;

export type Writer = ReturnType<typeof createWriter>;

export function createWriter(routes: Routes, transactions: Transactions, topic: string) {
  const { identity } = transactions;
  const sequences = new Map<number, number>();
  let written = new Map<number, { start: bigint; end: bigint }>();

  /** Takes each batch out of `waiting` once Kafka has it. One that is sent again is known by its sequence number. */
  async function produce(send: Send, partitions: readonly number[], waiting: Batches, tooLarge: Batches) {
    const partitionData = partitions.map((index) => ({
      index,
      records: stamp(present(waiting.get(index)), identity, sequences.get(index) ?? 0),
    }));
    const { responses } = await send(Produce, {
      transactionalId: identity.transactionalId,
      acks: ALL_REPLICAS,
      timeoutMs: REPLICATION_MS,
      topicData: [{ name: topic, partitionData }],
    });
    for (const index of partitions) {
      const outcome = present(responses[0]?.partitionResponses.find((answer) => answer.index === index));
      const batch = present(waiting.get(index));
      if (isTooLarge(outcome) && batch.count > 1) tooLarge.set(index, batch);
      else {
        const errorMessage = outcome.recordErrors[0]?.batchIndexErrorMessage ?? outcome.errorMessage;
        check({ ...outcome, errorMessage }, `write to partition ${index} of ${topic}`);
        const { baseOffset } = outcome;
        sequences.set(index, (sequences.get(index) ?? 0) + batch.count);
        written.set(index, { start: written.get(index)?.start ?? baseOffset, end: baseOffset + BigInt(batch.count) });
      }
      waiting.delete(index);
    }
  }

  return {
    /** Returns the batches that must be split. */
    async write(batches: Batches): Promise<Batches> {
      await transactions.join(topic, [...batches.keys()]);
      const waiting = new Map(batches);
      const tooLarge: Batches = new Map();
      await whenReady(async () => {
        const led = [];
        for (const partition of waiting.keys())
          led.push({ partition, leader: (await routes.leader({ topic, partition })).leaderId });
        const requests = [...groupBy(led, ({ leader }) => leader)].map(([leader, own]) =>
          routes.ask(leader, (send) =>
            produce(
              send,
              own.map(({ partition }) => partition),
              waiting,
              tooLarge,
            ),
          ),
        );
        // No write may still be under way when the next thing is tried.
        await Promise.allSettled(requests);
        await Promise.all(requests);
      });
      return tooLarge;
    },

    /** What has been written since this was last called. */
    drain(): Written {
      const spans = written;
      written = new Map();
      return spans;
    },
  };
}
