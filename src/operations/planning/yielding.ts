import { type BrokerId, topicsIn } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { blocker, type Finding } from '../../domain/findings.ts';
import type { Flight } from '../../domain/flight.ts';
import { flightsOf, type Job } from '../../domain/job.ts';
import type { Seen } from '../../domain/seen.ts';
import { canRevert } from '../../steps/revert.ts';

/** An urgent drain has other jobs' moves reverted, so it plans from where they began. */
export function asIfReverted(seen: Seen, yielding: readonly Job[]): Pick<Seen, 'topics' | 'moves'> {
  const [topics, moves] = [new Map(seen.topics), new Map(seen.moves)];
  const isMoving = ({ topic, partition }: Flight) => seen.moves.get(topic)?.has(partition);
  for (const flight of yielding.flatMap(flightsOf).filter((known) => isMoving(known) && canRevert(known, seen))) {
    const { topic: name, partition, from } = flight;
    const topic = present(topics.get(name));
    const state = present(topic.partitions[partition]);
    const reverted = { ...state, replicas: from, isr: state.isr.filter((broker) => from.includes(broker)) };
    topics.set(name, { ...topic, partitions: topic.partitions.with(partition, reverted) });
    const others = [...present(moves.get(name))].filter(([number]) => number !== partition);
    if (others.length > 0) moves.set(name, new Map(others));
    else moves.delete(name);
  }
  return { topics, moves };
}

/** For a drain with nothing of its own to move. It makes no job, so nothing would give way to it. */
export const checkNoneArriving = (seen: Seen, yielding: readonly Job[], draining: readonly BrokerId[]): Finding[] =>
  yielding.flatMap((job) => {
    const arriving = flightsOf(job).filter(
      (flight) => flight.added.some((broker) => draining.includes(broker)) && canRevert(flight, seen),
    );
    const message = `job ${job.id} is copying it there, and this drain has nothing else to move. To take it back: cancel ${job.id}.`;
    return topicsIn(arriving).map((topic) => blocker('moving', topic, message));
  });
