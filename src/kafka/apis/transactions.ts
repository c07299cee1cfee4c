// Later versions belong to Kafka 4's protocol for transactions. These work alike on every supported broker.
import { api } from '../wire/api.ts';
import { array, bool, int16, int32, int64, nullable, string, structs } from '../wire/types.ts';

const producer = { producerId: int64, producerEpoch: int16 };
const outcome = { throttleTimeMs: int32, errorCode: int16 };

export const InitProducerId = api({
  name: 'InitProducerId',
  key: 22,
  versions: [4, 4],
  flexibleSince: 2,
  writes: true,
  request: { transactionalId: nullable(string), transactionTimeoutMs: int32, ...producer },
  response: { ...outcome, ...producer },
});

export const AddPartitionsToTxn = api({
  name: 'AddPartitionsToTxn',
  key: 24,
  versions: [3, 3],
  flexibleSince: 3,
  writes: true,
  request: {
    v3AndBelowTransactionalId: string,
    v3AndBelowProducerId: int64,
    v3AndBelowProducerEpoch: int16,
    v3AndBelowTopics: structs({ name: string, partitions: array(int32) }),
  },
  response: {
    throttleTimeMs: int32,
    resultsByTopicV3AndBelow: structs({
      name: string,
      resultsByPartition: structs({ partitionIndex: int32, partitionErrorCode: int16 }),
    }),
  },
});

export const AddOffsetsToTxn = api({
  name: 'AddOffsetsToTxn',
  key: 25,
  versions: [3, 3],
  flexibleSince: 3,
  writes: true,
  request: { transactionalId: string, ...producer, groupId: string },
  response: outcome,
});

export const TxnOffsetCommit = api({
  name: 'TxnOffsetCommit',
  key: 28,
  versions: [3, 3],
  flexibleSince: 3,
  writes: true,
  request: {
    transactionalId: string,
    groupId: string,
    ...producer,
    generationIdOrMemberEpoch: int32,
    memberId: string,
    groupInstanceId: nullable(string),
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        committedOffset: int64,
        committedLeaderEpoch: int32,
        committedMetadata: nullable(string),
      }),
    }),
  },
  response: {
    throttleTimeMs: int32,
    topics: structs({ name: string, partitions: structs({ partitionIndex: int32, errorCode: int16 }) }),
  },
});

export const EndTxn = api({
  name: 'EndTxn',
  key: 26,
  versions: [3, 3],
  flexibleSince: 3,
  writes: true,
  request: { transactionalId: string, ...producer, committed: bool },
  response: outcome,
});
