import type { Offset, TopicPartition } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import type { Rejection, Writes } from '../domain/kafka.ts';
import { FindCoordinator, ListOffsets, OffsetCommit, OffsetFetch } from './apis/offsets.ts';
import { byTopic, groupBy, partitionKey, rejections } from './batches.ts';
import { failureOf, throwIfFailed, whenReady } from './failure.ts';
import { layout } from './layout.ts';
import { type Router, required } from './router.ts';
import type { Send } from './session.ts';

type Commit = Writes['commit'];

const GROUP_KEY = 0;
const READ_UNCOMMITTED = 0;
const LATEST = -1n;
/** For a replica id, an epoch or a generation. */
const NONE = -1;

export async function endOffsets(router: Router, partitions: readonly TopicPartition[]): Promise<Offset[]> {
  if (partitions.length === 0) return [];
  // Kafka refuses a partition that is named twice.
  const wanted = new Map(partitions.map((partition) => [partitionKey(partition), partition]));
  const names = [...new Set(partitions.map(({ topic }) => topic))];
  const [{ topics }, brokers] = await Promise.all([layout(router, names), router.brokers()]);
  const byLeader = groupBy(wanted.values(), ({ topic, partition }) => topics.get(topic)?.partitions[partition]?.leader);
  const found = [...byLeader].map(async ([leader, led]) => {
    if (leader === undefined) return [];
    const answer = await brokers.ask(leader, (send) => highWatermarks(send, led));
    return answer.ok ? answer.value : [];
  });
  const offsets = new Map((await Promise.all(found)).flat().map((offset) => [partitionKey(offset), offset]));
  return [...wanted.keys()].flatMap((key) => offsets.get(key) ?? []);
}

async function highWatermarks(send: Send, led: readonly TopicPartition[]): Promise<Offset[]> {
  const { topics } = await send(ListOffsets, {
    replicaId: NONE,
    isolationLevel: READ_UNCOMMITTED,
    topics: byTopic(led, ({ partition }) => ({
      partitionIndex: partition,
      currentLeaderEpoch: NONE,
      timestamp: LATEST,
    })),
  });
  return topics.flatMap(({ name, partitions }) =>
    partitions
      .filter(({ errorCode }) => errorCode === 0)
      .map(({ partitionIndex, offset }) => ({ topic: name, partition: partitionIndex, offset: String(offset) })),
  );
}

/** Throws `NotReady` while a coordinator is being elected. A group that fails for good carries its failure. */
async function coordinators(router: Router, groups: readonly string[]) {
  const response = await router.send(FindCoordinator, { keyType: GROUP_KEY, coordinatorKeys: [...new Set(groups)] });
  return response.coordinators.map(({ key: group, nodeId: broker, ...outcome }) => {
    const failure = failureOf(outcome);
    if (failure?.transient) throwIfFailed(failure, `find the coordinator of group ${group}`);
    return { group, broker, failure };
  });
}

export async function committed(router: Router, groups: readonly string[]): Promise<Map<string, Offset[]>> {
  if (groups.length === 0) return new Map();
  return whenReady(async () => {
    const [found, brokers] = await Promise.all([coordinators(router, groups), router.brokers()]);
    for (const { group, failure } of found) throwIfFailed(failure, `find the coordinator of group ${group}`);
    const answers = [...groupBy(found, ({ broker }) => broker)].map(([broker, own]) =>
      brokers.ask(broker, (send) =>
        fetchOffsets(
          send,
          own.map(({ group }) => group),
        ),
      ),
    );
    return new Map((await Promise.all(answers)).flatMap(required));
  });
}

async function fetchOffsets(send: Send, groupIds: readonly string[]): Promise<[string, Offset[]][]> {
  const request = { groups: groupIds.map((groupId) => ({ groupId, topics: null })), requireStable: false };
  return (await send(OffsetFetch, request)).groups.map((group) => {
    // A share group keeps its positions elsewhere, and is not found here.
    throwIfFailed(failureOf(group, 'GROUP_ID_NOT_FOUND'), `read the offsets of group ${group.groupId}`);
    const offsets = group.topics.flatMap(({ name, partitions }) =>
      partitions
        .filter(({ committedOffset }) => committedOffset >= 0)
        .sort((a, b) => a.partitionIndex - b.partitionIndex)
        .map((found) => ({ topic: name, partition: found.partitionIndex, offset: String(found.committedOffset) })),
    );
    return [group.groupId, offsets];
  });
}

export async function commit(router: Router, items: readonly Commit[]): Promise<Rejection<Commit>[]> {
  if (items.length === 0) return [];
  const byGroup = groupBy(items, ({ group }) => group);
  const found = await whenReady(() => coordinators(router, [...byGroup.keys()]));
  const brokers = await router.brokers();
  const rejected = found.map(async ({ group, broker, failure }) => {
    const own = present(byGroup.get(group));
    if (failure) return rejections(own, () => failure);
    const answer = await brokers.ask(broker, (send) => commitGroup(send, group, own));
    return answer.ok ? answer.value : rejections(own, () => answer.failure);
  });
  return (await Promise.all(rejected)).flat();
}

async function commitGroup(send: Send, groupId: string, items: readonly Commit[]): Promise<Rejection<Commit>[]> {
  const { topics } = await send(OffsetCommit, {
    groupId,
    generationIdOrMemberEpoch: NONE,
    memberId: '',
    groupInstanceId: null,
    topics: byTopic(items, ({ partition, offset }) => ({
      partitionIndex: partition,
      committedOffset: BigInt(offset),
      committedLeaderEpoch: NONE,
      committedMetadata: '',
    })),
  });
  const failures = new Map(
    topics.flatMap(({ name, partitions }) =>
      partitions.map((result) => [partitionKey({ topic: name, partition: result.partitionIndex }), failureOf(result)]),
    ),
  );
  return rejections(items, (item) => failures.get(partitionKey(item)));
}
