import { type Draft, entry, type Host, mayShift, shift } from '../board.ts';
import { excessOf, isOutside } from './bands.ts';
import { isUseful } from './sweep.ts';

/** One step of a chain. `weight` is that of some replica that can take it. */
type Hop = { from: Host; to: Host; weight: number };

/** Some replica that can make a hop. */
type Sample = (from: Host, to: Host) => Draft | undefined;

/**
 * Helps hosts that the racks leave with no partner, by passing load along a chain of others that stay in their bands.
 * While partitions are small there is always such a chain, since the shares themselves respect the racks.
 */
export function relay(open: readonly Host[], drafts: readonly Draft[]): void {
  if (!open.some(isOutside)) return;
  const seen = new Map<Host, Draft[]>();
  const seenOn = (host: Host) => entry(seen, host, () => []);
  for (const draft of drafts) for (const host of draft.hosts) seenOn(host).push(draft);

  /** The replicas that may go from one host to another, and are small enough to pass through a band. */
  function* cargo(from: Host, to: Host) {
    const limit = Math.max(1, (to.band.high - to.band.low) / 2);
    for (const draft of seenOn(from)) {
      const small = draft.weight > 0 && draft.weight <= limit && isUseful(draft, from, to);
      if (small && draft.hosts.includes(from) && mayShift(draft, from, to)) yield draft;
    }
  }

  // Finding that a host has nothing for another takes a look at all that it holds, so that is remembered until it gains.
  const barren = new Map<Host, Set<Host>>();
  function sample(from: Host, to: Host): Draft | undefined {
    const known = entry(barren, from, () => new Set<Host>());
    if (known.has(to)) return undefined;
    const [draft] = cargo(from, to);
    if (!draft) known.add(to);
    return draft;
  }

  function carry({ from, to }: Hop, weight: number) {
    const enough = to.load + weight;
    for (const draft of cargo(from, to)) {
      if (to.load + draft.weight > to.band.high || from.load - draft.weight < from.band.low) continue;
      shift(draft, from, to);
      seenOn(to).push(draft);
      barren.delete(to);
      if (to.load >= enough) return;
    }
  }

  for (const host of open) {
    for (let last = Infinity, need = excessOf(host, host.load); need > 0 && need < last; ) {
      const chain = chainFrom(host, open, sample);
      // Each hop makes way for the next, so it must carry at least what that one can.
      for (const [at, hop] of chain.entries()) carry(hop, Math.max(need, chain[at + 1]?.weight ?? 0));
      [last, need] = [need, excessOf(host, host.load)];
    }
  }
}

/** The shortest chain to a host on the other side of its share, far end first. Empty if there is none. */
function chainFrom(start: Host, open: readonly Host[], sample: Sample): Hop[] {
  const sheds = start.load > start.band.high;
  const chains = new Map<Host, Hop[]>([[start, []]]);
  for (const [near, chain] of chains) {
    for (const far of open.filter((host) => !chains.has(host))) {
      const [from, to] = sheds ? [near, far] : [far, near];
      const draft = sample(from, to);
      if (!draft) continue;
      const longer = [{ from, to, weight: draft.weight }, ...chain];
      if (sheds ? far.load < far.band.share : far.load > far.band.share) return longer;
      chains.set(far, longer);
    }
  }
  return [];
}
