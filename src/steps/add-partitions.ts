import * as z from 'zod';
import { Replicas } from '../domain/cluster.ts';
import { courseOf } from '../domain/flight.ts';
import { replicasOf, sameOrder } from '../domain/seen.ts';
import { count, replicaList } from '../domain/wording.ts';
import { deadDependencies } from './move-checks.ts';
import { heldBy, type StepKind, send } from './step.ts';

export const AddPartitions = z.object({
  kind: z.literal('addPartitions'),
  topic: z.string(),
  from: z.array(Replicas),
  added: z.array(Replicas),
});
export type AddPartitions = z.infer<typeof AddPartitions>;

export const addPartitions: StepKind<AddPartitions> = {
  check({ topic, from, added }, _run, turn) {
    const { seen } = turn;
    // Kafka would allow it, and give the new partitions both ends of the move.
    if (seen.moves.has(topic)) return { state: 'conflict', reason: 'another reassignment is moving it' };

    const today = replicasOf(seen, topic);
    const to = [...from, ...added];
    if (today.length !== from.length && today.length !== to.length) {
      const reason = `it has ${count(today.length, 'partition')} now, and the plan was made for ${from.length}`;
      return { state: 'conflict', reason };
    }
    for (const [partition, replicas] of today.entries()) {
      const expected = to[partition] ?? [];
      if (sameOrder(replicas, expected)) continue;
      const reason = `partition ${partition} is on ${replicaList(replicas)} now, not ${replicaList(expected)} as the plan expects`;
      return { state: 'conflict', reason };
    }
    if (today.length === to.length) return { state: 'done' };

    const courses = added.map((replicas, index) => courseOf(topic, from.length + index, [], replicas));
    const brokers = deadDependencies(courses, seen);
    if (brokers.length > 0) return heldBy('a broker that its new partitions need is down', brokers);
    return send([{ kind: 'addPartitions', item: { topic, count: to.length, added } }], turn);
  },
  describe: ({ from, added }) => `partitions ${from.length} → ${from.length + added.length}`,
  needs: () => ({ moves: true }),
  receivers: ({ added }) => added.flat(),
  repartitions: true,
  irreversible: () => 'Kafka cannot remove partitions once they are added.',
};
