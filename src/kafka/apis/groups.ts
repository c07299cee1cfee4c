import { api } from '../wire/api.ts';
import {
  array,
  bool,
  bytes,
  int16,
  int32,
  int64,
  nullable,
  nullableStruct,
  since,
  string,
  struct,
  structs,
  uint16,
  uuid,
} from '../wire/types.ts';

export const ListGroups = api({
  name: 'ListGroups',
  key: 16,
  versions: [4, 5],
  flexibleSince: 3,
  request: { statesFilter: array(string), typesFilter: since(5, array(string), []) },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    groups: structs({
      groupId: string,
      protocolType: string,
      groupState: string,
      groupType: since(5, string, 'classic'),
    }),
  },
});

const client = { clientId: string, clientHost: string };

export const DescribeGroups = api({
  name: 'DescribeGroups',
  key: 15,
  versions: [5, 6],
  flexibleSince: 5,
  request: { groups: array(string), includeAuthorizedOperations: bool },
  response: {
    throttleTimeMs: int32,
    groups: structs({
      errorCode: int16,
      errorMessage: since(6, nullable(string), null),
      groupId: string,
      groupState: string,
      protocolType: string,
      protocolData: string,
      members: structs({
        memberId: string,
        groupInstanceId: nullable(string),
        ...client,
        memberMetadata: bytes,
        memberAssignment: bytes,
      }),
      authorizedOperations: int32,
    }),
  },
});

// What classic consumers put in those bytes, after a version number. Every version starts with these fields.
export const ConsumerProtocolSubscription = struct({ topics: array(string) });
export const ConsumerProtocolAssignment = struct({
  assignedPartitions: structs({ topic: string, partitions: array(int32) }),
});

const request = { groupIds: array(string), includeAuthorizedOperations: bool };
const group = {
  errorCode: int16,
  errorMessage: nullable(string),
  groupId: string,
  groupState: string,
  groupEpoch: int32,
  assignmentEpoch: int32,
};
const assignment = struct({ topicPartitions: structs({ topicId: uuid, topicName: string, partitions: array(int32) }) });

export const ConsumerGroupDescribe = api({
  name: 'ConsumerGroupDescribe',
  key: 69,
  versions: [0, 0],
  flexibleSince: 0,
  request,
  response: {
    throttleTimeMs: int32,
    groups: structs({
      ...group,
      assignorName: string,
      members: structs({
        memberId: string,
        instanceId: nullable(string),
        rackId: nullable(string),
        memberEpoch: int32,
        ...client,
        subscribedTopicNames: array(string),
        subscribedTopicRegex: nullable(string),
        assignment,
        targetAssignment: assignment,
      }),
      authorizedOperations: int32,
    }),
  },
});

export const ShareGroupDescribe = api({
  name: 'ShareGroupDescribe',
  key: 77,
  versions: [1, 1],
  flexibleSince: 0,
  request,
  response: {
    throttleTimeMs: int32,
    groups: structs({
      ...group,
      assignorName: string,
      members: structs({
        memberId: string,
        rackId: nullable(string),
        memberEpoch: int32,
        ...client,
        subscribedTopicNames: array(string),
        assignment,
      }),
      authorizedOperations: int32,
    }),
  },
});

const pairs = structs({ key: string, value: string });
const internalTopics = structs({ name: string, partitions: int32, replicationFactor: int16, topicConfigs: pairs });
const taskOffsets = structs({ subtopologyId: string, partition: int32, offset: int64 });
const tasks = structs({ subtopologyId: string, partitions: array(int32) });
const taskAssignment = struct({ activeTasks: tasks, standbyTasks: tasks, warmupTasks: tasks });

export const StreamsGroupDescribe = api({
  name: 'StreamsGroupDescribe',
  key: 89,
  versions: [0, 0],
  flexibleSince: 0,
  request,
  response: {
    throttleTimeMs: int32,
    groups: structs({
      ...group,
      topology: nullableStruct({
        epoch: int32,
        subtopologies: nullable(
          structs({
            subtopologyId: string,
            sourceTopics: array(string),
            repartitionSinkTopics: array(string),
            stateChangelogTopics: internalTopics,
            repartitionSourceTopics: internalTopics,
          }),
        ),
      }),
      members: structs({
        memberId: string,
        memberEpoch: int32,
        instanceId: nullable(string),
        rackId: nullable(string),
        ...client,
        topologyEpoch: int32,
        processId: string,
        userEndpoint: nullableStruct({ host: string, port: uint16 }),
        clientTags: pairs,
        taskOffsets,
        taskEndOffsets: taskOffsets,
        assignment: taskAssignment,
        targetAssignment: taskAssignment,
        isClassic: bool,
      }),
      authorizedOperations: int32,
    }),
  },
});
