import { uniqBy, zip } from 'es-toolkit';
import { throttleHolders } from '../../alerts/watch/left-throttle.ts';
import type { Scene } from '../../alerts/watch/rule.ts';
import { ailingTopics, partitionKey, type Resource } from '../../domain/cluster.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import { type Bounds, byPartition, lower } from '../../domain/log.ts';
import { type Reader, resourceKey, topicResource } from '../../domain/seen.ts';
import { THROTTLE_KEYS } from '../../domain/throttle.ts';
import { attempt, observeReaders } from './observe.ts';

const KEYS = ['min.insync.replicas', ...THROTTLE_KEYS.topic, ...THROTTLE_KEYS.broker];

/**
 * The whole cluster, in a few requests to each broker. Only the layout is essential: `unread` says what else failed.
 * Every topic's settings are costly for a broker, so `earlier` ones can stand in, except for topics that lack a replica.
 */
export async function observeScene(
  kafka: KafkaReader,
  earlier?: Scene['settings'],
): Promise<Omit<Scene, 'ledger'> & { unread: string[] }> {
  const unread: string[] = [];
  async function optional<T>(read: () => Promise<T>): Promise<T | undefined> {
    const answer = await attempt(read);
    if (answer.ok) return answer.value;
    unread.push(answer.failure.message);
    return undefined;
  }

  const [layout, moves, groups] = await Promise.all([
    kafka.layout(),
    optional(() => kafka.moves()),
    optional(() => observeReaders(kafka)),
  ]);
  const readers = groups?.filter(({ protocol }) => protocol !== 'share');
  const resources = earlier ? ailingTopics(layout).map(({ name }) => topicResource(name)) : throttleHolders(layout);
  const [bounds = new Map<string, Bounds>(), settings = []] = await Promise.all([
    optional(() => readBounds(kafka, readers ?? [])),
    optional(() => readSettings(kafka, resources)),
  ]);
  return { ...layout, moves, readers, bounds, settings: new Map([...(earlier ?? []), ...settings]), unread };
}

const readSettings = async (kafka: KafkaReader, resources: readonly Resource[]) =>
  zip(resources.map(resourceKey), await kafka.settings(resources, KEYS));

async function readBounds(kafka: KafkaReader, readers: readonly Reader[]): Promise<Scene['bounds']> {
  const partitions = uniqBy(
    readers.flatMap(({ committed }) => committed),
    partitionKey,
  );
  const [starts, ends] = await Promise.all([
    kafka.offsets(partitions, 'start').then(byPartition),
    kafka.offsets(partitions, 'end').then(byPartition),
  ]);
  return new Map(
    [...ends].flatMap(([key, end]) => {
      const start = starts.get(key);
      return start === undefined ? [] : [[key, { start: lower(start, end), end }] as const];
    }),
  );
}
