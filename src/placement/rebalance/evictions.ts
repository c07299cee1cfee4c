import { sumBy } from 'es-toolkit';
import { type Draft, entry, type Host } from '../board.ts';
import type { Span } from './bands.ts';

/** The weights of whole replicas that each host must give up. Any plan gives up as many there, and no lighter ones. */
export type Evictions = ReadonlyMap<Host, readonly number[]>;

/** Of partitions so large that no two fit in its span, a host keeps at most one, which at best is the largest that fits. */
export function evictionsOn(hosts: readonly Host[], drafts: readonly Draft[]) {
  const lumps = new Map<Host, number[]>();
  // Leaving out the small ones saves sorting every replica, and can only weaken the bound.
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
