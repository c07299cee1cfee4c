import * as z from 'zod';
import { Replicas } from '../domain/cluster.ts';
import { courseOf } from '../domain/flight.ts';
import { replicasOf, sameOrder } from '../domain/seen.ts';
import { count } from '../domain/wording.ts';
import { deadDependencies } from './move-checks.ts';
import { heldBy, type StepKind, send } from './step.ts';

export const CreateTopic = z.object({
  kind: z.literal('createTopic'),
  topic: z.string(),
  assignment: z.array(Replicas),
  settings: z.record(z.string(), z.string()),
});
export type CreateTopic = z.infer<typeof CreateTopic>;

export const createTopic: StepKind<CreateTopic> = {
  check({ topic, assignment, settings }, run, turn) {
    const { seen } = turn;
    if (seen.topics.has(topic)) {
      const today = replicasOf(seen, topic);
      const asPlanned =
        today.length === assignment.length && today.every((list, at) => sameOrder(list, assignment[at] ?? []));
      if (asPlanned && run.stepsStarted > run.step) return { state: 'done' };
      return { state: 'conflict', reason: `someone else has created it, with ${count(today.length, 'partition')}` };
    }
    const courses = assignment.map((replicas, at) => courseOf(topic, at, [], replicas));
    const brokers = deadDependencies(courses, seen);
    if (brokers.length > 0) return heldBy('a broker that it needs is down', brokers);
    return send([{ kind: 'createTopic', item: { topic, assignment, settings } }], turn);
  },
  describe: ({ assignment }) =>
    `create ${count(assignment.length, 'partition')} of ${count(assignment[0]?.length ?? 0, 'replica')}`,
  irreversible: () => 'A new topic stays until it is deleted, and its name is then barred for 7 days.',
  receivers: ({ assignment }) => assignment.flat(),
  verb: 'create',
};
