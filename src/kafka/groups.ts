import type { Group } from '../domain/cluster.ts';
import { Denied } from '../domain/errors.ts';
import { groupBy } from '../domain/maps.ts';
import {
  ConsumerGroupDescribe,
  ConsumerProtocolAssignment,
  ConsumerProtocolSubscription,
  DescribeGroups,
  ListGroups,
  ShareGroupDescribe,
  StreamsGroupDescribe,
} from './apis/groups.ts';
import { failureOf, NotReady, type Outcome, throwIfFailed, whenReady } from './failure.ts';
import { rightsOf } from './layout.ts';
import { type Router, required } from './router.ts';
import type { Send } from './session.ts';
import { decode } from './wire/api.ts';
import type { Type, Value } from './wire/types.ts';

type Protocol = Group['protocol'];
type Member = Group['members'][number];
type Described = Outcome & {
  groupId: string;
  groupState: string;
  protocolData?: string;
  authorizedOperations: number;
  members: Member[];
};
type Share = { topic: string; partitions: readonly number[] };

const includeAuthorizedOperations = true;

const DESCRIBE: Record<Protocol, (send: Send, groupIds: string[]) => Promise<Described[]>> = {
  async classic(send, groupIds) {
    const { groups } = await send(DescribeGroups, { groups: groupIds, includeAuthorizedOperations });
    return groups.map((group) => ({ ...group, members: group.members.map(classicMember) }));
  },
  async consumer(send, groupIds) {
    const { groups } = await send(ConsumerGroupDescribe, { groupIds, includeAuthorizedOperations });
    return groups.map((group) => ({ ...group, members: group.members.map(assignedMember) }));
  },
  async share(send, groupIds) {
    const { groups } = await send(ShareGroupDescribe, { groupIds, includeAuthorizedOperations });
    return groups.map((group) => ({ ...group, members: group.members.map(assignedMember) }));
  },
  async streams(send, groupIds) {
    const { groups } = await send(StreamsGroupDescribe, { groupIds, includeAuthorizedOperations });
    return groups.map((group) => ({ ...group, members: streamsMembers(group) }));
  },
};

export const groups = (router: Router): Promise<Group[]> =>
  whenReady(async () => {
    const brokers = await router.brokers();
    const answers = await Promise.all(brokers.ids.map((id) => brokers.ask(id, coordinatedGroups)));
    // While a coordinator moves, two brokers can list the same group.
    const byId = new Map(answers.flatMap(required).map((group) => [group.id, group]));
    return [...byId.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  });

async function coordinatedGroups(send: Send): Promise<Group[]> {
  const listing = await send(ListGroups, { statesFilter: [], typesFilter: [] });
  throwIfFailed(failureOf(listing), 'list groups');
  // A classic group that has only ever had offsets committed for it has no protocol type.
  const readers = listing.groups.filter(
    ({ groupType, protocolType }) => groupType.toLowerCase() !== 'classic' || ['consumer', ''].includes(protocolType),
  );
  const described = [...groupBy(readers, ({ groupType }) => protocolOf(groupType))].map(async ([protocol, listed]) => {
    const found = await DESCRIBE[protocol](
      send,
      listed.map(({ groupId }) => groupId),
    );
    return found.map((group) => toGroup(group, protocol));
  });
  return (await Promise.all(described)).flat();
}

function protocolOf(groupType: string): Protocol {
  const protocol = groupType.toLowerCase();
  if (!Object.hasOwn(DESCRIBE, protocol)) throw new Denied(`Steward cannot read Kafka's ${protocol} groups.`);
  return protocol as Protocol;
}

function toGroup(group: Described, protocol: Protocol): Group {
  throwIfFailed(failureOf(group, 'GROUP_ID_NOT_FOUND'), `describe group ${group.groupId}`);
  // A live group that has just changed protocol looks like this too, so it must not pass for a stopped one.
  if (group.errorCode !== 0 || group.groupState === 'Dead') {
    throw new NotReady(`Kafka listed group ${group.groupId} but could not describe it`);
  }
  // Under the classic protocol, a running Streams application is known by its assignor.
  return {
    id: group.groupId,
    protocol: group.protocolData === 'stream' ? 'streams' : protocol,
    members: group.members,
    // Whoever gets an answer may at least describe the group, so no bits at all means that none were worked out.
    rights: group.authorizedOperations > 0 ? rightsOf(group.authorizedOperations) : undefined,
  };
}

const member = (subscribed: readonly string[], assigned: readonly Share[]): Member =>
  new Map<string, readonly number[]>([
    ...subscribed.map((topic) => [topic, []] as const),
    ...assigned.map(({ topic, partitions }) => [topic, partitions.toSorted((a, b) => a - b)] as const),
  ]);

function classicMember(raw: { memberMetadata: Buffer; memberAssignment: Buffer }): Member {
  const subscription = embedded(ConsumerProtocolSubscription, raw.memberMetadata);
  const assignment = embedded(ConsumerProtocolAssignment, raw.memberAssignment);
  return member(subscription?.topics ?? [], assignment?.assignedPartitions ?? []);
}

/** These bytes are empty during a rebalance, and are written by clients: an odd one must not hide every group. */
function embedded<T>(type: Type<T>, bytes: Buffer): T | undefined {
  try {
    return decode(type, bytes.subarray(2), { version: 0, flexible: false });
  } catch {
    return undefined;
  }
}

function assignedMember(raw: Value<typeof ShareGroupDescribe.response>['groups'][number]['members'][number]): Member {
  const assigned = raw.assignment.topicPartitions.map(({ topicName, partitions }) => ({
    topic: topicName,
    partitions,
  }));
  return member(raw.subscribedTopicNames, assigned);
}

/** A task is one partition of every topic that its subtopology reads. */
function streamsMembers({
  topology,
  members,
}: Value<typeof StreamsGroupDescribe.response>['groups'][number]): Member[] {
  const sources = new Map(
    topology?.subtopologies?.map(({ subtopologyId, sourceTopics, repartitionSourceTopics }) => [
      subtopologyId,
      [...sourceTopics, ...repartitionSourceTopics.map(({ name }) => name)],
    ]),
  );
  return members.map(({ assignment }) =>
    member(
      [...sources.values()].flat(),
      assignment.activeTasks.flatMap(
        ({ subtopologyId, partitions }) => sources.get(subtopologyId)?.map((topic) => ({ topic, partitions })) ?? [],
      ),
    ),
  );
}
