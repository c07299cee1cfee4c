import { ailingTopics, numbersOf } from '../../domain/cluster.ts';
import { agree, named, partitionsNamed } from '../../domain/wording.ts';
import { absentFrom, numbered, patienceWith } from './ailing.ts';
import type { Found, Scene, WatchRule } from './rule.ts';

export const offline = {
  name: 'offline',
  sees: () => true,
  find: (scene: Scene): Found[] =>
    ailingTopics(scene).flatMap((topic) => {
      const down = numbered(topic).filter(({ leader }) => leader === undefined);
      if (down.length === 0) return [];
      const where = partitionsNamed(numbersOf(down));
      const text = `${topic.name}: ${where} ${agree(down, 'is', 'are')} offline, with no leader on ${named('broker', absentFrom(down))}.`;
      return { subject: topic.name, topic: topic.name, text, ...patienceWith(down) };
    }),
} satisfies WatchRule;
