import type { Offset } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import type { Rejection, Writes } from '../domain/kafka.ts';
import { groupBy } from '../domain/maps.ts';
import { DescribeShareGroupOffsets, FindCoordinator, OffsetCommit, OffsetDelete, OffsetFetch } from './apis/offsets.ts';
import { byTopic, failuresByPartition, rejections } from './batches.ts';
import { failureOf, throwIfFailed, whenReady } from './failure.ts';
import { type Router, required } from './router.ts';
import type { Send } from './session.ts';

type Commit = Writes['commit'];

const GROUP_KEY = 0;
/** For an epoch or a generation. */
const NONE = -1;

/** Throws `NotReady` while a coordinator is being elected. A group that fails for good carries its failure. */
async function coordinators(router: Router, groups: readonly string[]) {
  const response = await router.send(FindCoordinator, { keyType: GROUP_KEY, coordinatorKeys: [...new Set(groups)] });
  return response.coordinators.map(({ key: group, nodeId: broker, ...outcome }) => {
    const failure = failureOf(outcome);
    if (failure?.transient) throwIfFailed(failure, `find the coordinator of group ${group}`);
    return { group, broker, failure };
  });
}

export async function committed(
  router: Router,
  groups: readonly string[],
  kind?: 'share',
): Promise<Map<string, Offset[]>> {
  if (groups.length === 0) return new Map();
  return whenReady(async () => {
    const [found, brokers] = await Promise.all([coordinators(router, groups), router.brokers()]);
    for (const { group, failure } of found) throwIfFailed(failure, `find the coordinator of group ${group}`);
    const answers = [...groupBy(found, ({ broker }) => broker)].map(([broker, own]) =>
      brokers.ask(broker, (send) =>
        (kind ? fetchShareOffsets : fetchOffsets)(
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

async function fetchShareOffsets(send: Send, groupIds: readonly string[]): Promise<[string, Offset[]][]> {
  const request = { groups: groupIds.map((groupId) => ({ groupId, topics: null })) };
  return (await send(DescribeShareGroupOffsets, request)).groups.map((group) => {
    const doing = `read the offsets of share group ${group.groupId}`;
    throwIfFailed(failureOf(group, 'GROUP_ID_NOT_FOUND'), doing);
    const offsets = group.topics.flatMap(({ topicName: topic, partitions }) =>
      partitions.flatMap((found) => {
        throwIfFailed(failureOf(found, 'UNKNOWN_TOPIC_OR_PARTITION'), doing);
        return found.startOffset < 0
          ? []
          : { topic, partition: found.partitionIndex, offset: String(found.startOffset) };
      }),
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
    const answer = await brokers.ask(broker, async (send) => [
      ...(await commitGroup(
        send,
        group,
        own.filter(({ offset }) => offset !== null),
      )),
      ...(await forgetOffsets(
        send,
        group,
        own.filter(({ offset }) => offset === null),
      )),
    ]);
    return answer.ok ? answer.value : rejections(own, () => answer.failure);
  });
  return (await Promise.all(rejected)).flat();
}

async function commitGroup(send: Send, groupId: string, items: readonly Commit[]): Promise<Rejection<Commit>[]> {
  if (items.length === 0) return [];
  const { topics } = await send(OffsetCommit, {
    groupId,
    generationIdOrMemberEpoch: NONE,
    memberId: '',
    groupInstanceId: null,
    topics: byTopic(items, ({ partition, offset }) => ({
      partitionIndex: partition,
      committedOffset: BigInt(present(offset ?? undefined)),
      committedLeaderEpoch: NONE,
      committedMetadata: '',
    })),
  });
  return rejections(items, failuresByPartition(topics));
}

async function forgetOffsets(send: Send, groupId: string, items: readonly Commit[]): Promise<Rejection<Commit>[]> {
  if (items.length === 0) return [];
  const topics = byTopic(items, ({ partition }) => ({ partitionIndex: partition }));
  const response = await send(OffsetDelete, { groupId, topics });
  const failed = failuresByPartition(response.topics);
  return rejections(items, (item) => failureOf(response) ?? failed(item));
}
