import { numbersOf } from '../../domain/cluster.ts';
import { readingKey } from '../../domain/watch.ts';
import { partitionsNamed } from '../../domain/wording.ts';
import { committedByTopic } from './readings.ts';
import { CONFIRM_MS, groupName, type WatchRule } from './rule.ts';

export const leftoverOffsets: WatchRule = {
  name: 'leftover-offsets',
  sees: ({ readers }) => readers !== undefined,
  find: ({ readers }, { topics }) =>
    committedByTopic(readers).flatMap(({ group, topic, offsets }) => {
      const job = topics.get(topic)?.deletedBy;
      if (job === undefined) return [];
      const where = partitionsNamed(numbersOf(offsets));
      const text = `${groupName(group)} still has an offset for ${where} of ${topic}, which job ${job} deleted. It would skip records in a new topic of that name.`;
      return { subject: readingKey({ group, topic }), topic, text, afterMs: CONFIRM_MS };
    }),
};
