import { meanBy, sumBy } from 'es-toolkit';
import { type Board, type Draft, type Host, isCopy } from '../board.ts';
import { excessOf } from './bands.ts';
import { miscount, type Piles } from './blemishes.ts';

/** How much copying it is worth to bring a host one byte nearer to its band. */
const EXCESS_PRICE = 10;

/** Breaks ties: fewer copies, loads nearer to shares, counts nearer to fair. Weights are whole numbers. */
const NUDGE = 0.01;

/** A score that falls by less than this has only been rounded. */
export const GAIN = 1e-3;

/** How good the hosts' loads are, in units of weight copied. Lower is better. */
export type Score = {
  /** Everything but the copying itself. */
  burden: () => number;
  /** What a shift would add to the burden and the copying together. */
  change: (draft: Draft, from: Host, to: Host) => number;
};

/** A `tidy` score will pay for a swap of average replicas to remove a blemish. Otherwise blemishes only break ties. */
export function scoreOf({ open, drafts }: Board, piles: Piles, tolerance: number, tidy: boolean): Score {
  const blemishPrice = tidy ? 2.5 * meanBy(drafts, (draft) => draft.weight) : 4 * NUDGE;
  const meanShare = meanBy(open, (host) => host.band.share) || 1;

  function burdenOf(host: Host, load: number, replicas: number): number {
    const { share, fairReplicas } = host.band;
    const excess = excessOf(host, load);
    // Being outside has a price of its own, or the last few bytes would never be worth a partition.
    const outside = excess && 2 * tolerance * share + EXCESS_PRICE * excess * (1 + excess / meanShare);
    const offCentre = (load - share) ** 2 / meanShare;
    const offCount = host.before.replicas === 0 ? 2 * Math.abs(replicas - fairReplicas) : 0;
    return outside + blemishPrice * miscount(host, replicas) + NUDGE * (offCentre + offCount);
  }

  function added(draft: Draft, host: Host, sign: 1 | -1): number {
    const { load, replicas } = host;
    const copying = isCopy(draft, host) ? draft.weight + NUDGE : 0;
    const piling = piles.headroom(draft, host) + (sign > 0 ? 0 : 1) <= 0 ? blemishPrice : 0;
    const burden = burdenOf(host, load + sign * draft.weight, replicas + sign) - burdenOf(host, load, replicas);
    return burden + sign * (copying + piling);
  }

  return {
    burden: () => sumBy(open, (host) => burdenOf(host, host.load, host.replicas)) + blemishPrice * piles.count(),
    change: (draft, from, to) => added(draft, from, -1) + added(draft, to, 1),
  };
}
