import { added } from '../domain/flight.ts';
import { flightsOf, type Job } from '../domain/job.ts';
import { type InHand, mayBegin, topicsOf } from './hand.ts';

/** A gate that stays shut for longer than this lets other jobs have their turn. */
const GATE_KEEPS_TURN_MS = 10_000;

/** With one writer for each cluster, locks need no storage: they follow from the open jobs, in order of approval. */
export function rivalsOf(hands: readonly InHand[], index: number, now: number) {
  const others = hands.filter((_, position) => position !== index);
  const ahead = hands.slice(0, index).filter((hand) => isPressing(hand, now));
  const claims = new Map<string, number>([
    ...ahead.flatMap((hand) =>
      hand.job.work.runs
        .filter(({ task }) => hand.tasks.has(task))
        .flatMap(({ task }) => topicsOf(hand, task).map((topic) => [topic, hand.job.id] as const)),
    ),
    ...others.flatMap(({ job }) => flightsOf(job).map(({ topic }) => [topic, job.id] as const)),
  ]);
  // An urgent job copies beside the last wave of one that it has paused.
  const urgent = hands[index]?.job.pacing.urgent === true;
  const copier =
    others.find(({ job }) => isCopying(job) && (!urgent || job.pacing.urgent)) ??
    ahead.find(({ job }) => job.totals.copies > 0);
  return { claims, copier: copier?.job.id };
}

const isCopying = ({ work }: Job): boolean =>
  work.runs.some(({ flights }) => flights.some((flight) => added(flight).length > 0));

/** Whether it would go on right now if nothing stood in its way. */
function isPressing({ job, attended }: InHand, now: number): boolean {
  const { runs, batch, restUntil = 0, next } = job.work;
  if (!attended || !mayBegin(job.state === 'approved' ? { ...job, state: 'running' } : job, now)) return false;
  if (runs.length > 0) return runs.some(({ held, awaits, flights }) => flights.length > 0 || !(held ?? awaits));
  return next < job.totals.tasks && now >= restUntil && now - (batch?.gateSince ?? now) < GATE_KEEPS_TURN_MS;
}
