import { union, zip } from 'es-toolkit';
import {
  brokerIds,
  type Layout,
  type Move,
  partitionKey,
  type Resource,
  type TopicPartition,
} from '../../domain/cluster.ts';
import { CORDON_KEY } from '../../domain/disk.ts';
import { Denied, Unreachable } from '../../domain/errors.ts';
import type { Answer, Edge, KafkaReader } from '../../domain/kafka.ts';
import { byPartition, type Logs, lower } from '../../domain/log.ts';
import { isOwnGroup } from '../../domain/migration.ts';
import { brokerResource, type Reader, resourceKey, type Seen, sizesIn, topicResource } from '../../domain/seen.ts';
import { THROTTLE_KEYS } from '../../domain/throttle.ts';

const TOPIC_KEYS = ['min.insync.replicas', 'cleanup.policy'];

export type Scope = {
  /** Without it, the whole cluster. */
  topics?: readonly string[];
  /** The topics whose settings matter; without it, all that are in scope. */
  focus?: (layout: Layout) => readonly string[];
  everySetting?: boolean;
  /** Not even the brokers' settings are read. */
  noSettings?: boolean;
  /** Topic settings to read besides the usual ones. Each costs a broker time for every topic. */
  settings?: readonly string[];
  /** Go on where Kafka will not list moves. Otherwise that ends the command, with the broker's words. */
  movesOptional?: boolean;
};

/** Two rounds of requests, however many topics there are. */
export async function observe(kafka: KafkaReader, scope: Scope = {}): Promise<Seen & { focus: readonly string[] }> {
  const [layout, moves] = await Promise.all([
    kafka.layout(scope.topics),
    unlessDenied(kafka.moves(), scope.movesOptional),
  ]);
  const focus = scope.focus?.(layout) ?? [...layout.topics.keys()];
  const brokers = brokerIds(layout);
  const read = async (resources: Resource[], keys?: string[]) =>
    scope.noSettings ? [] : zip(resources.map(resourceKey), await kafka.settings(resources, keys));

  const [logDirs, topicSettings, brokerSettings] = await Promise.all([
    kafka.logDirs(brokers, scope.topics && partitionsOf(layout)),
    read(focus.map(topicResource), scope.everySetting ? undefined : union(TOPIC_KEYS, scope.settings ?? [])),
    read(brokers.map(brokerResource), [CORDON_KEY, ...THROTTLE_KEYS.broker]),
  ]);
  return {
    ...layout,
    focus,
    logDirs,
    sizes: sizesIn({ ...layout, logDirs }),
    moves: byTopic(moves.value ?? []),
    movesUnknown: moves.denied,
    settings: new Map([...topicSettings, ...brokerSettings]),
  };
}

export const partitionsOf = ({ topics }: Layout, names: readonly string[] = [...topics.keys()]): TopicPartition[] =>
  names.flatMap((topic) => topics.get(topic)?.partitions.map((_, partition) => ({ topic, partition })) ?? []);

function byTopic(moves: readonly Move[]): Seen['moves'] {
  const topics = new Map<string, Map<number, Move>>();
  for (const move of moves) {
    topics.set(move.topic, (topics.get(move.topic) ?? new Map<number, Move>()).set(move.partition, move));
  }
  return topics;
}

export async function observeReaders(kafka: KafkaReader): Promise<Reader[]> {
  // A shrink keeps its positions as a group's offsets, and is nobody's reader.
  const groups = (await kafka.groups()).filter(({ id }) => !isOwnGroup(id));
  const idsOf = (share: boolean) => groups.flatMap(({ id, protocol }) => ((protocol === 'share') === share ? id : []));
  const [usual, shared] = await Promise.all([kafka.committed(idsOf(false)), kafka.committed(idsOf(true), 'share')]);
  return groups.map((group) => ({ ...group, committed: usual.get(group.id) ?? shared.get(group.id) ?? [] }));
}

export async function observeLogs(
  kafka: Pick<KafkaReader, 'offsets'>,
  partitions: readonly TopicPartition[],
): Promise<Logs> {
  const read = async (edge: Edge) => byPartition(await kafka.offsets(partitions, edge));
  // In this order, writes that arrive meanwhile cannot pass for an open transaction.
  const [starts, ends] = await Promise.all([read('start'), read('end')]);
  const stables = await read('stable');
  return new Map(
    partitions.flatMap(({ topic, partition }) => {
      const key = partitionKey({ topic, partition });
      const [start, end, stable] = [starts.get(key), ends.get(key), stables.get(key)];
      if (start === undefined || end === undefined || stable === undefined) return [];
      return [[key, { topic, partition, start: lower(start, end), end, stable: lower(stable, end) }] as const];
    }),
  );
}

/** For a call that some services lack or forbid. An outage still fails it, since that will pass. */
export const unlessDenied = <T>(
  read: Promise<T>,
  optional: boolean | undefined,
): Promise<{ value?: T; denied?: string }> =>
  read.then(
    (value) => ({ value }),
    (error: unknown) => {
      if (optional && error instanceof Denied) return { denied: error.message };
      throw error;
    },
  );

/** For evidence whose absence is itself an answer, rather than the end of the whole command or pass. */
export async function attempt<T>(read: () => Promise<T>): Promise<Answer<T>> {
  try {
    return { ok: true, value: await read() };
  } catch (error) {
    if (!(error instanceof Denied || error instanceof Unreachable)) throw error;
    const transient = error instanceof Unreachable;
    return { ok: false, failure: { code: transient ? 'UNREACHABLE' : 'DENIED', message: error.message, transient } };
  }
}

export const observeBrokerSettings = (kafka: KafkaReader, layout: Layout, keys: readonly string[]) =>
  kafka.settings(brokerIds(layout).map(brokerResource), keys);
