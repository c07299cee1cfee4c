import { ailingTopics, numbersOf, partitionKey, partitionsIn } from '../../domain/cluster.ts';
import { resourceKey, topicResource, without } from '../../domain/seen.ts';
import { agree, named, partitionsNamed } from '../../domain/wording.ts';
import { minIsrIn } from '../../steps/min-isr.ts';
import { absentFrom, numbered, patienceWith } from './ailing.ts';
import type { Found, Scene, WatchRule } from './rule.ts';

const settingsIn = ({ settings }: Scene, topic: string) => settings.get(resourceKey(topicResource(topic)));

export const belowMinIsr = {
  name: 'below-min-isr',
  sees(scene, { subject }) {
    const partitions = partitionsIn(scene, subject);
    if (partitions.every(({ replicas, isr }) => isr.length === replicas.length)) return true;
    return scene.moves !== undefined && settingsIn(scene, subject)?.ok === true;
  },
  find(scene: Scene): Found[] {
    if (!scene.moves) return [];
    const adding = new Map(scene.moves.map((move) => [partitionKey(move), move.adding]));
    return ailingTopics(scene).flatMap((topic) => {
      const { name } = topic;
      const least = minIsrIn(settingsIn(scene, name));
      // A replica that is still being copied was never there to lose.
      const short = numbered(topic)
        .map((state) => {
          const copying = without(adding.get(partitionKey({ topic: name, ...state })) ?? [], state.isr);
          return { ...state, replicas: without(state.replicas, copying) };
        })
        .filter(({ leader, replicas, isr }) => leader !== undefined && isr.length < Math.min(least, replicas.length));
      if (short.length === 0) return [];
      const where = partitionsNamed(numbersOf(short));
      const text = `${name}: ${where} ${agree(short, 'is', 'are')} below min.insync.replicas=${least} without ${named('broker', absentFrom(short))}, so writes with acks=all fail.`;
      return { subject: name, topic: name, text, ...patienceWith(short) };
    });
  },
} satisfies WatchRule;
