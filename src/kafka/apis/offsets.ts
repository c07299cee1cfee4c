import { api } from '../wire/api.ts';
import { array, bool, int8, int16, int32, int64, nullable, string, structs, uuid } from '../wire/types.ts';

export const ListOffsets = api({
  name: 'ListOffsets',
  key: 2,
  versions: [7, 7],
  flexibleSince: 6,
  request: {
    replicaId: int32,
    isolationLevel: int8,
    topics: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, currentLeaderEpoch: int32, timestamp: int64 }),
    }),
  },
  response: {
    throttleTimeMs: int32,
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        errorCode: int16,
        timestamp: int64,
        offset: int64,
        leaderEpoch: int32,
      }),
    }),
  },
});

export const FindCoordinator = api({
  name: 'FindCoordinator',
  key: 10,
  versions: [4, 4],
  flexibleSince: 3,
  request: { keyType: int8, coordinatorKeys: array(string) },
  response: {
    throttleTimeMs: int32,
    coordinators: structs({
      key: string,
      nodeId: int32,
      host: string,
      port: int32,
      errorCode: int16,
      errorMessage: nullable(string),
    }),
  },
});

const position = { partitionIndex: int32, committedOffset: int64, committedLeaderEpoch: int32 };

export const OffsetFetch = api({
  name: 'OffsetFetch',
  key: 9,
  versions: [8, 8],
  flexibleSince: 6,
  request: {
    groups: structs({ groupId: string, topics: nullable(structs({ name: string, partitionIndexes: array(int32) })) }),
    requireStable: bool,
  },
  response: {
    throttleTimeMs: int32,
    groups: structs({
      groupId: string,
      topics: structs({
        name: string,
        partitions: structs({ ...position, metadata: nullable(string), errorCode: int16 }),
      }),
      errorCode: int16,
    }),
  },
});

export const OffsetCommit = api({
  name: 'OffsetCommit',
  key: 8,
  versions: [8, 9],
  flexibleSince: 8,
  writes: true,
  request: {
    groupId: string,
    generationIdOrMemberEpoch: int32,
    memberId: string,
    groupInstanceId: nullable(string),
    topics: structs({ name: string, partitions: structs({ ...position, committedMetadata: nullable(string) }) }),
  },
  response: {
    throttleTimeMs: int32,
    topics: structs({ name: string, partitions: structs({ partitionIndex: int32, errorCode: int16 }) }),
  },
});

export const OffsetDelete = api({
  name: 'OffsetDelete',
  key: 47,
  versions: [0, 0],
  flexibleSince: Infinity,
  writes: true,
  request: { groupId: string, topics: structs({ name: string, partitions: structs({ partitionIndex: int32 }) }) },
  response: {
    errorCode: int16,
    throttleTimeMs: int32,
    topics: structs({ name: string, partitions: structs({ partitionIndex: int32, errorCode: int16 }) }),
  },
});

const outcome = { errorCode: int16, errorMessage: nullable(string) };

export const DescribeShareGroupOffsets = api({
  name: 'DescribeShareGroupOffsets',
  key: 90,
  versions: [0, 0],
  flexibleSince: 0,
  request: {
    groups: structs({ groupId: string, topics: nullable(structs({ topicName: string, partitions: array(int32) })) }),
  },
  response: {
    throttleTimeMs: int32,
    groups: structs({
      groupId: string,
      topics: structs({
        topicName: string,
        topicId: uuid,
        partitions: structs({ partitionIndex: int32, startOffset: int64, leaderEpoch: int32, ...outcome }),
      }),
      ...outcome,
    }),
  },
});
