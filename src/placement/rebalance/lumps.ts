import { minBy } from 'es-toolkit';
import { type Board, type Draft, type Host, mayShift, shift } from '../board.ts';

/**
 * Parts large partitions that overfill a band between them, which no number of small moves could put right.
 * It goes first, while there are gaps wide enough to take them. `lumps` come largest first.
 * With `sparing`, a new broker is slow to take a second, which would leave it no room for its count of replicas.
 */
export function unstack({ open, fixed }: Board, lumps: readonly Draft[], sparing: boolean): void {
  const stacks = new Map<Host, number>();
  const stackOn = (host: Host) => stacks.get(host) ?? 0;
  const isSpared = (host: Host) => sparing && host.before.replicas === 0;
  function stack({ hosts, weight }: Draft) {
    for (const host of hosts) stacks.set(host, stackOn(host) + weight);
  }

  fixed.forEach(stack);
  for (const lump of lumps) {
    const fits = (host: Host) => stackOn(host) + lump.weight <= host.band.high;
    for (const from of lump.hosts.filter((host) => !fits(host))) {
      const homes = open.filter((host) => fits(host) && mayShift(lump, from, host));
      const to = minBy(homes, (host) => host.load - host.band.share + (isSpared(host) ? stackOn(host) : 0));
      if (to) shift(lump, from, to);
    }
    stack(lump);
  }
}
