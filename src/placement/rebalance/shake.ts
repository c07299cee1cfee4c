import { type Board, type Draft, entry, type Host, isCopy, leftBy, mayShift, shift } from '../board.ts';
import type { Dice } from '../dice.ts';
import { isAmiss, type Piles } from './blemishes.ts';
import { GAIN, type Score } from './score.ts';

/** What a host has held. The lists only grow, so a draft may have left by the time that it is picked. */
type Shelf = { natives: Draft[]; copies: Draft[]; piled: Draft[] };

/**
 * Finds what no single shift can: swaps, chains and copies that fit better. Each try makes a few random shifts
 * around a small circle of hosts, and is undone unless the score falls.
 */
export function shake({ open, drafts }: Board, piles: Piles, score: Score, { roll, pick }: Dice, tries: number): void {
  const shelves = new Map<Host, Shelf>();
  const shelfOf = (host: Host) => entry(shelves, host, () => ({ natives: [], copies: [], piled: [] }));
  function shelve(draft: Draft, host: Host) {
    const kind = !isCopy(draft, host) ? 'natives' : piles.headroom(draft, host) < 0 ? 'piled' : 'copies';
    shelfOf(host)[kind].push(draft);
  }
  const either = <T>(odds: number, likely: readonly T[], other: readonly T[]) =>
    likely.length > 0 && (other.length === 0 || roll() < odds) ? likely : other;

  for (const draft of drafts) for (const host of draft.hosts) shelve(draft, host);
  const troubled = open.filter((host) => isAmiss(host) || shelfOf(host).piled.length > 0);

  for (let left = tries; left > 0; left--) {
    const circle = [pick(either(0.6, troubled, open))];
    const shifts: { draft: Draft; from: Host; to: Host }[] = [];
    let change = 0;
    for (let step = 0; step < 6 && shifts.length < 4 && change >= -GAIN; step++) {
      const from = pick(either(0.8, circle, open));
      const { natives, copies, piled } = shelfOf(from);
      const held = either(step === 0 ? 0.8 : 0.1, piled, either(0.5, copies, natives));
      if (held.length === 0) continue;
      const draft = pick(held);
      const others = circle.filter((host) => host !== from);
      const to = pick(either(0.5, isCopy(draft, from) ? leftBy(draft) : [], either(0.8, others, open)));
      if (!draft.hosts.includes(from) || !mayShift(draft, from, to)) continue;
      change += score.change(draft, from, to);
      shift(draft, from, to);
      shifts.push({ draft, from, to });
      circle.push(from, to);
    }
    if (change < -GAIN) for (const { draft, to } of shifts) shelve(draft, to);
    else for (const { draft, from, to } of shifts.reverse()) shift(draft, to, from);
  }
}
