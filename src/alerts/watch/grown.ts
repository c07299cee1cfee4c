import type { WatchRule } from './rule.ts';

export const grown: WatchRule = {
  name: 'grown',
  sees: () => true,
  find: (_scene, { topics }) =>
    [...topics.values()].flatMap(({ name, partitions, grown: change, goneAt }) => {
      if (!change || goneAt !== undefined) return [];
      const text = `${name} went from ${change.from} to ${partitions} partitions outside Steward. Keys now map to other partitions.`;
      return { subject: name, topic: name, text, happenedAt: change.at, afterMs: 0 };
    }),
};
