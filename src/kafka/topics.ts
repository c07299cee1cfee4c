import { randomBytes } from 'node:crypto';
import type { Writes } from '../domain/kafka.ts';
import { CreateTopics, DeleteTopics } from './apis/topics.ts';
import { inBatches, rejections } from './batches.ts';
import { failureOf } from './failure.ts';
import { CONTROLLER_MS as timeoutMs } from './link.ts';
import type { Router } from './router.ts';

/** For a count that the assignment already gives. */
const AS_ASSIGNED = -1;

export const createTopic = (router: Router, items: readonly Writes['createTopic'][], validateOnly = false) =>
  inBatches(
    items,
    ({ assignment, settings }) => 1 + assignment.length + Object.keys(settings).length,
    async (batch) => {
      const topics = batch.map(({ topic, assignment, settings }) => ({
        name: topic,
        numPartitions: AS_ASSIGNED,
        replicationFactor: AS_ASSIGNED,
        assignments: assignment.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
        configs: Object.entries(settings).map(([name, value]) => ({ name, value })),
      }));
      const response = await router.send(CreateTopics, { topics, timeoutMs, validateOnly });
      const failures = new Map(response.topics.map((result) => [result.name, failureOf(result)]));
      return rejections(batch, ({ topic }) => failures.get(topic));
    },
  );

export const deleteTopic = (router: Router, items: readonly Writes['deleteTopic'][]) =>
  inBatches(
    items,
    () => 1,
    async (batch) => {
      const topics = batch.map(({ id }) => ({ name: null, topicId: id }));
      const { responses } = await router.send(DeleteTopics, { topics, timeoutMs });
      const failures = new Map(responses.map((result) => [result.topicId, failureOf(result, 'UNKNOWN_TOPIC_ID')]));
      return rejections(batch, ({ id }) => failures.get(id));
    },
  );

/** Only the controller's own setting counts, and no call reads it. So this asks to delete an id that no topic has. */
export async function allowsDeletion(router: Router): Promise<boolean> {
  const [rejection] = await deleteTopic(router, [{ topic: '', id: randomBytes(16).toString('base64url') }]);
  return rejection?.failure.code !== 'TOPIC_DELETION_DISABLED';
}
