import { groupBy, sum, sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Board, type Host, liveBefore, liveInRack, spreadOf } from '../board.ts';
import type { Span } from './bands.ts';
import { type Evictions, evictionsOn } from './evictions.ts';

export type Bound = (spanOf: (host: Host) => Span) => number;

const isLive = (host: Host) => host.state !== 'dead';

/** The weight that a host began with, sorted by what the racks let it do. */
type Stock = {
  /** Its rack's only replica of a partition that must be in every rack, so it can only move within the rack. */
  anchored: number;
  /** The rest, which might leave the rack. */
  loose: number;
  /** Shares its rack with another replica of a partition that lacks a rack, so moving it may do two jobs at once. */
  doubled: number;
  /** Counted once for the rack: a partition that must be in every rack, and is in this one. */
  covered: number;
  /** Counted once for the rack: more replicas of a partition than the rack may keep. */
  extra: number;
  /** Counted once for the rack: a partition that lacks a rack, but not this one. */
  unwanted: number;
};

/**
 * The least weight that any plan must copy to bring every live host into its span, and to spread each partition as
 * widely as the board has it now.
 *
 * Every copy lands in one rack and replaces a replica in one rack. So a plan copies at least the sum of what must land
 * in each rack, and at least the sum of what must leave each. It also copies at least the rack repair, plus whatever
 * part of either sum the repair cannot double as.
 *
 * Large partitions that cannot share a host leave it whole. Each lands on one host, and so meets only that host's
 * need, and uses only its room.
 */
export function lowerBoundOn(board: Board): Bound {
  const live = board.hosts.filter(isLive);
  const stock = takeStock(board, spreadOf(live));
  const evictionsFor = evictionsOn(live, board.drafts);
  return (spanOf) => boundFor(live, stock, spanOf, evictionsFor(spanOf));
}

function boundFor(
  live: readonly Host[],
  totals: ReturnType<typeof takeStock>,
  spanOf: (host: Host) => Span,
  evictions: Evictions,
): number {
  const { stockOf, least, most, repair, lacking } = totals;
  const evictedFrom = (host: Host) => sum(evictions.get(host) ?? []);
  const gainOf = (host: Host) => Math.max(0, spanOf(host).low - host.before.load + evictedFrom(host));
  const lossOf = (host: Host) => Math.max(evictedFrom(host), host.before.load - spanOf(host).high);
  const roomOf = (host: Host) => spanOf(host).high - host.before.load + lossOf(host);
  const lossBeyond = (kind: keyof Stock) => (host: Host) => Math.max(0, lossOf(host) - stockOf(host)[kind]);

  const needs = Object.values(groupBy(live, (host) => host.rack)).map((rack) => {
    const stock = (kind: keyof Stock) => sumBy(rack, (host) => stockOf(host)[kind]);
    const [gain, loss, held] = [sumBy(rack, gainOf), sumBy(rack, lossOf), stock('anchored') + stock('loose')];
    const missing = least - stock('covered');
    const overflow = missing + sumBy(rack, (host) => host.before.load - spanOf(host).high);
    const shortfall = stock('extra') + sumBy(rack, (host) => spanOf(host).low - host.before.load);
    const landing = Math.max(gain, shortfall, loss - (held - least), missing + sumBy(rack, lossBeyond('loose')));
    return {
      landing,
      landingBesideRepair: Math.max(0, landing - (lacking - stock('unwanted'))),
      leaving: Math.max(loss, overflow, gain - (most - held), stock('extra')),
      leavingBesideRepair: Math.max(overflow - stock('doubled'), sumBy(rack, lossBeyond('doubled'))),
    };
  });
  const total = (kind: keyof (typeof needs)[number]) => sumBy(needs, (need) => need[kind]);
  const evicted = [...evictions.values()].flat();
  const evictedBeyond = (slackOf: (host: Host) => number) =>
    sum(evicted) -
    sum(
      live
        .map(slackOf)
        .sort((a, b) => b - a)
        .slice(0, evicted.length),
    );
  return Math.max(
    sumBy(live, gainOf) + evictedBeyond(gainOf),
    sumBy(live, lossOf) + evictedBeyond(roomOf),
    total('landing'),
    total('leaving'),
    repair + total('landingBesideRepair'),
    repair + total('leavingBesideRepair'),
  );
}

/** Of the movable weight, every rack must end with from `least` to `most`, and `lacking` is short of racks. */
function takeStock({ hosts: all, drafts }: Board, racks: number) {
  const stocks = all.map((): Stock => ({ anchored: 0, loose: 0, doubled: 0, covered: 0, extra: 0, unwanted: 0 }));
  const totals = { stockOf: (host: Host) => present(stocks[host.index]), least: 0, most: 0, repair: 0, lacking: 0 };

  drafts.forEach(({ before, hosts, weight }) => {
    const live = before.every(isLive) ? before : before.filter(isLive);
    const spread = spreadOf(hosts);
    const lacking = spread - spreadOf(before);
    const mostInRack = live.length - spread + 1;
    if (spread === racks) totals.least += weight;
    totals.most += weight * mostInRack;
    if (lacking > 0) totals.lacking += weight;
    totals.repair += weight * lacking;

    for (let at = 0; at < live.length; at++) {
      const host = present(live[at]);
      const stock = totals.stockOf(host);
      const alone = liveInRack(live, host.rack) === 1;
      const earlier = alone ? 0 : liveBefore(live, at);
      if (alone && spread === racks) stock.anchored += weight;
      else stock.loose += weight;
      if (!alone && lacking > 0) stock.doubled += weight;
      if (earlier === 0 && spread === racks) stock.covered += weight;
      if (earlier === 0 && lacking > 0) stock.unwanted += weight;
      if (earlier >= mostInRack) stock.extra += weight;
    }
  });
  return totals;
}
