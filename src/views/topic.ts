import { sumBy } from 'es-toolkit';
import { ascending, type BrokerId, type Replicas, type Settings } from '../domain/cluster.ts';
import type { GroupLag } from '../domain/lag.ts';
import { without } from '../domain/seen.ts';
import { hasPolicy, limitOf, showValue } from '../domain/settings.ts';
import { showTime } from '../domain/time.ts';
import { line, type Part, type View } from '../domain/view.ts';
import { bytes, count, duration, figure, list, named, replicaList } from '../domain/wording.ts';
import { dotted } from './common.ts';
import { groupData, groupTable } from './lag.ts';
import { type Audience, barsFor, commandFor, shortName, tableOf, unreadLines } from './look.ts';

const MOST_GROUPS_IN_SLACK = 10;

/** What no broker could tell is null or absent. */
export type PartitionFacts = {
  partition: number;
  leader: BrokerId | null;
  replicas: Replicas;
  isr: Replicas;
  movingTo?: Replicas;
  bytes: number | null;
  start?: string;
  end?: string;
  records?: number;
};

type TopicFacts = {
  name: string;
  id: string;
  protected: boolean;
  newestAt?: number;
  settings: Settings;
  problems: string[];
  partitions: PartitionFacts[];
  groups?: GroupLag[];
  unread: string[];
};

export function topicCard(audience: Audience, topic: TopicFacts): View {
  const { name, newestAt, settings, problems, partitions, groups, unread } = topic;
  const own = Object.entries(settings).flatMap(([key, { value, own }]) =>
    own ? `${key}=${showValue(key, value)}` : [],
  );
  const upkeep = dotted(
    ...retention(settings),
    newestAt !== undefined && `newest record ${showTime(newestAt, audience.zone)}`,
    topic.protected && 'protected',
  );
  return {
    title: dotted(shortName(name, 100), audience.cluster),
    parts: [
      line(shape(partitions)),
      ...(upkeep ? [line(upkeep)] : []),
      ...(own.length > 0 ? [line(`Set on the topic: ${own.sort().join(', ')}`)] : []),
      ...problems.map((text) => line({ strong: 'Critical' }, ` ${text}`)),
      ...(problems.length > 0 ? [line('What to do: ', commandFor(audience, 'health'))] : []),
      ...unreadLines(unread),
      ...(groups?.length === 0 ? [line('No group reads it.')] : []),
      ...partitionTable(audience, partitions),
      ...groupTable(audience, groups ?? [], audience.terminal ? undefined : MOST_GROUPS_IN_SLACK),
    ],
    data: {
      cluster: audience.cluster,
      ...topic,
      newestAt: newestAt === undefined ? undefined : new Date(newestAt).toISOString(),
      groups: groups?.map(groupData),
    },
  };
}

function shape(partitions: readonly PartitionFacts[]): string {
  const factors = ascending(partitions.map(({ replicas }) => replicas.length));
  const silent = partitions.some(({ records }) => records === undefined);
  const unmeasured = partitions.some((each) => each.bytes === null);
  const total = (amount: (partition: PartitionFacts) => number | null | undefined) =>
    sumBy(partitions, (partition) => amount(partition) ?? 0);
  const records = total((each) => each.records);
  const offline = partitions.filter(({ leader }) => leader === null).length;
  const ailing = partitions.filter((each) => each.leader !== null && behind(each).length > 0).length;
  return dotted(
    count(partitions.length, 'partition'),
    `${list(factors)} ${factors.join() === '1' ? 'replica' : 'replicas'}`,
    dotted(
      offline > 0 && `${count(offline, 'partition')} offline`,
      ailing > 0 && `${count(ailing, 'partition')} out of sync`,
    ) ||
      (!silent && 'all in sync'),
    `${unmeasured ? 'at least ' : ''}${bytes(total((each) => each.bytes))} in one copy`,
    `${silent ? 'at least ' : ''}${count(records, 'record')}`,
  );
}

function retention(settings: Settings): (string | false)[] {
  const [policy, ms, size, minIsr] = ['cleanup.policy', 'retention.ms', 'retention.bytes', 'min.insync.replicas'].map(
    (key) => settings[key]?.value,
  );
  // Some tools write the largest number that Kafka takes, to mean no limit.
  const limits = [
    ...(limitOf(ms) < 2 ** 53 ? [`for ${duration(limitOf(ms))}`] : []),
    ...(limitOf(size) < 2 ** 53 ? [`up to ${bytes(limitOf(size))} a partition`] : []),
  ];
  return [
    hasPolicy(policy, 'compact') && 'Compacted',
    hasPolicy(policy, 'delete') && `Kept ${limits.join(', ') || 'for ever'}`,
    minIsr !== undefined && `min.insync.replicas ${minIsr}`,
  ];
}

const behind = ({ replicas, isr }: PartitionFacts) => without(replicas, isr);

function stateOf(partition: PartitionFacts): string {
  const { leader, replicas, movingTo } = partition;
  if (leader === null) return 'offline';
  if (partition.records === undefined) return 'its leader is silent';
  return dotted(
    behind(partition).length > 0 && `${named('broker', behind(partition))} out of sync`,
    movingTo && `moving to ${replicaList(movingTo)}`,
    !movingTo &&
      behind(partition).length === 0 &&
      leader !== replicas[0] &&
      `broker ${String(replicas[0])} should lead`,
  );
}

function partitionTable(audience: Audience, partitions: readonly PartitionFacts[]): Part[] {
  const barOf = barsFor(partitions.map((each) => each.bytes ?? 0));
  return tableOf(audience, partitions, {
    heading: ['Partition', 'leader', 'replicas', 'size', 'records', ''],
    row: (each) => [
      `${each.partition}`,
      `${each.leader ?? 'none'}`,
      replicaList(each.replicas),
      `${barOf(each.bytes ?? 0)} ${each.bytes === null ? '?' : bytes(each.bytes)}`,
      figure(each.records),
      stateOf(each),
    ],
    gravity: (each) => [
      Number(each.records === undefined),
      behind(each).length,
      Number(Boolean(each.movingTo)),
      each.bytes ?? 0,
    ],
    kept: 'worst or largest partitions',
  });
}
