/**
 * Where partitions are coarse the bands are not promised, but the budget and the spread of topics still are. So the
 * bands are widened by a growing margin until those two can be kept.
 *
 * Each run has a fresh budget, and could creep a little further. To stop that, a plan that gives up a margin is run
 * only if it gains many times as much, which what is left for a second run seldom does.
 */
import { assign, type Board, bookmark, copiedOn, type Host, isCopied } from '../board.ts';
import { excessOf, reachedBy } from './bands.ts';
import { astray } from './blemishes.ts';
import { type Goal, isMet } from './goal.ts';
import { insist } from './insist.ts';

/** Multiples of the grace. The first leaves half of it for growth. */
const MARGINS = [0.5, 1, 1.5, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45, 64];

/** The part of a full search that each margin gets. Each goes on from where the last one ended. */
const EFFORT = 0.2;

/** Both are fractions of a share. */
const gainNeededFor = (margin: number) => Math.min(8 * margin, 0.2);

/** Questions about the board as it stands. */
export type Tests = {
  /** Whether it repairs a rack, or brings some host nearer to its band by this part of a share. */
  isWorthIt: (gain: number) => boolean;
  /** Whether a second run would copy nothing. */
  isFinal: () => boolean;
};

/**
 * Meets the goal short of the bands, if need be by moving nothing, and returns the hosts that this holds back.
 * If it cannot, the board is left as it was.
 */
export function retreat(board: Board, goal: Goal, grace: number, { isWorthIt, isFinal }: Tests): Set<Host> | undefined {
  const { open, drafts } = board;
  // A new broker's count is often out of reach, so for that alone only the narrowest margins are tried.
  const forCounts = isMet(board, goal);
  const isKept = (aim: Goal) =>
    isMet(board, aim) && !(forCounts && open.some((host) => astray(host, host.replicas) > 0));
  if (isKept(goal)) return undefined;
  const leastShare = Math.min(...open.map((host) => host.band.share));
  if (grace === 0 || drafts.every(({ weight }) => weight <= goal.tolerance * leastShare)) return undefined;

  const [restore, nearest] = [bookmark(drafts), open.map((host) => excessOf(host, host.load))];
  let aim = goal;
  for (const margin of (forCounts ? MARGINS.slice(0, 4) : MARGINS).map((times) => times * grace)) {
    const needed = gainNeededFor(margin);
    if (isWorthIt(needed)) insist(board, aim, (host) => reachedBy(host, Math.floor(margin * host.band.share)), EFFORT);
    if (!isWorthIt(needed)) for (const draft of drafts) assign(draft, draft.before);
    if (!isKept(aim)) continue;
    // Leaving a new broker empty would break a promise too, and a plainer one.
    if (!drafts.some(isCopied) && open.some((host) => astray(host, host.replicas) > 0)) break;
    if (isFinal()) return new Set(open.filter((host, at) => excessOf(host, host.load) > (nearest[at] ?? 0)));
    // So little is left that a second run could afford it.
    aim = { ...goal, budget: 0.95 * copiedOn(board) };
  }
  restore();
  return undefined;
}
