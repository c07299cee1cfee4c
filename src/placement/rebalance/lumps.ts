import { minBy, sumBy } from 'es-toolkit';
import { type Board, type Draft, entry, type Host, mayShift, shift } from '../board.ts';
import type { Span } from './bands.ts';

/** The weights of whole replicas that each host must give up. Any plan gives up as many there, and no lighter ones. */
export type Evictions = ReadonlyMap<Host, readonly number[]>;

/**
 * Parts large partitions that overfill a band between them, which no number of small moves could put right.
 * It goes first, while there are gaps wide enough to take them. `lumps` come largest first.
 */
export function unstack({ open, fixed }: Board, lumps: readonly Draft[]): void {
  const stacks = new Map<Host, number>();
  const stackOn = (host: Host) => stacks.get(host) ?? 0;
  function stack({ hosts, weight }: Draft) {
    for (const host of hosts) stacks.set(host, stackOn(host) + weight);
  }

  fixed.forEach(stack);
  for (const lump of lumps) {
    const fits = (host: Host) => stackOn(host) + lump.weight <= host.band.high;
    for (const from of lump.hosts.filter((host) => !fits(host))) {
      const homes = open.filter((host) => fits(host) && mayShift(lump, from, host));
      const to = minBy(homes, (host) => host.load - host.band.share);
      if (to) shift(lump, from, to);
    }
    stack(lump);
  }
}

/** Of partitions so large that no two fit in its span, a host keeps at most one, which at best is the largest that fits. */
export function evictionsOn(hosts: readonly Host[], drafts: readonly Draft[]) {
  const lumps = new Map<Host, number[]>();
  for (const { before, weight } of drafts) {
    for (const host of before) if (3 * weight > host.band.high) entry(lumps, host, () => []).push(weight);
  }
  for (const weights of lumps.values()) weights.sort((a, b) => b - a);

  return (spanOf: (host: Host) => Span): Evictions => {
    const evictions = new Map<Host, number[]>();
    let homes = hosts.length;
    for (const [host, weights] of lumps) {
      const { high } = spanOf(host);
      const rivals = weights.filter((weight, at) => weight + (weights[at - 1] ?? Infinity) > high);
      const kept = rivals.findIndex((weight) => weight <= high);
      evictions.set(
        host,
        rivals.filter((_, at) => at !== kept),
      );
      if (2 * (rivals[kept] ?? 0) > high) homes--;
    }
    // With too few homes the spans may be out of reach, and then a bound for them would excuse any copying.
    return sumBy([...evictions.values()], ({ length }) => length) > homes ? new Map() : evictions;
  };
}
