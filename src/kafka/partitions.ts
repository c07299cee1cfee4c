import { type Move, partitionKey } from '../domain/cluster.ts';
import type { Writes } from '../domain/kafka.ts';
import {
  AlterPartitionReassignments,
  CreatePartitions,
  ElectLeaders,
  ListPartitionReassignments,
} from './apis/partitions.ts';
import { byTopic, failuresByPartition, inBatches, partitionNumbers, rejections } from './batches.ts';
import { failureOf, throwIfFailed } from './failure.ts';
import { CONTROLLER_MS as timeoutMs } from './link.ts';
import type { Router } from './router.ts';

const PREFERRED_ELECTION = 0;

const oneRecord = () => 1;

export async function moves(router: Router): Promise<Move[]> {
  const response = await router.send(ListPartitionReassignments, { timeoutMs, topics: null });
  throwIfFailed(failureOf(response), 'list reassignments');
  return response.topics.flatMap(({ name, partitions }) =>
    partitions.map((move) => ({
      topic: name,
      partition: move.partitionIndex,
      replicas: move.replicas,
      adding: move.addingReplicas,
      removing: move.removingReplicas,
    })),
  );
}

export const reassign = (router: Router, items: readonly Writes['reassign'][]) =>
  inBatches(items, oneRecord, async (batch) => {
    const topics = byTopic(batch, ({ partition, replicas }) => ({ partitionIndex: partition, replicas }));
    const response = await router.send(AlterPartitionReassignments, { timeoutMs, topics });
    const failed = failuresByPartition(response.responses, 'NO_REASSIGNMENT_IN_PROGRESS');
    return rejections(batch, (item) => failureOf(response) ?? failed(item));
  });

export const elect = (router: Router, items: readonly Writes['elect'][]) =>
  inBatches(items, oneRecord, async (batch) => {
    const topicPartitions = partitionNumbers(batch);
    const response = await router.send(ElectLeaders, { electionType: PREFERRED_ELECTION, topicPartitions, timeoutMs });
    const failures = new Map(
      response.replicaElectionResults.flatMap(({ topic, partitionResult }) =>
        partitionResult.map((result) => [
          partitionKey({ topic, partition: result.partitionId }),
          failureOf(result, 'ELECTION_NOT_NEEDED'),
        ]),
      ),
    );
    return rejections(batch, (item) => failureOf(response) ?? failures.get(partitionKey(item)));
  });

export const addPartitions = (router: Router, items: readonly Writes['addPartitions'][]) =>
  inBatches(
    items,
    ({ added }) => added.length,
    async (batch) => {
      const topics = batch.map(({ topic, count, added }) => ({
        name: topic,
        count,
        assignments: added.map((brokerIds) => ({ brokerIds })),
      }));
      const { results } = await router.send(CreatePartitions, { topics, timeoutMs, validateOnly: false });
      const failures = new Map(results.map((result) => [result.name, failureOf(result)]));
      return rejections(batch, ({ topic }) => failures.get(topic));
    },
  );
