import type { Layout, Partition, Right, Topic } from '../domain/cluster.ts';
import { DescribeCluster } from './apis/cluster.ts';
import { failureOf, throwIfFailed } from './failure.ts';
import type { Router } from './router.ts';

/** The bit of each in Kafka's authorized operations. */
const RIGHT_BITS: readonly (readonly [Right, number])[] = [
  ['read', 3],
  ['write', 4],
  ['create', 5],
  ['delete', 6],
  ['alter', 7],
  ['describe', 8],
  ['describeConfigs', 10],
  ['alterConfigs', 11],
];

const ABSENT = ['UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED', 'INVALID_TOPIC_EXCEPTION'];

export const rightsOf = (bits: number) =>
  new Set(RIGHT_BITS.filter(([, bit]) => bits & (1 << bit)).map(([right]) => right));

export async function layout(router: Router, names?: readonly string[]): Promise<Layout> {
  const metadata = await router.metadata(names);
  const topics = new Map<string, Topic>();
  for (const topic of metadata.topics) {
    const { name, topicId: id } = topic;
    throwIfFailed(failureOf(topic, ...ABSENT), `describe topic ${name ?? id}`);
    if (topic.errorCode !== 0 || name === null) continue;
    // A partition's own error only repeats that it has no leader.
    const partitions = topic.partitions
      .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
      .map(({ leaderId, replicaNodes: replicas, isrNodes: isr }): Partition => {
        return { leader: leaderId < 0 ? undefined : leaderId, replicas, isr };
      });
    topics.set(name, { name, id, partitions, rights: rightsOf(topic.topicAuthorizedOperations) });
  }
  const brokers = metadata.brokers
    .map(({ nodeId: id, rack }) => (rack ? { id, rack } : { id }))
    .sort((a, b) => a.id - b.id);
  return { clusterId: metadata.clusterId ?? '', brokers, topics };
}

export async function clusterRights(router: Router): Promise<ReadonlySet<Right>> {
  const response = await router.send(DescribeCluster, { includeClusterAuthorizedOperations: true });
  throwIfFailed(failureOf(response), 'describe the cluster');
  return rightsOf(response.clusterAuthorizedOperations);
}
