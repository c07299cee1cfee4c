import { api } from '../wire/api.ts';
import { array, bool, int8, int16, int32, nullable, string, structs } from '../wire/types.ts';

const outcome = { errorCode: int16, errorMessage: nullable(string) };

export const ListPartitionReassignments = api({
  name: 'ListPartitionReassignments',
  key: 46,
  versions: [0, 0],
  flexibleSince: 0,
  forwarded: true,
  request: { timeoutMs: int32, topics: nullable(structs({ name: string, partitionIndexes: array(int32) })) },
  response: {
    throttleTimeMs: int32,
    ...outcome,
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        replicas: array(int32),
        addingReplicas: array(int32),
        removingReplicas: array(int32),
      }),
    }),
  },
});

export const AlterPartitionReassignments = api({
  name: 'AlterPartitionReassignments',
  key: 45,
  versions: [0, 0],
  flexibleSince: 0,
  writes: true,
  forwarded: true,
  request: {
    timeoutMs: int32,
    topics: structs({ name: string, partitions: structs({ partitionIndex: int32, replicas: nullable(array(int32)) }) }),
  },
  response: {
    throttleTimeMs: int32,
    ...outcome,
    responses: structs({ name: string, partitions: structs({ partitionIndex: int32, ...outcome }) }),
  },
});

export const CreatePartitions = api({
  name: 'CreatePartitions',
  key: 37,
  versions: [3, 3],
  flexibleSince: 2,
  writes: true,
  forwarded: true,
  request: {
    topics: structs({ name: string, count: int32, assignments: nullable(structs({ brokerIds: array(int32) })) }),
    timeoutMs: int32,
    validateOnly: bool,
  },
  response: { throttleTimeMs: int32, results: structs({ name: string, ...outcome }) },
});

export const ElectLeaders = api({
  name: 'ElectLeaders',
  key: 43,
  versions: [2, 2],
  flexibleSince: 2,
  writes: true,
  forwarded: true,
  request: {
    electionType: int8,
    topicPartitions: nullable(structs({ topic: string, partitions: array(int32) })),
    timeoutMs: int32,
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    replicaElectionResults: structs({ topic: string, partitionResult: structs({ partitionId: int32, ...outcome }) }),
  },
});
