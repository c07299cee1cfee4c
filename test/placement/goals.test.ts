import { range } from 'es-toolkit';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { clusterOf, shapeOf } from '../../bench/clusters.ts';
import { floorUnder } from '../../bench/floor.ts';
import { verdictOn } from '../../bench/rules.ts';
import { rebalance } from '../../src/placement/rebalance/rebalance.ts';
import {
  after,
  always,
  clusters,
  combinations,
  judged,
  movedTo,
  racksOf,
  sitesIn,
  striped,
  subsets,
  topicOf,
} from './fixtures.ts';

const planFor = ({ sites, pieces }, ...grace) => rebalance(sites, [], pieces, 0.05, ...grace);
const verdictFor = (cluster, ...grace) => verdictOn(cluster, planFor(cluster, ...grace), 0.05);
const generated = (seed, brokers = 12) => clusterOf(seed, shapeOf(seed, brokers));
const kept = { missed: [], outOfReach: [] };

// The sweeps and the local search leave a pile in each of these, which only rising fines remove.
test.each([175, 185])('generated cluster %i ends with no topic piled up', (seed) =>
  expect(verdictFor(generated(seed))).toMatchObject({ ...kept, inBands: true }),
);

test('a pile is seen when it is a replica coming home that makes it', () =>
  expect(verdictFor(generated(72_879, 24))).toMatchObject(kept));

test('copies that would pass the budget are undone along chains', () => {
  const { missed, outOfReach } = verdictFor(generated(82));
  expect([...missed, ...outOfReach]).not.toContain('cost');
});

test.each([40_041, 60_212])('partitions swap places to keep the budget, in cluster %i', (seed) =>
  expect(verdictFor(generated(seed, 24))).toMatchObject(kept),
);

test('room is made on a full broker, so that a chain of copies can be undone', () =>
  expect(verdictFor(generated(72_212, 24))).toMatchObject({ ...kept, fine: true }));

test.each([50_190, 70_377])('the budget allows for parting large partitions, in cluster %i', (seed) =>
  expect(verdictFor(generated(seed, 24))).toMatchObject({ ...kept, inBands: true }),
);

test('a new broker is not filled by two large partitions', () =>
  expect(verdictFor(generated(91_875, 24))).toMatchObject({ ...kept, inBands: true }));

test('a large partition goes to a new broker, where small ones would pile up', () =>
  expect(verdictFor(generated(90_710, 24))).toMatchObject({ ...kept, inBands: true }));

test('a new broker gets its count of coarse partitions by ending just outside its band', () => {
  const cluster = generated(61_339, 24);
  const plan = planFor(cluster);
  expect(verdictOn(cluster, plan, 0.05)).toMatchObject(kept);
  expect(plan.obstacles.map(({ kind }) => kind)).toContain('slight-drift');
});

test('coarse partitions keep the budget by ending just outside a band, unless the tolerance was named', () => {
  const cluster = generated(126);
  expect(verdictFor(cluster)).toMatchObject({ ...kept, fine: false, inBands: false });
  expect(planFor(cluster).obstacles.map(({ kind }) => kind)).toEqual(['slight-drift']);
  expect(verdictFor(cluster, 0).inBands).toBe(true);
});

describe('with coarse partitions, the budget and the spread of topics outrank the bands', () => {
  test.each([
    ['the bands would pile up a topic', 30_048],
    ['only a wide margin fits the budget', 30_314],
    ['a second run could afford what the first margin leaves', 72_383],
  ])('when %s', (_, seed) => {
    const { sites, pieces } = generated(seed, 24);
    const plan = planFor({ sites, pieces });
    expect(verdictOn({ sites, pieces }, plan, 0.05)).toMatchObject({ ...kept, fine: false, inBands: false });
    expect(plan.lowerBound).toBeGreaterThan(plan.boundToBands / 3);
    for (const { obstacles } of [plan, planFor({ sites, pieces: movedTo(pieces, plan.targets) })]) {
      expect(obstacles.map(({ kind }) => kind)).toContain('costly-balance');
    }
  });

  test('but a topic that makes up for load that stays put is no pile', () => {
    const plan = rebalance(sitesIn('--'), topicOf('f', [[1]], 800), topicOf('t', striped(8, 1, 2), 100), 0.05);
    expect(plan.targets).toEqual(Array(8).fill([2]));
  });
});

test.each([126, 175, 268])('in cluster %i, what is copied does not depend on which replicas lead', (seed) => {
  const { sites, pieces } = generated(seed);
  const reversed = pieces.map((piece) => ({ ...piece, replicas: piece.replicas.toReversed() }));
  const setsFor = (some) => planFor({ sites, pieces: some }).targets.map((target) => target.toSorted());
  expect(setsFor(reversed)).toEqual(setsFor(pieces));
});

test('the brokers of a huge partition take no part in the fair counts', () => {
  const pieces = [...topicOf('huge', [[1]], 1e6), ...topicOf('t', striped(60, 1, 2), range(1000, 1060))];
  const cluster = { sites: sitesIn('----'), pieces };
  expect(planFor(cluster).bands.map(({ fairReplicas }) => Math.round(fairReplicas))).toEqual([1, 20, 20, 20]);
  expect(verdictFor(cluster)).toMatchObject(kept);
});

test('a new broker gets its part of the empty partitions, though a huge one holds all the data', () => {
  const pieces = [...topicOf('huge', [[1]], 1e6), ...topicOf('t', striped(60, 1, 3))];
  const cluster = { sites: sitesIn('----'), pieces };
  expect(verdictFor(cluster)).toMatchObject({ ...kept, copied: 0 });
  expect(planFor(cluster).targets.filter(([broker]) => broker === 4).length).toBeGreaterThanOrEqual(10);
});

test('two small racks that must share a replica of every partition may gain their part of the topic', () => {
  const wide = range(40).map((at) => [1 + (at % 2), 2 - (at % 2), 5 + (at % 4)]);
  const pieces = [...topicOf('wide', wide), ...topicOf('narrow', striped(200, 1, 8))];
  expect(verdictFor({ sites: sitesIn('aaaabbbbcd'), pieces })).toMatchObject(kept);
});

describe('a goal is out of reach', () => {
  test('when every byte must pass along a chain, which the bound does not count', () => {
    // Broker 1 can only give to broker 2, which is full and must pass as much on to the other rack.
    const wide = range(600).map((at) => [1, 3 + (at % 4)]);
    const pieces = [
      ...topicOf('wide', wide),
      ...topicOf(
        'narrow',
        range(1200).map((at) => [at < 400 ? 2 : 3 + (at % 4)]),
      ),
    ];
    expect(verdictFor({ sites: sitesIn('aabbbb'), pieces })).toMatchObject({ missed: [], outOfReach: ['cost'] });
  });

  test('when a rack cannot fill its bands without a pile', () =>
    expect(verdictFor(generated(20_012, 40))).toMatchObject({ fine: true, missed: [], outOfReach: ['topics'] }));

  test('but not when a plan merely fails to keep it', () => {
    const pieces = range(4).flatMap((topic) => topicOf(`t${topic}`, Array(20).fill([1])));
    const cluster = { sites: sitesIn('--'), pieces };
    const missedBy = (target) => verdictOn(cluster, { ...planFor(cluster), targets: pieces.map(target) }, 0.05).missed;
    expect(missedBy((_, at) => [at < 40 ? 1 : 2])).toEqual(['topics']);

    const even = { sites: sitesIn('--'), pieces: topicOf('t', striped(80, 1, 2)) };
    const swapped = { ...planFor(even), targets: striped(80, 1, 2, 1) };
    expect(verdictOn(even, swapped, 0.05)).toMatchObject({ missed: ['cost'], outOfReach: [] });
  });

  test('only by a floor that brute force cannot get under', () =>
    always(
      fc.tuple(clusters({ brokers: 5, pieces: 3 }), fc.nat()),
      ([{ sites, pieces }, choice]) => {
        const ids = sites.map(({ id }) => id);
        const isWidest = (set) => racksOf(sites, set) === Math.min(set.length, racksOf(sites, ids));
        const rivals = combinations(pieces.map(({ replicas }) => subsets(ids, replicas.length).filter(isWidest))).map(
          (targets) => {
            const judgement = judged(sites, [], pieces, targets);
            const ofX = ids.map(
              (id) => targets.filter((set, at) => pieces[at].topic === 'x' && set.includes(id)).length,
            );
            return { copied: judgement.copiedBytes, loads: after(judgement, 'bytes'), ofX };
          },
        );
        const { loads, ofX } = rivals[choice % rivals.length];
        const limits = ids.flatMap((broker, at) => [
          { broker, of: 'weight', low: loads[at] - 2, high: loads[at] + 2 },
          ...(ofX.some(Boolean) ? [{ broker, of: 'replicas', topic: 'x', low: 0, high: ofX[at] }] : []),
        ]);
        const within = rivals.filter((rival) =>
          ids.every((_, at) => Math.abs(rival.loads[at] - loads[at]) <= 2 && rival.ofX[at] <= ofX[at]),
        );
        const weighed = pieces.map((piece) => ({ ...piece, weight: piece.bytes }));
        const cheapest = Math.min(...within.map(({ copied }) => copied));
        expect(floorUnder(sites, weighed, limits, Infinity)).toBeLessThanOrEqual(cheapest + 1e-6);
      },
      25,
    ));
});
