import { type Board, type Draft, type Host, isCopied, isCopy, leftBy, mayShift, shift } from '../board.ts';
import { isAmiss, type Piles } from './blemishes.ts';
import { GAIN, type Score } from './score.ts';

const PASSES = 3;

/** Takes single shifts that lower the score: those that involve a host or a pile that is amiss, or undo a copy. */
export function descend({ open, drafts }: Board, piles: Piles, score: Score): void {
  const copied = drafts.filter(isCopied);
  for (let pass = 0, moved = true; moved && pass < PASSES; pass++) {
    moved = false;
    const needy = open.filter((host) => isAmiss(host) && host.load <= host.band.high);
    for (const draft of open.some(isAmiss) ? drafts : copied) {
      for (const from of draft.hosts) {
        const copy = isCopy(draft, from);
        const misplaced = (isAmiss(from) && from.load >= from.band.low) || (copy && piles.headroom(draft, from) < 0);
        const undone = copy ? bestShift(draft, from, leftBy(draft), score) : undefined;
        const to = undone ?? bestShift(draft, from, misplaced ? open : needy, score);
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
