import { meanBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Board, bookmark, copiedOn, isCopied, largestFirst } from '../board.ts';
import { diceOf } from '../dice.ts';
import { isOutside } from './bands.ts';
import { isAmiss } from './blemishes.ts';
import { descend } from './descend.ts';
import { type Goal, isMet } from './goal.ts';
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
  /** Whether lumps may take a host deep into its band, so that fewer small pieces need to move. */
  bold?: true;
};

/** Tried in turn until one keeps every promise, which the first usually does. */
const STYLES: readonly Style[] = [
  { lump: 0.2, tidy: true },
  { lump: 0.03, tidy: true },
  { lump: 0.1, tidy: false },
  { lump: Infinity, tidy: true },
  { lump: 0.1, tidy: true, bold: true },
  { lump: Infinity, tidy: false },
];

/** Effort is counted in work, never in time, so that a slow machine makes the same plan. */
const EFFORT = 200_000;
const SHAKES = 20_000;
/** With this many hosts left outside, the partitions are too coarse for any style, and each try is slow. */
const HOPELESS = 20;

/** Brings the open hosts into their bands, copying as little as it can. Says whether every promise is kept. */
export function level(unordered: Board, goal: Goal): boolean {
  const board = { ...unordered, drafts: unordered.named };
  const turns = Math.min(STYLES.length, Math.ceil(EFFORT / board.drafts.length));
  return turns === 1 ? attempt(board, goal, 0) : keepBest(board, goal, turns);
}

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
    if (board.open.filter(isOutside).length > HOPELESS) break;
  }
  best.restore();
  return false;
}

function attempt(board: Board, goal: Goal, turn: number): boolean {
  const { piles, tolerance, median } = goal;
  const { open, drafts } = board;
  const { lump, tidy, bold } = present(STYLES[turn]);
  const dice = diceOf(turn);
  const share = meanBy(open, (host) => host.band.share);
  const lumps = drafts.filter(({ weight }) => weight > lump * share).sort(largestFirst);
  const rest = lumps.length > 0 ? drafts.filter(({ weight }) => !(weight > lump * share)) : drafts;
  const offer = { drafts: lumps.concat(dice.shuffle(rest)), overshoot: median, admits: isUseful };

  unstack(board, lumps, turn % 2 === 1);
  sweep(open, { drafts: dice.shuffle(drafts.filter(isCopied)), overshoot: Infinity, admits: isFree });
  if (bold) sweep(open, { drafts: lumps, overshoot: Infinity, admits: isUseful });
  if (tidy) sweep(open, { ...offer, admits: isTidy(piles) });
  sweep(open, offer);
  if (open.some(isOutside))
    sweep(open, { ...offer, drafts: drafts.toSorted(largestFirst).reverse(), overshoot: Infinity });
  relay(open, offer.drafts);

  const isKept = () => !open.some(isAmiss) && isMet(board, goal);
  // Among very many partitions the sweeps find close fits, which leaves a search nothing to save.
  if (drafts.length > SHAKES && isKept()) return true;
  const score = scoreOf(board, piles, tolerance, tidy);
  const sorted = { ...board, drafts: drafts.toSorted(largestFirst) };
  descend(sorted, piles, score);
  shake(board, piles, score, dice, Math.min(SHAKES, 200 * drafts.length));
  descend(sorted, piles, score);
  return isKept();
}
