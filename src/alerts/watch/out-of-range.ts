import { type Offset, partitionKey } from '../../domain/cluster.ts';
import type { Bounds } from '../../domain/log.ts';
import { readingKey } from '../../domain/watch.ts';
import { isStranded } from './position.ts';
import { committedByTopic } from './readings.ts';
import {
  CONFIRM_MS,
  eachPartition,
  type Found,
  groupName,
  type Past,
  recordRange,
  type Scene,
  type WatchRule,
} from './rule.ts';

/** A live consumer's commit trails its reading, and so can trail retention. */
const STRANDED_AFTER_MS = 25_000;

function offsetsWhere({ readers, bounds }: Scene, test: (at: Offset, log: Bounds, group: string) => boolean) {
  return committedByTopic(readers).flatMap(({ group, topic, offsets }) => {
    const wrong = offsets.flatMap((offset) => {
      const log = bounds.get(partitionKey(offset));
      return log && test(offset, log, group) ? { ...offset, ...log } : [];
    });
    return wrong.length > 0 ? { group, topic, wrong, subject: readingKey({ group, topic }) } : [];
  });
}

const sees: WatchRule['sees'] = ({ readers, bounds }, { subject }) =>
  readers !== undefined &&
  readers
    .filter(({ id }) => subject.endsWith(id))
    .every(({ id: group, committed }) =>
      committed.every((at) => bounds.has(partitionKey(at)) || readingKey({ group, topic: at.topic }) !== subject),
    );

export const pastEnd = {
  name: 'past-end',
  sees,
  find: (scene: Scene): Found[] =>
    offsetsWhere(scene, ({ offset }, { end }) => BigInt(offset) > end).map(({ group, topic, wrong, subject }) => {
      const places = eachPartition(wrong, ({ offset, end }) => `at ${offset} (the log ends at ${end})`);
      const text = `${groupName(group)} is past the end of ${topic}: ${places}. It shows no lag, and can skip what is written up to there.`;
      return { subject, topic, text, afterMs: CONFIRM_MS };
    }),
} satisfies WatchRule;

/** With a memory, it leaves out what the approver of a purge has already accepted. */
export const beforeStart = {
  name: 'before-start',
  sees,
  find(scene: Scene, past?: Past): Found[] {
    const accepted = ({ topic, partition }: Offset, group: string) =>
      past?.readings
        .get(readingKey({ group, topic }))
        ?.positions.some((known) => known.partition === partition && known.stranded === 'by-job');
    const stranded = offsetsWhere(scene, (at, log, group) => isStranded(at.offset, log) && !accepted(at, group));
    return stranded.map(({ group, topic, wrong, subject }) => {
      const lost = eachPartition(wrong, ({ offset, start }) => recordRange(BigInt(offset), start));
      const text = `${groupName(group)} is before the start of ${topic}. Deleted before it got there: ${lost}.`;
      const causes = wrong.map(({ partition, offset }) => `${partition}:${offset}`);
      return { subject, topic, text, afterMs: STRANDED_AFTER_MS, causes };
    });
  },
} satisfies WatchRule;
