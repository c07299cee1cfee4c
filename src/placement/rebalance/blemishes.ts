import { countBy, sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import type { Board, Draft, Host } from '../board.ts';
import { topicLimit } from '../price.ts';
import { isOutside } from './bands.ts';

/** By how many replicas a host that began empty would miss half to one and a half times its fair count. */
export function miscount({ before, band }: Host, replicas: number): number {
  if (before.replicas > 0) return 0;
  return Math.max(0, Math.abs(replicas - band.fairReplicas) - band.fairReplicas / 2);
}

export const isAmiss = (host: Host): boolean => isOutside(host) || miscount(host, host.replicas) > 0;

/** Watches for topics that pile up on one host. */
export type Piles = {
  /** How many more of the draft's topic the host may gain. Negative once it has gained too many. */
  headroom: (draft: Pick<Draft, 'topic'>, host: Host) => number;
  /** Replicas past a limit, on the whole board. */
  count: () => number;
};

/** A host's fair number of a topic follows its fair count, unless its rack must hold more than that. */
export function pilesOn({ open, drafts }: Board): Piles {
  const allReplicas = sumBy(open, (host) => host.band.fairReplicas) || 1;
  const rackSizes = new Map(Object.entries(countBy(open, (host) => host.rack)));
  const inEveryRack = new Map<Draft['topic'], number>();
  for (const { topic, hosts } of drafts) {
    inEveryRack.set(topic, (inEveryRack.get(topic) ?? 0) + Number(hosts.length >= rackSizes.size));
  }

  const headroom: Piles['headroom'] = ({ topic }, host) => {
    const had = topic.had[host.index] ?? 0;
    const has = topic.has[host.index] ?? 0;
    const byCount = (topic.replicas * host.band.fairReplicas) / allReplicas;
    const byRack = present(inEveryRack.get(topic)) / (rackSizes.get(host.rack) ?? 1);
    return Math.max(had, topicLimit(Math.max(byCount, byRack))) - has;
  };

  function count(): number {
    let past = 0;
    for (const topic of inEveryRack.keys()) {
      for (const host of open) {
        const changed = topic.has[host.index] !== topic.had[host.index];
        if (changed) past += Math.max(0, -headroom({ topic }, host));
      }
    }
    return past;
  }
  return { headroom, count };
}
