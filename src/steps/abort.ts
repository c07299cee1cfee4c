import * as z from 'zod';
import { Replicas } from '../domain/cluster.ts';
import { courseOf, launch } from '../domain/flight.ts';
import { count, partitionsNamed } from '../domain/wording.ts';
import { positionOf } from './position.ts';
import { NO_SAFE_REVERT, revert } from './revert.ts';
import { type StepKind, send } from './step.ts';

/** Cancels moves that no job owns: exactly the ones that the plan showed, should they still be running. */
export const Abort = z.object({
  kind: z.literal('abort'),
  topic: z.string(),
  moves: z.array(z.object({ partition: z.int(), from: Replicas, to: Replicas })),
});
export type Abort = z.infer<typeof Abort>;

export const abort: StepKind<Abort> = {
  check({ topic, moves }, run, turn) {
    const { seen, now } = turn;
    const flights = moves.map(({ partition, from, to }) => ({
      ...launch(courseOf(topic, partition, from, to), seen, now),
      // The plan saw each of them running.
      listed: true,
    }));
    const at = (position: string) =>
      flights.filter((flight) => positionOf(flight, seen) === position).map(({ partition }) => partition);

    const { unsettled, kept, writes } = revert(flights, seen, now, run.sent?.at ?? 0);
    if (unsettled.length > 0) return send(writes, turn);
    if (kept.length > 0) return { state: 'blocked', reason: `${partitionsNamed(at('moving'))}: ${NO_SAFE_REVERT}` };
    if (at('foreign').length > 0) {
      return { state: 'conflict', reason: `a different reassignment is now moving ${partitionsNamed(at('foreign'))}` };
    }
    return { state: 'done', note: at('to').length > 0 ? `${partitionsNamed(at('to'))} had already moved` : undefined };
  },
  describe: ({ moves }) => `cancel ${count(moves.length, 'move')}`,
  needs: () => ({ moves: true }),
  onlyPlaces: () => true,
  irreversible: () => 'What a cancelled move has copied so far is thrown away.',
};
