import { meanBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { assign, type Board, copiedOn, type Draft, isCopied, largestFirst } from '../board.ts';
import { diceOf } from '../dice.ts';
import { excessOf, isOutside, reachedBy } from './bands.ts';
import { isAmiss, type Piles, pilesOn } from './blemishes.ts';
import { lowerBoundOn } from './bound.ts';
import { descend } from './descend.ts';
import { insist } from './insist.ts';
import { unstack } from './lumps.ts';
import { relay } from './relay.ts';
import { scoreOf } from './score.ts';
import { shake } from './shake.ts';
import { isFree, isTidy, isUseful, sweep } from './sweep.ts';

type Style = {
  /** Pieces above this part of a share are offered before the rest. */
  lump: number;
  /** Whether it will copy more to keep topics spread and counts fair. */
  tidy: boolean;
};

/** Tried in turn until one keeps every promise, which the first usually does. */
const STYLES: readonly Style[] = [
  { lump: 0.2, tidy: true },
  { lump: 0.03, tidy: true },
  { lump: 0.1, tidy: false },
  { lump: Infinity, tidy: true },
  { lump: 0.1, tidy: true },
  { lump: Infinity, tidy: false },
];

/** Effort is counted in work, never in time, so that a slow machine makes the same plan. */
const EFFORT = 200_000;
const SHAKES = 20_000;

/** `budget` is the most weight that the plan should copy. */
type Goal = { piles: Piles; tolerance: number; median: number; budget: number };

/** Brings the open hosts into their bands, copying as little as it can. */
export function level(unordered: Board, tolerance: number, grace: number): void {
  const board = { ...unordered, drafts: unordered.named };
  const goal = goalOf(board, tolerance);
  const turns = Math.min(STYLES.length, Math.ceil(EFFORT / board.drafts.length));
  if (turns === 1 ? attempt(board, goal, 0) : keepBest(board, goal, turns)) return;

  const { piles, budget } = goal;
  insist(board, piles, budget, reachedBy);
  if (copiedOn(board) <= budget || fitsWithGrace(board, goal, grace)) return;
  // The bound cannot always be reached, and then a little more is no reason to keep a blemish.
  insist(board, piles, 1.01 * copiedOn(board), reachedBy);
}

/** Where partitions are coarse, the last bytes can cost many times their size. Within the grace they are not worth it. */
function fitsWithGrace(board: Board, { piles, tolerance, budget }: Goal, grace: number): boolean {
  const leastShare = Math.min(...board.open.map((host) => host.band.share));
  if (grace === 0 || board.drafts.every(({ weight }) => weight <= tolerance * leastShare)) return false;
  const restore = bookmark(board.drafts);
  insist(board, piles, budget, (host) => reachedBy(host, Math.floor(grace * host.band.share)));
  if (copiedOn(board) <= budget) return true;
  restore();
  return false;
}

function goalOf(board: Board, tolerance: number): Goal {
  const weights = new Float64Array(board.drafts.length);
  for (const { index, weight } of board.drafts) weights[index] = weight;
  const median = weights.sort()[(weights.length - 1) >> 1] ?? 0;
  const beganOutside = board.open.filter((host) => excessOf(host, host.before.load) > 0);
  const budget = 1.05 * lowerBoundOn(board)((host) => host.band) + median * beganOutside.length;
  return { piles: pilesOn(board), tolerance, median, budget };
}

/** Says whether the best keeps every promise. */
function keepBest(board: Board, goal: Goal, turns: number): boolean {
  const { piles, tolerance, budget } = goal;
  const restart = bookmark(board.drafts);
  let best = { total: Infinity, restore: restart };
  for (let turn = 0; turn < turns; turn++) {
    restart();
    if (attempt(board, goal, turn)) return true;
    const copied = copiedOn(board);
    const burden = scoreOf(board, piles, tolerance, true).burden();
    const total = copied + burden + (board.open.some(isOutside) ? budget : 0) + (copied > budget ? budget / 4 : 0);
    if (total < best.total) best = { total, restore: bookmark(board.drafts) };
  }
  best.restore();
  return false;
}

/** Says whether it keeps every promise. */
function attempt(board: Board, { piles, tolerance, median, budget }: Goal, turn: number): boolean {
  const { open, drafts } = board;
  const { lump, tidy } = present(STYLES[turn]);
  const dice = diceOf(turn);
  const share = meanBy(open, (host) => host.band.share);
  const lumps = drafts.filter(({ weight }) => weight > lump * share).sort(largestFirst);
  const rest = lumps.length > 0 ? drafts.filter(({ weight }) => !(weight > lump * share)) : drafts;
  const offer = { drafts: lumps.concat(dice.shuffle(rest)), overshoot: median, admits: isUseful };

  unstack(board, lumps);
  sweep(open, { drafts: dice.shuffle(drafts.filter(isCopied)), overshoot: Infinity, admits: isFree });
  if (tidy) sweep(open, { ...offer, admits: isTidy(piles) });
  sweep(open, offer);
  if (open.some(isOutside))
    sweep(open, { ...offer, drafts: drafts.toSorted(largestFirst).reverse(), overshoot: Infinity });
  relay(open, offer.drafts);

  const isKept = () => !open.some(isAmiss) && copiedOn(board) <= budget && piles.count() === 0;
  // Among very many partitions the sweeps find close fits, which leaves a search nothing to save.
  if (drafts.length > SHAKES && isKept()) return true;
  const score = scoreOf(board, piles, tolerance, tidy);
  const sorted = { ...board, drafts: drafts.toSorted(largestFirst) };
  descend(sorted, piles, score);
  shake(board, piles, score, dice, Math.min(SHAKES, 200 * drafts.length));
  descend(sorted, piles, score);
  return isKept();
}

/** Returns a function that puts every draft back where it is now. */
function bookmark(drafts: readonly Draft[]): () => void {
  const saved = drafts.map((draft) => ({ draft, hosts: draft.hosts.slice() }));
  return () => {
    for (const { draft, hosts } of saved) assign(draft, hosts);
  };
}
