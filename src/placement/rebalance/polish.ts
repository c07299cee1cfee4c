import { type Board, type Draft, entry, type Host, isCopied, isCopy, mayShift, shift } from '../board.ts';
import type { Dice } from '../dice.ts';
import { isOutside } from './bands.ts';
import { miscount, type Piles } from './blemishes.ts';
import type { Score } from './score.ts';

/** Less than this is rounding. */
const GAIN = 1e-3;
const PASSES = 8;

const isAmiss = (host: Host) => isOutside(host) || miscount(host, host.replicas) > 0;

/** Takes single shifts that lower the score: those that involve a host or a pile that is amiss, or undo a copy. */
export function descend({ open, drafts }: Board, piles: Piles, score: Score): void {
  const copied = drafts.filter(isCopied);
  for (let pass = 0, moved = true; moved && pass < PASSES; pass++) {
    moved = false;
    const amiss = open.filter(isAmiss);
    for (const draft of amiss.length > 0 ? drafts : copied) {
      for (const from of draft.hosts) {
        const copy = isCopy(draft, from);
        const misplaced = isAmiss(from) || (copy && piles.headroom(draft, from) < 0);
        const undone = copy ? bestShift(draft, from, draft.before, score) : undefined;
        const to = undone ?? bestShift(draft, from, misplaced ? open : amiss, score);
        if (to) shift(draft, from, to);
        moved ||= to !== undefined;
      }
    }
  }
}

function bestShift(draft: Draft, from: Host, choices: readonly Host[], score: Score): Host | undefined {
  let best: Host | undefined;
  let least = -GAIN;
  for (const to of choices) {
    const change = mayShift(draft, from, to) ? score.change(draft, from, to) : 0;
    if (change < least) [best, least] = [to, change];
  }
  return best;
}

/**
 * Finds what no single shift can: swaps, chains and copies that fit better. Each try makes a few random shifts
 * around a small circle of hosts, and is undone unless the score falls.
 */
export function shake({ open, drafts }: Board, score: Score, { roll, pick }: Dice, tries: number): void {
  // These only grow, so a draft may have left by the time that it is picked.
  const seen = new Map<Host, { natives: Draft[]; copies: Draft[] }>();
  const seenOn = (host: Host) => entry(seen, host, () => ({ natives: [], copies: [] }));
  const note = (draft: Draft, host: Host) => seenOn(host)[isCopy(draft, host) ? 'copies' : 'natives'].push(draft);
  const either = <T>(odds: number, likely: readonly T[], other: readonly T[]) =>
    likely.length > 0 && (other.length === 0 || roll() < odds) ? likely : other;
  for (const draft of drafts) for (const host of draft.hosts) note(draft, host);
  const amiss = open.filter(isAmiss);

  for (let left = tries; left > 0; left--) {
    const circle = [pick(either(0.5, amiss, open))];
    const shifts: { draft: Draft; from: Host; to: Host }[] = [];
    let change = 0;
    for (let step = 0; step < 6 && shifts.length < 4 && change >= -GAIN; step++) {
      const from = pick(either(0.8, circle, open));
      const held = either(0.5, seenOn(from).copies, seenOn(from).natives);
      if (held.length === 0) continue;
      const draft = pick(held);
      const others = circle.filter((host) => host !== from);
      const to = pick(either(0.5, isCopy(draft, from) ? draft.before : [], either(0.8, others, open)));
      if (!draft.hosts.includes(from) || !mayShift(draft, from, to)) continue;
      change += score.change(draft, from, to);
      shift(draft, from, to);
      shifts.push({ draft, from, to });
      circle.push(from, to);
    }
    if (change < -GAIN) for (const { draft, to } of shifts) note(draft, to);
    else for (const { draft, from, to } of shifts.reverse()) shift(draft, to, from);
  }
}
