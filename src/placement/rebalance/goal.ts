import { type Board, copiedOn } from '../board.ts';
import { excessOf } from './bands.ts';
import { type Piles, pilesOn } from './blemishes.ts';
import type { Bound } from './bound.ts';

/** What a rebalance promises besides the bands. `budget` is the most weight that it should copy. */
export type Goal = { piles: Piles; tolerance: number; median: number; budget: number };

export const isMet = (board: Board, { piles, budget }: Goal): boolean =>
  copiedOn(board) <= budget && piles.count() === 0;

export function goalOf(board: Board, tolerance: number, boundFor: Bound): Goal {
  const weights = new Float64Array(board.drafts.length);
  board.drafts.forEach(({ weight }, at) => {
    weights[at] = weight;
  });
  const median = weights.sort()[(weights.length - 1) >> 1] ?? 0;
  const beganOutside = board.open.filter((host) => excessOf(host, host.before.load) > 0);
  const budget = 1.05 * boundFor((host) => host.band) + median * beganOutside.length;
  return { piles: pilesOn(board), tolerance, median, budget };
}
