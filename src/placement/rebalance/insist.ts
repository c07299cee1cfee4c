/**
 * The last resort, for a plan that copies too much or has blemishes. Every rule has a fine, and a shift is made if it
 * lowers the fines in all. Where none does, the broken rule's fine rises until breaking another is cheaper, and that
 * one is mended in its turn. So the search walks through worse plans, along chains too long to find by chance.
 */
import { sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Board, type Host, mayShift, shift } from '../board.ts';
import { diceOf } from '../dice.ts';
import type { Span } from './bands.ts';
import { type Breach, type Fines, finesOn } from './fines.ts';
import type { Goal } from './goal.ts';
import { GAIN } from './score.ts';
import type { Shift } from './shelves.ts';

/** `change` is what the shifts would add to the fines. */
type Remedy = { shifts: Shift[]; change: number };

/** Effort is counted in shifts weighed, never in time, so that a slow machine makes the same plan. */
const EFFORT = { most: 4_000_000, perPartition: 10_000 };
const SAMPLES = 60;
const RISE = 1.2;
/** How often one fine may rise before a fresh start. Some plans need many short searches and some a long one. */
const PATIENCE = [30, 30, 60, 30, 30, 60, 500];

/**
 * Leaves every host in its span, where it must begin. Ends with the least copying over the budget that it found, and
 * then the fewest blemishes, so never worse than it began. It spends `part` of the usual effort.
 */
export function insist(unordered: Board, { piles, budget }: Goal, spanOf: (host: Host) => Span, part = 1): void {
  const board = { ...unordered, drafts: unordered.named };
  let effort = part * Math.min(EFFORT.most, EFFORT.perPartition * board.drafts.length);
  const dice = diceOf(0);
  for (let start = 0; effort > 0; start++) {
    const patience = present(PATIENCE[start % PATIENCE.length]);
    // Setting out is work too.
    effort = search(finesOn(board, piles, spanOf, dice), budget, patience, effort - board.drafts.length);
  }
}

/** Returns the effort that is left for a fresh start. */
function search(fines: Fines, budget: number, patience: number, allowed: number): number {
  const sinceBest: Shift[] = [];
  let best = { over: Infinity, blemishes: Infinity };
  let effort = allowed;
  for (let highest = 0; effort > 0 && highest < patience; ) {
    let breaches = fines.outside();
    if (breaches.length === 0) {
      const [over, blemished] = [Math.max(0, fines.copied() - budget), fines.blemished()];
      const blemishes = sumBy(blemished, (breach) => breach.replicas);
      if (over < best.over || (over === best.over && blemishes < best.blemishes)) {
        best = { over, blemishes };
        sinceBest.length = 0;
      }
      breaches = over > 0 ? [fines.overspent] : blemished;
      if (breaches.length === 0) return 0;
    }
    for (const breach of breaches) {
      const remedy = bestRemedy(breach, fines);
      if (remedy) {
        sinceBest.push(...remedy);
        for (const one of remedy) fines.make(one);
      } else {
        breach.fine.amount *= RISE;
        highest = Math.max(highest, ++breach.fine.rises);
      }
    }
    effort -= SAMPLES * breaches.length;
  }
  for (const { draft, from, to } of sinceBest.reverse()) shift(draft, to, from);
  return effort;
}

function bestRemedy({ draw }: Breach, fines: Fines): Shift[] | undefined {
  let best: Remedy | undefined;
  for (let left = SAMPLES; left > 0; left--) {
    const drawn = draw();
    if (!drawn || !mayShift(drawn.draft, drawn.from, drawn.to)) continue;
    const remedy = remedyFrom(drawn, fines);
    if (remedy.change < (best?.change ?? -GAIN)) best = remedy;
  }
  return best?.shifts;
}

/** Among full brokers a replica seldom moves alone with profit, so it is also tried in a swap. */
function remedyFrom(first: Shift, fines: Fines): Remedy {
  const { draft, from, to } = first;
  const change = fines.change(first);
  shift(draft, from, to);
  const back = fines.inReturnFor(first);
  const further = back ? fines.change(back) : 0;
  shift(draft, to, from);
  return back && further < 0 ? { shifts: [first, back], change: change + further } : { shifts: [first], change };
}
