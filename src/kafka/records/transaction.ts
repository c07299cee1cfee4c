import type { TopicPartition } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { OffsetFetch } from '../apis/offsets.ts';
import { AddOffsetsToTxn, AddPartitionsToTxn, EndTxn, InitProducerId, TxnOffsetCommit } from '../apis/transactions.ts';
import { failureOf, type Outcome, whenReady } from '../failure.ts';
import type { Send } from '../session.ts';
import type { Producer } from './batch.ts';
import { check } from './errors.ts';
import type { Routes } from './routes.ts';

/** A dead worker's transaction hides later records from readers for this long, unless the next stint fences it first. */
const TIMEOUT_MS = 15_000;
const NONE = -1;

export type Transactions = Awaited<ReturnType<typeof openTransactions>>;

/** Every call to a coordinator here is safe to repeat. */
const asker =
  (routes: Routes, kind: 'group' | 'transaction', key: string, doing: string) =>
  <T extends Outcome>(call: (send: Send) => Promise<T>): Promise<T> =>
    whenReady(async () =>
      routes.ask(await routes.coordinator(kind, key), async (send) => {
        const outcome = await call(send);
        check(outcome, doing);
        return outcome;
      }),
    );

/** A producer that keeps its position in `source` under `groupId`. Opening it fences every earlier one of that id. */
export async function openTransactions(
  routes: Routes,
  transactionalId: string,
  groupId: string,
  source: TopicPartition,
) {
  const coordinator = asker(routes, 'transaction', transactionalId, `run transaction ${transactionalId}`);
  const group = asker(routes, 'group', groupId, `keep a position in group ${groupId}`);
  const init = (send: Send, as: Producer) =>
    send(InitProducerId, { transactionalId, transactionTimeoutMs: TIMEOUT_MS, ...as });
  const { producerId, producerEpoch } = await coordinator((send) =>
    init(send, { producerId: -1n, producerEpoch: NONE }),
  );
  const identity = { transactionalId, producerId, producerEpoch };
  const joined = new Set<number>();
  let open = false;

  return {
    identity,

    async committed() {
      const topics = [{ name: source.topic, partitionIndexes: [source.partition] }];
      const found = await group(async (send) => {
        const answer = present(
          (await send(OffsetFetch, { groups: [{ groupId, topics }], requireStable: true })).groups[0],
        );
        const none = {
          errorCode: failureOf(answer, 'GROUP_ID_NOT_FOUND') ? answer.errorCode : 0,
          committedOffset: -1n,
        };
        return (answer.errorCode === 0 && answer.topics[0]?.partitions[0]) || { ...none, metadata: null };
      });
      return found.committedOffset < 0 ? undefined : { position: found.committedOffset, note: found.metadata ?? '' };
    },

    /** Before a transaction's first write to each partition. */
    async join(name: string, wanted: readonly number[]): Promise<void> {
      const partitions = wanted.filter((partition) => !joined.has(partition));
      if (partitions.length === 0) return;
      open = true;
      await asker(
        routes,
        'transaction',
        transactionalId,
        `write to ${name}`,
      )(async (send) => {
        const { resultsByTopicV3AndBelow: topics } = await send(AddPartitionsToTxn, {
          v3AndBelowTransactionalId: transactionalId,
          v3AndBelowProducerId: producerId,
          v3AndBelowProducerEpoch: producerEpoch,
          v3AndBelowTopics: [{ name, partitions }],
        });
        const codes = present(topics[0]).resultsByPartition.map(({ partitionErrorCode }) => partitionErrorCode);
        return { errorCode: codes.find((code) => code !== 0) ?? 0 };
      });
      for (const partition of partitions) joined.add(partition);
    },

    async commit(committedOffset: bigint, committedMetadata: string): Promise<void> {
      open = true;
      await coordinator((send) => send(AddOffsetsToTxn, { ...identity, groupId }));
      const position = {
        partitionIndex: source.partition,
        committedOffset,
        committedLeaderEpoch: NONE,
        committedMetadata,
      };
      const outsider = { generationIdOrMemberEpoch: NONE, memberId: '', groupInstanceId: null };
      const request = { ...identity, groupId, ...outsider, topics: [{ name: source.topic, partitions: [position] }] };
      await group(async (send) => present((await send(TxnOffsetCommit, request)).topics[0]?.partitions[0]));
      await coordinator((send) => send(EndTxn, { ...identity, committed: true }));
      joined.clear();
      open = false;
    },

    /** By a new epoch, which also shuts out a write that is still on its way. */
    async abandon(): Promise<void> {
      if (!open) return;
      await routes.ask(await routes.coordinator('transaction', transactionalId), async (send) => {
        // Only a producer that has not been fenced can do this. The next call would abort a successor's transaction too.
        check(await send(AddOffsetsToTxn, { ...identity, groupId }), 'abort a transaction');
        await init(send, identity);
      });
    },
  };
}
