import { sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Board, type Draft, entry, type Host, spreadOf } from '../board.ts';
import { topicLimit } from '../price.ts';
import { fixedOn, isOutside } from './bands.ts';
import { sharesOf } from './shares.ts';

/** By how many replicas a host that began empty would miss half to one and a half times its fair count. */
export function miscount({ before, band }: Host, replicas: number): number {
  if (before.replicas > 0) return 0;
  return Math.max(0, Math.abs(replicas - band.fairReplicas) - band.fairReplicas / 2);
}

/** The same in whole replicas, with one's leeway, which is what a rebalance promises. */
export const astray = (host: Host, replicas: number): number => Math.max(0, Math.ceil(miscount(host, replicas) - 1));

export const isAmiss = (host: Host): boolean => isOutside(host) || miscount(host, host.replicas) > 0;

/** Watches for topics that pile up on one host. */
export type Piles = {
  /** How many more of the draft's topic the host may gain. Negative once it has gained too many. */
  headroom: (draft: Pick<Draft, 'topic'>, host: Host) => number;
  /** Replicas past a limit, on the whole board. */
  count: () => number;
};

/** A host's fair number of a topic follows its fair count, unless the racks give it more of that topic taken alone. */
export function pilesOn(board: Board): Piles {
  const { open, topics } = board;
  const leeway = leewayOn(board);
  const allReplicas = sumBy(open, (host) => host.band.fairReplicas) || 1;
  const parts = new Map<number, number[]>();

  const headroom: Piles['headroom'] = ({ topic }, host) => {
    const had = topic.had[host.index] ?? 0;
    const has = topic.has[host.index] ?? 0;
    const width = Math.round(topic.replicas / topic.partitions);
    const part = (parts.get(width) ?? entry(parts, width, () => partsAlone(open, width)))[host.index] ?? 0;
    const byCount = (topic.replicas * host.band.fairReplicas) / allReplicas;
    const fair = Math.max(byCount, part * topic.partitions) * (leeway[host.index] ?? 1);
    return Math.max(had, topicLimit(fair)) - has;
  };

  function pastIn(topic: Draft['topic']): number {
    let past = 0;
    for (const host of open) {
      const gained = (topic.has[host.index] ?? 0) > (topic.had[host.index] ?? 0);
      if (gained) past += Math.max(0, -headroom({ topic }, host));
    }
    return past;
  }
  return { headroom, count: () => sumBy(topics, pastIn) };
}

/** By host index, at least 1. A host with less than its part of what stays put must take more of what may move. */
function leewayOn(board: Board): number[] {
  const fixed = fixedOn(board, (draft) => draft.weight);
  const movable = (host: Host) => host.band.share - present(fixed.get(host));
  const usual = sumBy(board.open, movable) / sumBy(board.open, (host) => host.band.share);
  const leeway: number[] = [];
  for (const host of board.open) leeway[host.index] = Math.max(1, movable(host) / host.band.share / usual || 1);
  return leeway;
}

/** By host index, the most even way to share one partition with this many replicas. A giant's host takes no part. */
function partsAlone(open: readonly Host[], replicas: number): number[] {
  const tanks = open.filter((host) => !host.band.hasGiant).map((host) => ({ host, floor: 0, ceiling: 1 }));
  const spread = Math.min(replicas, spreadOf(tanks.map(({ host }) => host)));
  const parts: number[] = [];
  for (const [host, part] of sharesOf(tanks, [{ held: [], free: replicas, spread, weight: 1, partitions: 1 }])) {
    parts[host.index] = part;
  }
  return parts;
}
