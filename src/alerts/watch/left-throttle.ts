import type { Layout, Resource } from '../../domain/cluster.ts';
import { brokerResource, isRegistered, ownValue, resourceKey, topicResource, topicsOn } from '../../domain/seen.ts';
import { entryKey, THROTTLE_KEYS } from '../../domain/throttle.ts';
import type { Found, Scene, WatchRule } from './rule.ts';

/** Whoever moved partitions by hand gets this long to run `--verify`, or to start their next batch. */
const LEFT_AFTER_MS = 10 * 60_000;

export const throttleHolders = ({ topics, brokers }: Layout): Resource[] => [
  ...[...topics.keys()].map(topicResource),
  ...brokers.map(({ id }) => brokerResource(id)),
];

export const leftThrottle = {
  name: 'left-throttle',
  sees(scene, { subject, topic }) {
    if (scene.settings.get(subject)?.ok) return scene.moves?.length === 0;
    if (topic !== undefined) return !scene.topics.has(topic);
    // A broker that is away returns with its rate, unless it has been emptied and retired.
    const broker = Number(subject.split(':')[1]);
    return !isRegistered(scene, broker) && topicsOn(scene, [broker]).length === 0;
  },
  find(scene: Scene): Found[] {
    if (scene.moves?.length !== 0) return [];
    const ours = new Set(scene.ledger.filter(({ found }) => found === null).map(entryKey));
    return throttleHolders(scene).flatMap((resource) => {
      const subject = resourceKey(resource);
      const answer = scene.settings.get(subject);
      const isLeft = (key: string) =>
        answer?.ok && ownValue(answer.value, key) && !ours.has(entryKey({ resource, key }));
      if (!THROTTLE_KEYS[resource.type].some(isLeft)) return [];
      const topic = resource.type === 'topic' ? resource.name : undefined;
      const text = `${topic ?? `Broker ${resource.name}`} has a replication throttle, but nothing is moving. It can slow a broker's recovery.`;
      return { subject, topic, text, afterMs: LEFT_AFTER_MS };
    });
  },
} satisfies WatchRule;
