// The promises of a rebalance, checked from the outside. The shares are taken from the plan; tests check those apart.
import { groupBy, median, sumBy } from 'es-toolkit';
import { present } from '../src/domain/errors.ts';
import { type Judgement, judge } from '../src/placement/judge.ts';
import { evenLeaders } from '../src/placement/leaders.ts';
import type { Piece, Site } from '../src/placement/model.ts';
import { type Rebalance, rebalance } from '../src/placement/rebalance/rebalance.ts';
import type { Cluster } from './clusters.ts';

type Rule = 'faults' | 'racks' | 'bands' | 'bound' | 'cost' | 'counts' | 'topics' | 'leaders' | 'rerun';

/** Bands are only promised where the cluster is `fine`: no partition exceeds the tolerance times a share. */
export type Verdict = { fine: boolean; missed: Rule[]; copied: number; bound: number };

/** For a cluster of open brokers in which every partition may move. */
export function verdictOn({ sites, pieces }: Cluster, plan: Rebalance, tolerance: number): Verdict {
  const planned = pieces.map((piece, at) => ({ ...piece, target: present(plan.targets[at]) }));
  const after = planned.map(({ target, ...piece }) => ({ ...piece, replicas: target, isr: target }));
  const judgement = judge(sites, planned);
  const brokers = judgement.loads.map((load, at) => ({ ...load, ...present(plan.bands[at]) }));
  const outside = (when: 'before' | 'after') =>
    brokers.filter((broker) => broker[when][plan.unit] < broker.low || broker[when][plan.unit] > broker.high);

  const weights = pieces.map((piece) => (plan.unit === 'bytes' ? piece.bytes : 1));
  const leastShare = Math.min(...brokers.map((broker) => broker.share));
  const copied = plan.unit === 'bytes' ? judgement.copiedBytes : judgement.copies;
  const fairCounts = new Map(
    rebalance(
      sites,
      [],
      after.map((piece) => ({ ...piece, bytes: 0 })),
      Infinity,
    ).bands.map(({ id, share }) => [id, share]),
  );
  const rerun = rebalance(sites, [], after, tolerance).targets;
  const evenest = evenLeaders(sites, [], after);

  const kept: Record<Rule, boolean> = {
    faults: judgement.faults.length === 0,
    racks: judgement.shortOfRacks.length === 0,
    bands: outside('after').length === 0,
    bound: plan.lowerBound <= copied,
    cost: copied <= 1.05 * plan.lowerBound + median(weights) * outside('before').length,
    counts: brokers.every(({ id, before, after: { replicas } }) => {
      const fair = present(fairCounts.get(id));
      return before.replicas > 0 || Math.abs(replicas - fair) <= fair / 2 + 1;
    }),
    topics: keepsTopicsSpread(sites, planned, fairCounts),
    leaders:
      mostLeaders(judgement) <=
      1.05 *
        mostLeaders(
          judge(
            sites,
            after.map((piece, at) => ({ ...piece, target: present(evenest[at]) })),
          ),
        ),
    rerun: after.every((piece, at) => piece.replicas.join() === rerun[at]?.join()),
  };
  return {
    fine: plan.unit === 'replicas' || weights.every((weight) => weight <= tolerance * leastShare),
    missed: (Object.keys(kept) as Rule[]).filter((rule) => !kept[rule]),
    copied,
    bound: plan.lowerBound,
  };
}

const mostLeaders = ({ loads }: Judgement) => Math.max(...loads.map((load) => load.after.leaders));

/** A broker's fair number of a topic follows its fair count, unless its rack must hold more than that. */
function keepsTopicsSpread(
  sites: readonly Site[],
  planned: readonly (Piece & { target: Piece['replicas'] })[],
  fairCounts: ReadonlyMap<number, number>,
): boolean {
  const racks = Object.values(groupBy(sites, (site) => site.rack ?? ''));
  const all = sumBy(planned, (piece) => piece.target.length);
  return Object.values(groupBy(planned, (piece) => piece.topic)).every((topic) => {
    const [had, has] = [topic.flatMap((piece) => piece.replicas), topic.flatMap((piece) => piece.target)];
    const inEveryRack = topic.filter((piece) => piece.target.length >= racks.length).length;
    const on = (ids: readonly number[], id: number) => ids.filter((other) => other === id).length;
    return [...new Set(has)].every((id) => {
      const rack = present(racks.find((members) => members.some((site) => site.id === id)));
      const fair = Math.max((has.length * present(fairCounts.get(id))) / all, inEveryRack / rack.length);
      return on(has, id) <= Math.max(on(had, id), Math.ceil(1.25 * fair) + 1);
    });
  });
}
