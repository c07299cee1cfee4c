import { minBy } from 'es-toolkit';
import { type Board, type Draft, type Host, mayShift, shift } from '../board.ts';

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
