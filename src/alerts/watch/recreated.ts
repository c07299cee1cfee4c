import { count } from '../../domain/wording.ts';
import type { WatchRule } from './rule.ts';

export const recreated: WatchRule = {
  name: 'recreated',
  sees: () => true,
  find: (scene, { topics }) =>
    [...topics.values()].flatMap(({ name, reborn }) => {
      const partitions = scene.topics.get(name)?.partitions;
      if (!reborn || !partitions) return [];
      const shape = `${count(partitions.length, 'partition')} of ${count(partitions[0]?.replicas.length ?? 0, 'replica')}`;
      const text =
        reborn.deletedBy === undefined
          ? `${name} was deleted and created again, with ${shape}. The old one's records and offsets are gone.`
          : `${name}, which job ${reborn.deletedBy} deleted, came back with ${shape}. A client that still uses it may have created it.`;
      return { subject: name, topic: name, text, happenedAt: reborn.at, afterMs: 0 };
    }),
};
