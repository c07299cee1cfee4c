/**
 * The bulk of a rebalance. Partitions are offered in shuffled order, so each taker gets a slice of every topic and
 * of every size. A byte that goes from above one band to below another does the work of two, so those go first.
 * Only then do hosts inside their bands give or take, the least central first.
 */
import { present } from '../../domain/errors.ts';
import { type Draft, type Host, isCopy, mayShift, shift, sortFew } from '../board.ts';
import type { Piles } from './blemishes.ts';

/** How far into its band a host will go, as a giver and as a taker: 0 is the near edge, and 1 the far one. */
type Depths = readonly [giver: number, taker: number];

const deeper = (depth: number): Depths[] => [
  [depth, 0],
  [0, depth],
];
const DEPTHS: readonly Depths[] = [[0, 0], ...[0.2, 0.35, 0.5, 1].flatMap(deeper)];

/** How far a new broker's part of its fair count may drift from its part of its share. */
const SKEW = 0.3;

/** An offer of `drafts`, in order, by which a host may go up to `overshoot` further than it needs. */
type Offer = {
  drafts: readonly Draft[];
  overshoot: number;
  admits: (draft: Draft, from: Host, to: Host) => boolean;
};

export function sweep(open: readonly Host[], offer: Offer): void {
  for (const depths of DEPTHS) pass(open, offer, depths);
}

function pass(open: readonly Host[], { drafts, overshoot, admits }: Offer, [giver, taker]: Depths): void {
  const surplus = ({ load, band }: Host) => load - band.high + giver * (band.high - band.low);
  const lack = ({ load, band }: Host) => band.low - load + taker * (band.high - band.low);
  const gives = (host: Host, weight: number) =>
    surplus(host) > 0 && weight <= surplus(host) + overshoot && host.load - weight >= host.band.low;
  const takes = (host: Host, weight: number) =>
    weight <= lack(host) + overshoot && host.load + weight <= host.band.high;

  let givers = open.filter((host) => surplus(host) > 0).length;
  const takers = open.filter((host) => lack(host) > 0).sort((a, b) => lack(b) - lack(a));
  /** Keeps the neediest first, after this one has gained. */
  function demote(host: Host) {
    let at = takers.indexOf(host);
    for (let next = takers[at + 1]; next && lack(next) > lack(host); next = takers[++at + 1]) takers[at] = next;
    takers[at] = host;
    if (lack(host) <= 0) takers.pop();
  }

  function offer(draft: Draft) {
    const { weight } = draft;
    const offering = draft.hosts.filter((host) => gives(host, weight));
    sortFew(offering, (host) => -surplus(host));
    for (const from of offering) {
      const to = takers.find((host) => takes(host, weight) && mayShift(draft, from, host) && admits(draft, from, host));
      if (!to) continue;
      shift(draft, from, to);
      if (surplus(from) <= 0) givers--;
      demote(to);
    }
  }
  for (let at = 0; at < drafts.length && givers > 0 && takers.length > 0; at++) offer(present(drafts[at]));
}

/** Sends elsewhere a replica that is being copied anyway, or keeps one that was to leave. */
export const isFree: Offer['admits'] = (draft, from, to) =>
  draft.weight > 0 && (isCopy(draft, from) || !isCopy(draft, to));

/** A replica under a hundredth of the average is moved only if that evens out the counts. */
export const isUseful: Offer['admits'] = ({ weight }, from, to) =>
  100 * weight * to.band.fairReplicas > to.band.share ||
  (from.replicas > from.band.fairReplicas && to.replicas < to.band.fairReplicas);

/** Keeps topics under their limits, and a new broker's count in step with its load. */
export function isTidy(piles: Piles): Offer['admits'] {
  const skew = ({ band }: Host, load: number, replicas: number) =>
    Math.abs(replicas / band.fairReplicas - load / band.share);
  return (draft, from, to) => {
    const inStep =
      to.before.replicas > 0 ||
      skew(to, to.load + draft.weight, to.replicas + 1) <= Math.max(SKEW, skew(to, to.load, to.replicas));
    return inStep && isUseful(draft, from, to) && piles.headroom(draft, to) > 0;
  };
}
