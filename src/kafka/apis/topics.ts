import { api } from '../wire/api.ts';
import { array, bool, int16, int32, int64, nullable, string, structs, uuid } from '../wire/types.ts';

const outcome = { errorCode: int16, errorMessage: nullable(string) };

export const CreateTopics = api({
  name: 'CreateTopics',
  key: 19,
  versions: [4, 4],
  flexibleSince: 5,
  writes: true,
  forwarded: true,
  request: {
    topics: structs({
      name: string,
      numPartitions: int32,
      replicationFactor: int16,
      assignments: structs({ partitionIndex: int32, brokerIds: array(int32) }),
      configs: structs({ name: string, value: nullable(string) }),
    }),
    timeoutMs: int32,
    validateOnly: bool,
  },
  response: { throttleTimeMs: int32, topics: structs({ name: string, ...outcome }) },
});

const named = { name: nullable(string), topicId: uuid };

export const DeleteTopics = api({
  name: 'DeleteTopics',
  key: 20,
  versions: [6, 6],
  flexibleSince: 4,
  writes: true,
  forwarded: true,
  request: { topics: structs(named), timeoutMs: int32 },
  response: { throttleTimeMs: int32, responses: structs({ ...named, ...outcome }) },
});

export const DeleteRecords = api({
  name: 'DeleteRecords',
  key: 21,
  versions: [2, 2],
  flexibleSince: 2,
  writes: true,
  request: {
    topics: structs({ name: string, partitions: structs({ partitionIndex: int32, offset: int64 }) }),
    timeoutMs: int32,
  },
  response: {
    throttleTimeMs: int32,
    topics: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, lowWatermark: int64, errorCode: int16 }),
    }),
  },
});
