import { flightsOf, type Job } from '../domain/job.ts';
import { type InHand, mayBegin } from './hand.ts';

/** A gate that stays shut for longer than this lets other jobs have their turn. */
const GATE_KEEPS_TURN_MS = 10_000;

/** The job that has a topic, and the one whose turn it is to copy, if not this one. */
export type Rivals = { claimant: (topic: string) => number | undefined; copier: number | undefined };

/** With one writer for each cluster, locks need no storage: they follow from the open jobs, in order of precedence. */
export function rivalsOf(hands: readonly InHand[], index: number, now: number): Rivals {
  const others = hands.filter((_, position) => position !== index);
  const urgent = hands[index]?.job.pacing.urgent === true;
  const first = urgent ? undefined : others.find(({ job }) => isUrgent(job))?.job.id;
  if (first !== undefined) return { claimant: () => first, copier: first };

  const movers = (among: readonly InHand[]) =>
    among.flatMap(({ job }) => flightsOf(job).map(({ topic }) => [topic, job.id] as const));
  const moving = new Map(movers(hands));
  const ahead = hands.slice(0, index).filter((hand) => isPressing(hand, moving, now));
  const claims = new Map([
    ...ahead.flatMap(({ job }) => job.work.runs.map(({ name }) => [name, job.id] as const)),
    ...movers(others),
  ]);
  // An urgent job copies beside the last wave of one that it has paused.
  const copier =
    others.find(({ job }) => isCopying(job) && (!urgent || job.pacing.urgent)) ??
    ahead.find(({ job }) => job.totals.copies > 0);
  return { claimant: (topic) => claims.get(topic), copier: copier?.job.id };
}

export const isUrgent = ({ pacing, state }: Job): boolean => pacing.urgent === true && state === 'running';

const isCopying = ({ work }: Job): boolean =>
  work.runs.some(({ flights }) => flights.some((flight) => flight.added.length > 0));

/** Whether it would go on right now if nothing stood in its way. */
function isPressing({ job, attended }: InHand, moving: ReadonlyMap<string, number>, now: number): boolean {
  const { runs, batch, restUntil = 0, next } = job.work;
  if (!attended || !mayBegin(job.state === 'approved' ? { ...job, state: 'running' } : job, now)) return false;
  if (runs.length > 0)
    return runs.some(
      ({ name, held, awaits, forwarding, flights }) =>
        flights.length > 0 || !(held ?? awaits ?? forwarding ?? moving.has(name)),
    );
  return next < job.totals.tasks && now >= restUntil && now - (batch?.gateSince ?? now) < GATE_KEEPS_TURN_MS;
}
