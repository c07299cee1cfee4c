import { api } from '../wire/api.ts';
import { array, bool, int16, int32, int64, nullable, string, structs, uuid } from '../wire/types.ts';

export const ApiVersions = api({
  name: 'ApiVersions',
  key: 18,
  versions: [2, 2],
  flexibleSince: 3,
  request: {},
  response: {
    errorCode: int16,
    apiKeys: structs({ apiKey: int16, minVersion: int16, maxVersion: int16 }),
    throttleTimeMs: int32,
  },
});

export const Metadata = api({
  name: 'Metadata',
  key: 3,
  versions: [12, 12],
  flexibleSince: 9,
  request: {
    topics: nullable(structs({ topicId: uuid, name: nullable(string) })),
    allowAutoTopicCreation: bool,
    includeTopicAuthorizedOperations: bool,
  },
  response: {
    throttleTimeMs: int32,
    brokers: structs({ nodeId: int32, host: string, port: int32, rack: nullable(string) }),
    clusterId: nullable(string),
    controllerId: int32,
    topics: structs({
      errorCode: int16,
      name: nullable(string),
      topicId: uuid,
      isInternal: bool,
      partitions: structs({
        errorCode: int16,
        partitionIndex: int32,
        leaderId: int32,
        leaderEpoch: int32,
        replicaNodes: array(int32),
        isrNodes: array(int32),
        offlineReplicas: array(int32),
      }),
      topicAuthorizedOperations: int32,
    }),
  },
});

export const DescribeCluster = api({
  name: 'DescribeCluster',
  key: 60,
  versions: [0, 0],
  flexibleSince: 0,
  request: { includeClusterAuthorizedOperations: bool },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage: nullable(string),
    clusterId: string,
    controllerId: int32,
    brokers: structs({ brokerId: int32, host: string, port: int32, rack: nullable(string) }),
    clusterAuthorizedOperations: int32,
  },
});

export const DescribeLogDirs = api({
  name: 'DescribeLogDirs',
  key: 35,
  versions: [4, 4],
  flexibleSince: 2,
  request: { topics: nullable(structs({ topic: string, partitions: array(int32) })) },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    results: structs({
      errorCode: int16,
      logDir: string,
      topics: structs({
        name: string,
        partitions: structs({ partitionIndex: int32, partitionSize: int64, offsetLag: int64, isFutureKey: bool }),
      }),
      totalBytes: int64,
      usableBytes: int64,
    }),
  },
});
