/**
 * Proves that a goal is out of reach, by Lagrangian relaxation. It shares no logic with the planner.
 *
 * Put any price on each limit, and let every partition take its cheapest brokers at the widest rack spread, paying
 * for its copies and for what it adds to each limit. A plan that keeps the limits pays at least that total, of which
 * the limits account for at most their price times their edge. What remains is a floor under what that plan copies.
 * This holds for any prices, so the search for good ones can only fail to find a proof, and never finds a false one.
 */
import { clamp, groupBy, meanBy, sum, sumBy, uniq } from 'es-toolkit';
import type { BrokerId } from '../src/domain/cluster.ts';
import { present } from '../src/domain/errors.ts';
import { diceOf } from '../src/placement/dice.ts';
import type { Piece, Site } from '../src/placement/model.ts';

/** What a broker may end with: of weight, of replicas, or of one topic's replicas. */
export type Limit = { broker: BrokerId; low: number; high: number } & (
  | { of: 'weight' | 'replicas'; topic?: never }
  | { of: 'replicas'; topic: string }
);
export type Weighed = Piece & { weight: number };

/** `price` is for each unit that the limit counts. `drift` is the way that it last moved. */
type Priced = Limit & { at: number; price: number; used: number; step: number; widest: number; drift: number };
type Market = { pieces: readonly Weighed[]; limits: readonly Priced[] };

/** Small clusters get more rounds, since their prices are harder to find. */
const roundsFor = (choices: number) => clamp(Math.round(3e7 / choices), 200, 2000);

/**
 * No plan that keeps the limits copies less weight than this, which is infinite if no plan can keep them.
 * The search ends early once it passes `enough`.
 */
export function floorUnder(
  sites: readonly Site[],
  pieces: readonly Weighed[],
  limits: readonly Limit[],
  enough: number,
): number {
  const topics = groupBy(pieces, (piece) => piece.topic);
  const racks = Object.values(groupBy(sites, (site) => site.rack ?? ''));
  if (racks.some((rack) => starves(rack, racks.length, topics, limits))) return Infinity;
  const priced = limits.map((limit): Priced => {
    const counted = limit.topic === undefined ? pieces : present(topics[limit.topic]);
    const step = 0.05 * (limit.of === 'weight' ? 1 : 1 + meanBy(counted, (piece) => piece.weight));
    return {
      ...limit,
      at: sites.findIndex(({ id }) => id === limit.broker),
      price: 0,
      used: 0,
      step,
      widest: 100 * step,
      drift: 0,
    };
  });
  const byTopic = groupBy(priced, ({ topic }) => topic ?? '');
  const markets = Object.entries(topics).map(([topic, own]) => ({
    pieces: own,
    limits: [...(byTopic[''] ?? []), ...(byTopic[topic] ?? [])],
  }));
  const spare = Math.min(4096, 8 * pieces.length);
  function floorAt(blur: number): number {
    for (const limit of priced) limit.used = 0;
    const { roll } = diceOf(0);
    const noise = new Float64Array(spare + sites.length).map(() => blur * (roll() - 0.5));
    const paid = sumBy(markets, (market) => shop(sites, market, () => noise.subarray(spare * roll())));
    return paid - sumBy(priced, ({ price, low, high }) => price * (price > 0 ? high : low));
  }

  const rounds = roundsFor(pieces.length * sites.length);
  let floor = 0;
  for (let round = 1; round <= rounds && floor <= enough; round++) {
    // Blurred costs keep partitions from all rushing to one broker. They only steer: the floor is taken without them.
    floorAt(0.6 * 0.02 ** (round / rounds));
    priced.forEach(reprice);
    if (round % 10 === 0) floor = Math.max(floor, floorAt(0));
  }
  // With limits on weight alone this is a flow problem, whose best prices are whole numbers of copies.
  const rough = priced.map(({ of, price }) => (of === 'weight' ? price : 0));
  for (let up = 0.05; up < 1 && floor <= enough; up += 0.1) {
    for (const [at, limit] of priced.entries()) limit.price = Math.floor(present(rough[at]) + up);
    floor = Math.max(floor, floorAt(0));
  }
  return floor;
}

/** Whether a rack's brokers need more weight than they would have with the heaviest replicas that each topic allows. */
function starves(rack: readonly Site[], racks: number, topics: Record<string, Weighed[]>, limits: readonly Limit[]) {
  const own = rack.map(({ id }) => limits.filter(({ broker }) => broker === id));
  const needed = sumBy(own, (its) => Math.max(0, ...its.map(({ of, low }) => (of === 'weight' ? low : 0))));
  const offered = sumBy(Object.entries(topics), ([name, pieces]) => {
    const allowed = sumBy(own, (its) => its.find(({ topic }) => topic === name)?.high ?? Infinity);
    // Every other rack takes one replica before this one takes a second.
    const weights = pieces.flatMap(({ replicas, weight }) =>
      Array<number>(clamp(replicas.length - racks + 1, 1, rack.length)).fill(weight),
    );
    return sum(weights.sort((a, b) => b - a).slice(0, allowed));
  });
  return needed > offered;
}

/** What one topic's partitions pay. */
function shop(sites: readonly Site[], { pieces, limits }: Market, noise: () => Float64Array): number {
  const perBroker = () => ({ weight: new Float64Array(sites.length), replicas: new Float64Array(sites.length) });
  const [prices, used, costs] = [perBroker(), perBroker(), new Float64Array(sites.length)];
  const racks = uniq(sites.map((site) => site.rack));
  const rackOf = sites.map((site) => racks.indexOf(site.rack));
  const places = new Map(sites.map(({ id }, at) => [id, at]));
  const add = (totals: Float64Array, at: number, amount: number) => (totals[at] = (totals[at] ?? 0) + amount);
  for (const { of, at, price } of limits) add(prices[of], at, price);

  let paid = 0;
  for (const { replicas, weight } of pieces) {
    const blur = noise();
    for (let at = 0; at < costs.length; at++) {
      costs[at] = weight * (1 + (prices.weight[at] ?? 0) + (blur[at] ?? 0)) + (prices.replicas[at] ?? 0);
    }
    for (const id of replicas) add(costs, present(places.get(id)), -weight);
    // The cheapest of each of the cheapest racks, and then the cheapest of the rest, which no other choice beats.
    const reached = racks.map(() => false);
    for (const taken of replicas.keys()) {
      let [best, least] = [0, Infinity];
      for (let at = 0; at < costs.length; at++) {
        const cost = costs[at] ?? Infinity;
        if (cost < least && (taken >= racks.length || !reached[rackOf[at] ?? 0])) [best, least] = [at, cost];
      }
      reached[rackOf[best] ?? 0] = true;
      costs[best] = Infinity;
      paid += least;
      add(used.weight, best, weight);
      add(used.replicas, best, 1);
    }
  }
  for (const limit of limits) limit.used += used[limit.of][limit.at] ?? 0;
  return paid;
}

/** A price moves towards what would keep its limit: by growing steps while it is short, and shrinking ones about it. */
function reprice(limit: Priced): void {
  const { price, used, low, high } = limit;
  const edge = price > 0 ? high : price < 0 ? low : Math.min(high, Math.max(low, used));
  const drift = Math.sign(used - edge);
  if (drift === 0) return;
  // Capped, since with vast prices the floor would be lost in rounding.
  limit.step = Math.min(limit.widest, limit.step * (drift === limit.drift ? 1.2 : 0.8));
  limit.drift = drift;
  const next = price + drift * limit.step;
  limit.price = next * price < 0 ? 0 : next;
}
