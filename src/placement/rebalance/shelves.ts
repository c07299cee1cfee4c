import { minBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Board, type Draft, type Host, isCopy, leftBy, mayShift, shift } from '../board.ts';
import type { Dice } from '../dice.ts';

export type Shift = { draft: Draft; from: Host; to: Host };

/** What a host began with, whether or not it has left, and the copies that it has now. */
type Shelf = { natives: Draft[]; copies: Draft[] };

/** How many replicas on a shelf are considered for a swap. */
const GLANCE = 16;

/** Draws random shifts, not all of them allowed. Half redirect or undo a copy, since those cost nothing. */
export function shelvesOf({ hosts, open, drafts }: Board, { roll, pick }: Dice) {
  const shelves = hosts.map((): Shelf => ({ natives: [], copies: [] }));
  const shelfOf = (host: Host) => present(shelves[host.index]);
  for (const draft of drafts) {
    for (const host of draft.before) shelfOf(host).natives.push(draft);
    for (const host of draft.hosts) if (isCopy(draft, host)) shelfOf(host).copies.push(draft);
  }

  function either(host: Host): readonly Draft[] {
    const { natives, copies } = shelfOf(host);
    return copies.length > 0 && (natives.length === 0 || roll() < 0.5) ? copies : natives;
  }

  function someOf(among: readonly Draft[]): readonly Draft[] {
    const start = Math.floor(roll() * Math.max(0, among.length - GLANCE + 1));
    return among.slice(start, start + GLANCE);
  }

  function outOf(from: Host, among = either(from)): Shift | undefined {
    const draft = among[Math.floor(roll() * among.length)];
    if (!draft?.hosts.includes(from)) return undefined;
    return { draft, from, to: pick(draft.copies > 0 && roll() < 0.5 ? leftBy(draft) : open) };
  }

  return {
    copiesOn: (host: Host): readonly Draft[] => shelfOf(host).copies,

    outOf,
    anywhere: () => outOf(pick(open)),

    into(to: Host): Shift | undefined {
      const among = roll() < 0.25 ? shelfOf(to).natives : either(pick(open));
      const draft = among[Math.floor(roll() * among.length)];
      return draft && { draft, from: pick(draft.hosts), to };
    },

    /** For a shift that has been made: a replica within half of its weight that may go the other way. */
    inReturnFor({ draft, from, to }: Shift): Shift | undefined {
      const gap = (other: Draft) => Math.abs(other.weight - draft.weight);
      const fits = (other: Draft) =>
        gap(other) < draft.weight / 2 && other !== draft && other.hosts.includes(to) && mayShift(other, to, from);
      const { natives, copies } = shelfOf(to);
      const nearest = minBy([...someOf(copies), ...someOf(natives)].filter(fits), gap);
      return nearest && { draft: nearest, from: to, to: from };
    },

    make({ draft, from, to }: Shift): void {
      const { copies } = shelfOf(from);
      if (isCopy(draft, from)) copies.splice(copies.indexOf(draft), 1);
      if (isCopy(draft, to)) shelfOf(to).copies.push(draft);
      shift(draft, from, to);
    },
  };
}
