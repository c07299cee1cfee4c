import { groupBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Jump, type Reading, readingKey } from '../../domain/watch.ts';
import { CONFIRM_MS, type Scene, type WatchRule } from './rule.ts';

export type Jumped = Jump & { partition: number };

/** A rule for one kind of jump. Those of one group and topic in one round are one event. */
export const jumpRule = (
  kind: Jump['kind'],
  tell: (reading: Reading, jumps: Jumped[]) => string,
  counts: (reading: Reading, jump: Jumped, scene: Scene) => boolean = () => true,
): WatchRule => ({
  name: kind,
  sees: ({ readers }) => readers !== undefined,
  find: (scene, { readings }) =>
    // Only a second look at the groups can confirm a jump.
    (scene.readers ? [...readings.values()] : []).flatMap((reading) => {
      const jumps = reading.positions
        .flatMap(({ partition, jump }) => (jump?.kind === kind ? { ...jump, partition } : []))
        .filter((jump) => scene.topics.get(reading.topic)?.id === reading.topicId && counts(reading, jump, scene));
      return Object.values(groupBy(jumps, ({ at }) => at)).map((together) => ({
        subject: readingKey(reading),
        topic: reading.topic,
        text: tell(reading, together),
        happenedAt: present(together[0]).at,
        afterMs: CONFIRM_MS,
      }));
    }),
});

export const distanceOf = (jumps: readonly Jump[]): number =>
  Math.abs(Number(jumps.reduce((sum, { from, to }) => sum + BigInt(to) - BigInt(from), 0n)));
