import { meanBy, partition, sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { assign, type Board, type Draft, isCopied, largestFirst } from '../board.ts';
import { diceOf } from '../dice.ts';
import { excessOf, isOutside } from './bands.ts';
import { isAmiss, type Piles, pilesOn } from './blemishes.ts';
import { lowerBound } from './bound.ts';
import { descend } from './descend.ts';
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

/** Brings the open hosts into their bands, copying as little as it can. */
export function level(unsorted: Board, tolerance: number): void {
  const piles = pilesOn(unsorted);
  const board = { ...unsorted, drafts: unsorted.drafts.toSorted(largestFirst) };
  const turns = Math.min(STYLES.length, Math.ceil(EFFORT / board.drafts.length));
  if (turns === 1) attempt(board, piles, tolerance, 0);
  else keepBest(board, piles, tolerance, turns);
}

function keepBest(board: Board, piles: Piles, tolerance: number, turns: number): void {
  const { open, drafts } = board;
  const score = scoreOf(board, piles, tolerance, true);
  const beganOutside = open.filter((host) => excessOf(host, host.before.load) > 0);
  const budget = 1.05 * lowerBound(board, (host) => host.band) + medianOf(drafts) * beganOutside.length;
  const restart = bookmark(drafts);
  let best = { total: Infinity, restore: restart };
  for (let turn = 0; turn < turns; turn++) {
    restart();
    attempt(board, piles, tolerance, turn);
    const copied = sumBy(drafts, (draft) => draft.copies * draft.weight);
    const [balanced, cheap] = [!open.some(isOutside), copied <= budget];
    if (cheap && isFlawless(board, piles)) return;
    const total = copied + score.burden() + (balanced ? 0 : budget) + (cheap ? 0 : budget / 4);
    if (total < best.total) best = { total, restore: bookmark(drafts) };
  }
  best.restore();
}

function attempt(board: Board, piles: Piles, tolerance: number, turn: number): void {
  const { open, drafts } = board;
  const { lump, tidy } = present(STYLES[turn]);
  const dice = diceOf(turn);
  const share = meanBy(open, (host) => host.band.share);
  const [lumps, rest] = partition(drafts, (draft) => draft.weight > lump * share);
  const offer = { drafts: lumps.concat(dice.shuffle(rest)), overshoot: medianOf(drafts), admits: isUseful };

  unstack(board, lumps);
  const copies = drafts.filter(isCopied);
  sweep(open, { drafts: dice.shuffle(copies), overshoot: Infinity, admits: isFree });
  if (tidy) sweep(open, { ...offer, admits: isTidy(piles) });
  sweep(open, offer);
  sweep(open, { ...offer, drafts: drafts.toReversed(), overshoot: Infinity });
  relay(open, offer.drafts);

  const score = scoreOf(board, piles, tolerance, tidy);
  descend(board, piles, score);
  // Among very many partitions the sweeps find close fits, which leaves a shake nothing to save.
  if (drafts.length > SHAKES && isFlawless(board, piles)) return;
  shake(board, piles, score, dice, Math.min(SHAKES, 200 * drafts.length));
  descend(board, piles, score);
}

const isFlawless = ({ open }: Board, piles: Piles): boolean => !open.some(isAmiss) && piles.count() === 0;

const medianOf = (sorted: readonly Draft[]): number => sorted[sorted.length >> 1]?.weight ?? 0;

/** Returns a function that puts every draft back where it is now. */
function bookmark(drafts: readonly Draft[]): () => void {
  const saved = drafts.map((draft) => ({ draft, hosts: draft.hosts.slice() }));
  return () => {
    for (const { draft, hosts } of saved) assign(draft, hosts);
  };
}
