import * as z from 'zod';
import { isLive } from '../domain/seen.ts';
import { count, partitionsNamed } from '../domain/wording.ts';
import { type StepKind, send } from './step.ts';

/** Hands each partition to its preferred leader, which Kafka would otherwise do minutes later, or never. */
export const Elect = z.object({
  kind: z.literal('elect'),
  topic: z.string(),
  leaders: z.array(z.object({ partition: z.int(), leader: z.int() })),
});
export type Elect = z.infer<typeof Elect>;

export const elect: StepKind<Elect> = {
  check({ topic, leaders }, _run, turn) {
    const { seen } = turn;
    const due: number[] = [];
    const unready: number[] = [];
    for (const { partition, leader } of leaders) {
      const state = seen.topics.get(topic)?.partitions[partition];
      if (state?.replicas[0] !== leader) {
        return { state: 'conflict', reason: `broker ${leader} is not the preferred leader of partition ${partition}` };
      }
      if (state.leader !== leader) (state.isr.includes(leader) && isLive(seen, leader) ? due : unready).push(partition);
    }
    const writes = due.map((partition) => ({ kind: 'elect' as const, item: { topic, partition } }));
    if (writes.length > 0) return send(writes, turn);
    if (unready.length === 0) return { state: 'done' };
    return { state: 'done', note: `no election for ${partitionsNamed(unready)}: the preferred leader is not in sync` };
  },
  describe: ({ leaders }) => `elect ${count(leaders.length, 'leader')}`,

  onlyPlaces: () => true,
};
