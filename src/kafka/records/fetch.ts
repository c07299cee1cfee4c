import type { TopicPartition } from '../../domain/cluster.ts';
import { type KafkaRecord, OutOfRange, type Page } from '../../domain/records.ts';
import { Fetch } from '../apis/records.ts';
import { failureOf, NotReady, whenReady } from '../failure.ts';
import { type Batch, FLAG, isAbortMarker, producerOf, splitBatches } from './batch.ts';
import { entriesOf, fieldsOf } from './entries.ts';
import { check } from './errors.ts';
import { limitGarbage } from './garbage.ts';
import type { Routes } from './routes.ts';

/**
 * kafkajs copies each request into several buffers, whose sizes are powers of two. At a megabyte they outlive the
 * garbage collector's quick rounds, and take over twice the memory at no gain in speed.
 */
export const FETCH_BYTES = 480 * 1024;
/** Once unpacked, counting what each record costs to hold. */
const PAGE_BYTES = 4 * FETCH_BYTES;
const RECORD_COST = 400;
const READ_COMMITTED = 1;
const NONE = -1;

/** Only batches with committed records. The first may start before the offset that was asked for. */
export type Fetched = { batches: Batch[]; next: bigint; stable: bigint };

type Aborted = { producerId: bigint; firstOffset: bigint };

/** Kafka sends aborted batches too, and says where each such transaction starts. It lasts until its producer's marker. */
export function committedOnly(batches: readonly Batch[], aborted: readonly Aborted[]): Batch[] {
  const ahead = aborted.toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  const aborting = new Set<bigint>();
  return batches.filter((batch) => {
    if (!(batch.flags & FLAG.transactional)) return batch.count > 0 && !(batch.flags & FLAG.control);
    for (let first = ahead.at(-1); first && first.firstOffset < batch.next; first = ahead.at(-1)) {
      aborting.add(first.producerId);
      ahead.pop();
    }
    if (!(batch.flags & FLAG.control)) return batch.count > 0 && !aborting.has(producerOf(batch));
    if (isAbortMarker(batch)) aborting.delete(producerOf(batch));
    return false;
  });
}

/** Without the epoch, a former leader would go on answering as a follower, from a log that may be behind. */
const request = (
  { topic, partition }: TopicPartition,
  currentLeaderEpoch: number,
  fetchOffset: bigint,
  maxBytes: number,
) => ({
  replicaId: NONE,
  maxWaitMs: 0,
  minBytes: 0,
  maxBytes,
  isolationLevel: READ_COMMITTED,
  sessionId: 0,
  sessionEpoch: NONE,
  topics: [
    {
      topic,
      partitions: [
        {
          partition,
          currentLeaderEpoch,
          fetchOffset,
          lastFetchedEpoch: NONE,
          logStartOffset: -1n,
          partitionMaxBytes: maxBytes,
        },
      ],
    },
  ],
  forgottenTopicsData: [],
  rackId: '',
});

/** Kafka sends the first batch whole, however large. */
export function fetchBatches(routes: Routes, source: TopicPartition, from: bigint, maxBytes: number): Promise<Fetched> {
  const where = `partition ${source.partition} of ${source.topic}`;
  return whenReady(async () => {
    const { leaderId, leaderEpoch } = await routes.leader(source);
    return routes.ask(leaderId, async (send) => {
      limitGarbage();
      const response = await send(Fetch, request(source, leaderEpoch, from, maxBytes));
      check(response, `read ${where}`);
      const found = response.responses[0]?.partitions[0];
      if (!found) throw new NotReady(`Kafka is holding back reads of ${where}, as it does over a quota`);
      if (failureOf(found)?.code === 'OFFSET_OUT_OF_RANGE') throw new OutOfRange(`Offset ${from} is not in ${where}`);
      check(found, `read ${where}`);
      const batches = splitBatches(found.records ?? Buffer.alloc(0), where);
      const next = batches.at(-1)?.next ?? from;
      const stable = found.lastStableOffset;
      // Tiered storage can answer with nothing, so silence is no proof that the offsets between are empty.
      if (next <= from && from < stable) throw new NotReady(`Kafka sent nothing from offset ${from} of ${where}`);
      return { batches: committedOnly(batches, found.abortedTransactions ?? []), next, stable };
    });
  });
}

export async function pageOf({ batches, next }: Omit<Fetched, 'stable'>, from: bigint, most = Infinity): Promise<Page> {
  const records: KafkaRecord[] = [];
  let size = 0;
  for (const batch of batches) {
    const producer = String(producerOf(batch));
    for await (const entries of entriesOf(batch)) {
      for (const entry of entries) {
        if (entry.offset < from) continue;
        if (size >= PAGE_BYTES || records.length >= most) return { records, next: entry.offset };
        records.push({ offset: entry.offset, time: Number(entry.time), ...fieldsOf(entry), producer });
        size += entry.body.length + RECORD_COST;
      }
    }
  }
  return { records, next };
}
