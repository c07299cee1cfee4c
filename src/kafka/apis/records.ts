import { api } from '../wire/api.ts';
import { array, bytes, int8, int16, int32, int64, nullable, string, structs } from '../wire/types.ts';

/** Record batches, end to end. */
const records = nullable({ ...bytes, shape: { name: 'records' } });

export const Fetch = api({
  name: 'Fetch',
  key: 1,
  versions: [12, 12],
  flexibleSince: 12,
  request: {
    replicaId: int32,
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: int32,
    isolationLevel: int8,
    sessionId: int32,
    sessionEpoch: int32,
    topics: structs({
      topic: string,
      partitions: structs({
        partition: int32,
        currentLeaderEpoch: int32,
        fetchOffset: int64,
        lastFetchedEpoch: int32,
        logStartOffset: int64,
        partitionMaxBytes: int32,
      }),
    }),
    forgottenTopicsData: structs({ topic: string, partitions: array(int32) }),
    rackId: string,
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    sessionId: int32,
    responses: structs({
      topic: string,
      partitions: structs({
        partitionIndex: int32,
        errorCode: int16,
        highWatermark: int64,
        lastStableOffset: int64,
        logStartOffset: int64,
        abortedTransactions: nullable(structs({ producerId: int64, firstOffset: int64 })),
        preferredReadReplica: int32,
        records,
      }),
    }),
  },
});

export const Produce = api({
  name: 'Produce',
  key: 0,
  versions: [9, 9],
  flexibleSince: 9,
  writes: true,
  request: {
    transactionalId: nullable(string),
    acks: int16,
    timeoutMs: int32,
    topicData: structs({ name: string, partitionData: structs({ index: int32, records }) }),
  },
  response: {
    responses: structs({
      name: string,
      partitionResponses: structs({
        index: int32,
        errorCode: int16,
        baseOffset: int64,
        logAppendTimeMs: int64,
        logStartOffset: int64,
        recordErrors: structs({ batchIndex: int32, batchIndexErrorMessage: nullable(string) }),
        errorMessage: nullable(string),
      }),
    }),
    throttleTimeMs: int32,
  },
});
