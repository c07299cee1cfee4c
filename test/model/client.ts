import { maxBy } from 'es-toolkit';
import { Denied, Unreachable } from '../../src/domain/errors.ts';
import type { Kafka } from '../../src/domain/kafka.ts';
import type { ModelCluster } from './cluster.ts';

const RIGHTS = ['read', 'write', 'create', 'delete', 'describe', 'alter', 'describeConfigs', 'alterConfigs'];
const TOPIC_DEFAULTS = {
  'min.insync.replicas': '1',
  'cleanup.policy': 'delete',
  'retention.ms': '604800000',
  'retention.bytes': '-1',
};
const BROKER_DEFAULTS = { 'log.retention.hours': '168', 'auto.create.topics.enable': 'true' };
const TRANSIENT = [
  'UNREACHABLE',
  'LEADER_NOT_AVAILABLE',
  'UNKNOWN_TOPIC_OR_PARTITION',
  'PREFERRED_LEADER_NOT_AVAILABLE',
];

const failure = (code) => ({
  code,
  message: code.toLowerCase().replaceAll('_', ' '),
  transient: TRANSIENT.includes(code),
});
const failed = (code) => ({ ok: false, failure: failure(code) });

export type ModelOptions = {
  /** How far metadata and settings trail the controller. */
  staleMs?: number;
  /** The error with which Kafka refuses one item of a write, if it does. */
  refuse?: (call: string, item) => string | undefined;
  rights?: (topic?: string) => string[] | undefined;
  groupRights?: (group: string) => string[];
  /** The reads that this service lacks or forbids, each with its message. */
  denies?: { moves?: string; logDirs?: string; clusterRights?: string; groups?: string; brokerSettings?: string };
};

/** The model behind Steward's own port. `options` can be changed while it runs. */
export function connectModel(cluster: ModelCluster, options: ModelOptions = {}): Kafka {
  const view = staleView(cluster, options);
  const rightsOf = (topic?) => new Set(options.rights?.(topic) ?? RIGHTS);
  const needController = () => {
    if (!cluster.controllerUp) throw new Unreachable("Kafka's controller did not answer.");
  };
  const needAllowed = (call) => {
    if (options.denies?.[call]) throw new Denied(options.denies[call]);
  };
  const unlessDenied = (call, answer) => {
    const message = options.denies?.[call];
    return answer.ok && message ? { ok: false, failure: { ...failure('POLICY_VIOLATION'), message } } : answer;
  };
  const write = (call, apply) => async (items) => {
    if (items.length > 0) needController();
    const rejections = items.flatMap((item) => {
      const code = options.refuse?.(call, item) ?? apply(item);
      return code ? { item, failure: failure(code) } : [];
    });
    cluster.onChange();
    return rejections;
  };

  return {
    async layout(names) {
      const { brokers, topics } = view();
      const wanted = names ? names.flatMap((name) => topics.get(name) ?? []) : [...topics.values()];
      const toTopic = ({ name, id, partitions }) => ({
        name,
        id,
        rights: rightsOf(name),
        partitions: partitions.map(({ leader, replicas, isr }) => ({ leader, replicas, isr })),
      });
      return {
        clusterId: 'model',
        brokers: [...brokers.values()].filter(({ listed }) => listed).map(({ id, rack }) => ({ id, rack })),
        topics: new Map(wanted.map((topic) => [topic.name, toTopic(topic)])),
      };
    },

    async moves() {
      needAllowed('moves');
      needController();
      return [...cluster.partitions()]
        .filter(([, state]) => cluster.isMoving(state))
        .map(([{ name }, { replicas, adding, removing }, partition]) => ({
          topic: name,
          partition,
          replicas,
          adding,
          removing,
        }));
    },

    logDirs: async (ids, only) => new Map(ids.map((id) => [id, unlessDenied('logDirs', logDirs(cluster, id, only))])),

    settings: async (resources, keys) =>
      resources.map((resource) =>
        unlessDenied(`${resource.type}Settings`, settingsOf(cluster, view(), resource, keys)),
      ),

    async clusterRights() {
      needAllowed('clusterRights');
      return rightsOf();
    },

    async groups() {
      needAllowed('groups');
      return [...cluster.groups].map(([id, { protocol = 'classic', members = [] }]) => ({
        id,
        protocol,
        members,
        rights: new Set(options.groupRights?.(id) ?? RIGHTS),
      }));
    },

    committed: async (ids) => new Map(ids.map((id) => [id, cluster.groups.get(id)?.committed ?? []])),

    offsets: async (partitions, edge) =>
      led(cluster, partitions).map(({ state, ...at }) => {
        const end = cluster.endOf(state);
        return { ...at, offset: String({ start: state.log.start, end, stable: state.log.openAt ?? end }[edge]) };
      }),

    findRecords: async (partitions, which) =>
      led(cluster, partitions).map(({ state: { log }, ...at }) => {
        const kept = log.batches.filter((_, index) => (log.batches[index + 1]?.offset ?? Infinity) > log.start);
        const batch = which === 'newest' ? maxBy(kept, ({ time }) => time) : kept.find(({ time }) => time >= which);
        return { ...at, record: batch && { offset: String(Math.max(batch.offset, log.start)), time: batch.time } };
      }),

    wouldCreate: write('wouldCreate', (item) => whyNotCreate(cluster, item)),
    wouldConfigure: write('wouldConfigure', ({ settings }) => whyInvalid(settings)),
    allowsDeletion: async () => cluster.deletionAllowed,

    createTopic: write('createTopic', ({ topic: name, ...spec }) => {
      return whyNotCreate(cluster, { topic: name, ...spec }) ?? cluster.createTopic({ name, ...spec });
    }),

    deleteTopic: write('deleteTopic', ({ id }) => {
      if (!cluster.deletionAllowed) return 'TOPIC_DELETION_DISABLED';
      for (const topic of cluster.topics.values()) if (topic.id === id) cluster.deleteTopic(topic.name);
    }),

    truncate: write('truncate', (item) => {
      const [{ state } = {}] = led(cluster, [item]);
      if (!state) return 'LEADER_NOT_AVAILABLE';
      if (cluster.topics.get(item.topic).settings['cleanup.policy'] === 'compact') return 'POLICY_VIOLATION';
      if (Number(item.offset) > cluster.endOf(state)) return 'OFFSET_OUT_OF_RANGE';
      state.log.start = Math.max(state.log.start, Number(item.offset));
    }),

    reassign: write('reassign', ({ topic, partition, replicas }) => cluster.reassign(topic, partition, replicas)),

    configure: write('configure', ({ resource: { type, name }, settings }) => {
      const owner =
        type === 'topic'
          ? cluster.topics.get(name)
          : name === ''
            ? { up: true, settings: cluster.defaultSettings }
            : cluster.brokers.get(Number(name));
      if (type === 'topic' ? !owner : !owner?.up)
        return type === 'topic' ? 'UNKNOWN_TOPIC_OR_PARTITION' : 'UNREACHABLE';
      if (whyInvalid(settings)) return whyInvalid(settings);
      for (const [key, value] of Object.entries(settings)) {
        if (value === null) delete owner.settings[key];
        else owner.settings[key] = value;
      }
    }),

    addPartitions: write('addPartitions', ({ topic: name, count, added }) => {
      const topic = cluster.topics.get(name);
      if (!topic) return 'UNKNOWN_TOPIC_OR_PARTITION';
      if (count <= topic.partitions.length) return 'INVALID_PARTITIONS';
      if (added.some(({ length }) => length !== topic.partitions[0].replicas.length))
        return 'INVALID_REPLICA_ASSIGNMENT';
      for (const replicas of added) cluster.addPartition(topic, replicas);
    }),

    elect: write('elect', ({ topic, partition }) => {
      const state = cluster.topics.get(topic)?.partitions[partition];
      if (!state) return 'UNKNOWN_TOPIC_OR_PARTITION';
      const [preferred] = state.replicas;
      if (!state.isr.includes(preferred) || !cluster.brokers.get(preferred).listed)
        return 'PREFERRED_LEADER_NOT_AVAILABLE';
      state.leader = preferred;
    }),

    commit: write('commit', ({ group: id, ...offset }) => {
      if (!cluster.groups.has(id)) cluster.groups.set(id, { committed: [] });
      const group = cluster.groups.get(id);
      if (group.members?.length) return 'UNKNOWN_MEMBER_ID';
      const others = group.committed.filter(
        ({ topic, partition }) => topic !== offset.topic || partition !== offset.partition,
      );
      group.committed = offset.offset === null ? others : [...others, offset];
    }),

    close: async () => {},
  };
}

const led = (cluster, partitions) =>
  partitions.flatMap(({ topic, partition }) => {
    const state = cluster.topics.get(topic)?.partitions[partition];
    return cluster.brokers.get(state?.leader)?.up ? { topic, partition, state } : [];
  });

function whyInvalid(settings) {
  const isBad = ([key, value]) =>
    value !== null &&
    (value.length > 32_767 || /\*.|.\*/.test(value) || (key.endsWith('.ms') && !/^-?\d+$/.test(value)));
  return Object.entries(settings).some(isBad) ? 'INVALID_CONFIG' : undefined;
}

const whyNotCreate = (cluster, { topic, settings }) =>
  cluster.topics.has(topic) ? 'TOPIC_ALREADY_EXISTS' : whyInvalid(settings);

/** The brokers and topics as they were `staleMs` ago. */
function staleView(cluster, options) {
  const copies = [];
  cluster.onChange = () => {
    if (!options.staleMs) return;
    const { brokers, topics, defaultSettings, now } = cluster;
    copies.push({ at: now, ...structuredClone({ brokers, topics, defaultSettings }) });
    while (copies[1]?.at <= now - options.staleMs) copies.shift();
  };
  return () =>
    (options.staleMs ? (copies.findLast(({ at }) => at <= cluster.now - options.staleMs) ?? copies[0]) : undefined) ??
    cluster;
}

function logDirs(cluster, id, only) {
  const broker = cluster.brokers.get(id);
  if (!broker?.up) return failed('UNREACHABLE');
  if (broker.diskOffline) return { ok: true, value: [{ path: '/data', offline: true, sizes: new Map() }] };
  const sizes = new Map();
  const wanted = only ?? [...cluster.partitions()].map(([{ name }, , partition]) => ({ topic: name, partition }));
  for (const { topic, partition } of wanted) {
    const size = cluster.topics.get(topic)?.partitions[partition]?.sizes.get(id);
    if (size !== undefined) sizes.set(topic, (sizes.get(topic) ?? new Map()).set(partition, size));
  }
  const volume = { totalBytes: broker.totalBytes, usableBytes: broker.totalBytes - broker.otherBytes };
  return { ok: true, value: [{ path: '/data', offline: false, volume, sizes }, ...(broker.moreDirs ?? [])] };
}

function settingsOf(cluster, { brokers, topics, defaultSettings }, { type, name }, keys) {
  if (type === 'broker' && name !== '' && !cluster.brokers.get(Number(name))?.up) return failed('UNREACHABLE');
  const owner = type === 'topic' ? topics.get(name) : name === '' ? { settings: {} } : brokers.get(Number(name));
  if (!owner) return failed('UNKNOWN_TOPIC_OR_PARTITION');
  const inherited =
    type === 'topic'
      ? { ...TOPIC_DEFAULTS, ...cluster.topicDefaults }
      : { ...(name !== '' && BROKER_DEFAULTS), ...defaultSettings };
  const entries = Object.entries({ ...inherited, ...owner.settings })
    .filter(([key]) => keys?.includes(key) ?? true)
    .map(([key, value]) => {
      const own = key in owner.settings;
      return [
        key,
        { value, own, ...(own && !keys && key in inherited && key !== 'retention.ms' && { beneath: inherited[key] }) },
      ];
    });
  return { ok: true, value: Object.fromEntries(entries) };
}
