import { mapValues, range } from 'es-toolkit';
import type { BrokerId, Layout, LogDir, Right, Topic } from '../../domain/cluster.ts';
import type { ClusterFile } from '../../domain/cluster-file.ts';
import { Refusal } from '../../domain/errors.ts';
import type { Answer, Kafka } from '../../domain/kafka.ts';
import { brokerResource, resourceKey, topicResource } from '../../domain/seen.ts';

const EVERY_RIGHT = new Set<Right>([
  'read',
  'write',
  'create',
  'delete',
  'describe',
  'alter',
  'describeConfigs',
  'alterConfigs',
]);
const BOUNDLESS = { totalBytes: Number.MAX_SAFE_INTEGER, usableBytes: Number.MAX_SAFE_INTEGER };

export const NOT_CHECKED_IN_A_FILE =
  'Planned from a file, so these checks were not run: other moves, lagging and offline replicas, disk headroom, rights, readers, and any settings that the file lacks.';

function brokersNamedIn({ partitions }: ClusterFile): NonNullable<ClusterFile['brokers']> {
  const ids = new Set<BrokerId>();
  for (const topic of partitions.values())
    for (const { replicas } of topic.values()) for (const id of replicas) ids.add(id);
  return [...ids].map((id) => ({ id }));
}

/** A cluster file as a healthy cluster that can only be read. A broker that only replicas name is taken to be down. */
export function clusterInFile(name: string, file: ClusterFile): Kafka {
  const listed = file.brokers ?? brokersNamedIn(file);
  const live = new Set(listed.map(({ id }) => id));
  if (live.size < listed.length) throw new Refusal(`${name} lists a broker twice.`);
  const { topics, sizes } = topicsOf(name, file, live);
  const brokers = listed.map(({ id, rack }) => ({ id, rack: rack ?? undefined })).sort((a, b) => a.id - b.id);
  const layout: Layout = { clusterId: name, brokers, topics };
  const settings = new Map<string, Record<string, string> | undefined>([
    ...listed.map((broker) => [resourceKey(brokerResource(broker.id)), broker.settings] as const),
    ...(file.topics ?? []).map((topic) => [resourceKey(topicResource(topic.name)), topic.settings] as const),
  ]);
  const dirs: Answer<LogDir[]> = { ok: true, value: [{ path: name, offline: false, volume: BOUNDLESS, sizes }] };
  const readOnly = () => Promise.reject(new Refusal(`${name} is a file, and cannot be changed.`));
  const noRecords = () => Promise.reject(new Refusal(`That needs a live cluster, and ${name} holds only a layout.`));
  return {
    layout: () => Promise.resolve(layout),
    moves: () => Promise.resolve([]),
    logDirs: (ids) => Promise.resolve(new Map(ids.map((id) => [id, dirs]))),
    settings: (resources) =>
      Promise.resolve(
        resources.map((resource) => ({
          ok: true,
          value: mapValues(settings.get(resourceKey(resource)) ?? {}, (value) => ({ value, own: true })),
        })),
      ),
    clusterRights: () => Promise.resolve(EVERY_RIGHT),
    groups: () => Promise.resolve([]),
    committed: () => Promise.resolve(new Map()),
    offsets: noRecords,
    findRecords: noRecords,
    wouldCreate: () => Promise.resolve([]),
    wouldConfigure: noRecords,
    allowsDeletion: noRecords,
    createTopic: readOnly,
    deleteTopic: readOnly,
    truncate: readOnly,
    reassign: readOnly,
    configure: readOnly,
    addPartitions: readOnly,
    elect: readOnly,
    commit: readOnly,
    close: () => Promise.resolve(),
  };
}

function topicsOf(name: string, file: ClusterFile, live: ReadonlySet<BrokerId>) {
  const isLive = (broker: BrokerId) => live.has(broker);

  // A broker is only ever asked about its own replicas, so one table of sizes serves them all.
  const sizes = new Map<string, ReadonlyMap<number, number>>();
  const topics = new Map<string, Topic>();
  for (const [topic, known] of file.partitions) {
    const bytes = new Map<number, number>();
    const partitions = range(known.size).map((partition) => {
      const entry = known.get(partition);
      if (!entry) throw new Refusal(`${name} lacks partition ${partition} of ${topic}, and --from needs whole topics.`);
      const { replicas } = entry;
      const isr = replicas.every(isLive) ? replicas : replicas.filter(isLive);
      bytes.set(partition, entry.bytes ?? 0);
      return { leader: isr[0], replicas, isr };
    });
    sizes.set(topic, bytes);
    topics.set(topic, { name: topic, id: topic, partitions, rights: EVERY_RIGHT });
  }

  return { topics, sizes };
}
