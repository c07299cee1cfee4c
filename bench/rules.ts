// The promises of a rebalance, checked from the outside. The shares are taken from the plan; tests check those apart.
import { countBy, groupBy, median, memoize, range, sumBy } from 'es-toolkit';
import { present } from '../src/domain/errors.ts';
import { type Judgement, judge } from '../src/placement/judge.ts';
import { evenLeaders } from '../src/placement/leaders.ts';
import type { Piece, Site } from '../src/placement/model.ts';
import { type Rebalance, rebalance } from '../src/placement/rebalance/rebalance.ts';
import type { Cluster } from './clusters.ts';
import { floorUnder, type Limit } from './floor.ts';

type Rule = 'faults' | 'racks' | 'bands' | 'bound' | 'cost' | 'counts' | 'topics' | 'leaders' | 'rerun';

export type Verdict = {
  /** No partition exceeds the tolerance times a share. Only then are the bands promised. */
  fine: boolean;
  inBands: boolean;
  missed: Rule[];
  /** Not kept, and proved to be beyond every plan that brings the brokers as near to their bands. */
  outOfReach: Rule[];
  copied: number;
  bound: number;
};

/** For a cluster of open brokers in which every partition may move. */
export function verdictOn({ sites, pieces }: Cluster, plan: Rebalance, tolerance: number): Verdict {
  const weighed = pieces.map((piece) => ({ ...piece, weight: plan.unit === 'bytes' ? piece.bytes : 1 }));
  const planned = pieces.map((piece, at) => ({ ...piece, target: present(plan.targets[at]) }));
  const after = planned.map(({ target, ...piece }) => ({ ...piece, replicas: target, isr: target }));
  const judgement = judge(sites, planned);
  const brokers = judgement.loads.map((load, at) => ({ ...load, ...present(plan.bands[at]) }));
  const outside = (when: 'before' | 'after') =>
    brokers.filter((broker) => broker[when][plan.unit] < broker.low || broker[when][plan.unit] > broker.high).length;

  const leastShare = Math.min(...brokers.map((broker) => broker.share));
  const fine = plan.unit === 'replicas' || weighed.every(({ weight }) => weight <= tolerance * leastShare);
  const copied = plan.unit === 'bytes' ? judgement.copiedBytes : judgement.copies;
  const allowance = median(weighed.map(({ weight }) => weight)) * outside('before');
  const budget = 1.05 * plan.boundToBands + allowance;
  const { counts, topics } = limitsFor(sites, pieces, after, plan);
  const rerun = rebalance(sites, [], after, tolerance).targets;

  const kept: Record<Rule, boolean> = {
    faults: judgement.faults.length === 0,
    racks: judgement.shortOfRacks.length === 0,
    bands: !fine || outside('after') === 0,
    bound: plan.lowerBound <= copied,
    cost: copied <= budget,
    counts: keeps(after, counts),
    topics: keeps(after, topics),
    leaders: mostLeaders(judgement) <= 1.05 * mostLeaders(judgeEvenest(sites, after)),
    rerun: after.every((piece, at) => piece.replicas.join() === rerun[at]?.join()),
  };

  const reached = brokers.map(({ id, low, high, after: { [plan.unit]: load } }): Limit => {
    return { broker: id, of: 'weight', low: Math.min(low, load), high: Math.max(high, load) };
  });
  const exceeds = (most: number, ...limits: Limit[][]) =>
    floorUnder(sites, weighed, reached.concat(...limits), most) > most;
  // A plan that cannot keep the budget is still held to the same margin over what can be proved.
  const dear = memoize(() => !kept.cost && exceeds(Math.max(budget, (copied - allowance) / 1.05)));
  const crowded = memoize(() => dear() || exceeds(budget, counts, topics));
  const proofs: Partial<Record<Rule, () => boolean>> = { cost: dear, counts: crowded, topics: crowded };
  const broken = (Object.keys(kept) as Rule[]).filter((rule) => !kept[rule]);
  const outOfReach = broken.filter((rule) => proofs[rule]?.());
  const missed = broken.filter((rule) => !outOfReach.includes(rule));
  return { fine, inBands: outside('after') === 0, missed, outOfReach, copied, bound: plan.boundToBands };
}

const mostLeaders = ({ loads }: Judgement) => Math.max(...loads.map((load) => load.after.leaders));

function judgeEvenest(sites: readonly Site[], pieces: readonly Piece[]): Judgement {
  const evenest = evenLeaders(sites, [], pieces);
  return judge(
    sites,
    pieces.map((piece, at) => ({ ...piece, target: present(evenest[at]) })),
  );
}

const heldOf = (pieces: readonly Piece[]) =>
  countBy(
    pieces.flatMap((piece) => piece.replicas),
    (id) => id,
  );

function keeps(pieces: readonly Piece[], limits: readonly Limit[]): boolean {
  const topics = groupBy(pieces, (piece) => piece.topic);
  const held = memoize((topic: string | undefined) => heldOf(topic === undefined ? pieces : present(topics[topic])));
  return limits.every(({ broker, topic, low, high }) => {
    const replicas = held(topic)[broker] ?? 0;
    return replicas >= low && replicas <= high;
  });
}

/**
 * Fair counts are the shares that the partitions would have if they were all one size. A partition bigger than a
 * share has its brokers to itself, so the rest are shared among the other brokers. A broker's fair number of a topic
 * follows its fair count, unless the racks give it more of that topic taken alone.
 */
function limitsFor(sites: readonly Site[], before: readonly Piece[], after: readonly Piece[], plan: Rebalance) {
  const taken = new Set(plan.obstacles.flatMap(({ kind, brokers }) => (kind === 'huge-partition' ? brokers : [])));
  const free = sites.filter(({ id }) => !taken.has(id));
  const sharesOf = (among: readonly Site[], pieces: readonly Piece[]) => {
    const alike = pieces.map((piece) => ({ ...piece, bytes: 0 }));
    return new Map(rebalance(among, [], alike, Infinity).bands.map(({ id, share }) => [id, share]));
  };
  const fairCounts = new Map(plan.bands.map(({ id, fairReplicas }) => [id, fairReplicas]));
  const alone = memoize((width: number) => {
    const replicas = free.slice(0, width).map(({ id }) => id);
    return sharesOf(
      free,
      range(100).map((partition) => ({ topic: '', partition, replicas, isr: replicas, bytes: 0 })),
    );
  });

  const [held, all] = [heldOf(before), sumBy(before, (piece) => piece.replicas.length)];
  const counts = [...fairCounts].flatMap(([broker, fair]): Limit[] =>
    held[broker] ? [] : [{ broker, of: 'replicas', low: Math.ceil(fair / 2 - 1), high: Math.floor(1.5 * fair + 1) }],
  );
  const topics = Object.entries(groupBy(before, (piece) => piece.topic)).flatMap(([topic, own]) => {
    const [had, width] = [heldOf(own), present(own[0]).replicas.length];
    return [...fairCounts].map(([broker, count]): Limit => {
      const fair = own.length * Math.max((width * count) / all, (alone(width).get(broker) ?? 0) / 100);
      return { broker, topic, of: 'replicas', low: 0, high: Math.max(had[broker] ?? 0, Math.ceil(1.25 * fair) + 1) };
    });
  });
  return { counts, topics };
}
