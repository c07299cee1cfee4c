import { groupBy, mean, range, sum, sumBy } from 'es-toolkit';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { clusterOf, shapeOf } from '../../bench/clusters.ts';
import { verdictOn } from '../../bench/rules.ts';
import { diceOf } from '../../src/placement/dice.ts';
import { rebalance } from '../../src/placement/rebalance/rebalance.ts';
import {
  after,
  always,
  clusters,
  combinations,
  frozen,
  gap,
  judged,
  movedTo,
  overfills,
  racksOf,
  sitesIn,
  striped,
  subsets,
  topicOf,
} from './fixtures.ts';

function balanced(sites, pieces, fixed = [], ...options) {
  const plan = rebalance(sites, fixed, pieces, 0.05, ...options);
  return { ...plan, ...judged(sites, fixed, pieces, plan.targets), shares: plan.bands.map((band) => band.share) };
}
const untouched = { copies: 0, leadersChanged: 0 };

/** Sizes of about 1,000 that differ just enough to balance by bytes, and average out over any even number. */
const about1000 = (layout, topic = 't') =>
  topicOf(
    topic,
    layout,
    layout.map((_, at) => (at < layout.length / 2 ? 999 : 1001)),
  );

describe('a new broker', () => {
  test.each([0, 100])('evens out equal partitions of %i bytes by count, once', (bytes) => {
    const [sites, pieces] = [sitesIn('---'), topicOf('t', striped(8, 2, 2), bytes)];
    const plan = balanced(sites, pieces);
    expect(plan).toMatchObject({ unit: 'replicas', copies: 5, lowerBound: 5, obstacles: [] });
    expect(after(plan, 'replicas').sort()).toEqual([5, 5, 6]);
    expect(gap(after(plan, 'leaders'))).toBe(1);
    expect(balanced(sites, movedTo(pieces, plan.targets))).toMatchObject(untouched);
  });

  test('gets nothing while it is closed', () => {
    const plan = balanced(sitesIn('----', { 4: { state: 'closed' } }), topicOf('t', striped(9, 2, 2)));
    expect(after(plan, 'replicas')).toEqual([6, 6, 6, 0]);
  });

  test.each(range(8))('joins five that hold 420 MB for hardly more than the bound, from layout %i', (seed) => {
    const { pick } = diceOf(seed);
    const pairs = subsets([1, 2, 3, 4, 5], 2).filter(([a, b]) => b - a !== 3);
    const unit = 210e6 / 6 / sumBy(range(1, 21), (n) => 1 / n);
    const pieces = range(1, 21).flatMap((n) =>
      topicOf(
        `t${n}`,
        range(6).map(() => pick(pairs)),
        Math.round(unit / n),
      ),
    );
    const plan = balanced(sitesIn('abcabc'), pieces);
    const even = mean(after(plan, 'bytes'));
    for (const bytes of after(plan, 'bytes')) expect(Math.abs(bytes / even - 1)).toBeLessThanOrEqual(0.05);
    expect(plan.copiedBytes).toBeLessThan(1.01 * plan.lowerBound);
    expect(plan.shortOfRacks).toEqual([]);
  });
});

describe('shares, and what stands in the way', () => {
  test('a small rack must hold a replica of everything', () => {
    const plan = balanced(sitesIn('aaab'), about1000(striped(60, 1, 2).map(([id]) => [id, 4])));
    expect(plan.shares).toEqual([20_000, 20_000, 20_000, 60_000]);
    expect(plan.obstacles).toEqual([{ kind: 'small-rack', rack: 'b', brokers: [4] }]);
  });

  test('partitions with fewer replicas make up for a small rack', () => {
    const pieces = [
      ...topicOf(
        'wide',
        range(20).map(() => [1, 4]),
      ),
      ...topicOf(
        'narrow',
        range(40).map(() => [4]),
      ),
    ];
    expect(balanced(sitesIn('aaab'), pieces)).toMatchObject({ shares: [20, 20, 20, 20], obstacles: [] });
  });

  test('a huge partition has its brokers to itself', () => {
    const plan = balanced(sitesIn('----'), [...topicOf('huge', [[1, 2]], 1e6), ...about1000(striped(80, 1, 4))]);
    expect(plan.shares).toEqual([1e6, 1e6, 40_000, 40_000]);
    expect(plan.obstacles).toEqual([
      { kind: 'huge-partition', topic: 'huge', partition: 0, bytes: 1e6, brokers: [1, 2] },
    ]);
  });

  test('two huge partitions are parted', () => {
    const plan = balanced(sitesIn('---'), topicOf('t', [[1], [1], [2]], [900, 800, 10]));
    expect(plan.targets).toEqual([[1], [3], [2]]);
  });

  test('fixed load counts, and stays put', () => {
    const plan = balanced(sitesIn('---'), about1000(striped(60, 1, 3)), topicOf('f', [[1]], 100_000));
    expect(plan.shares).toEqual([100_000, 30_000, 30_000]);
    expect(plan.obstacles).toEqual([{ kind: 'fixed-load', brokers: [1] }]);
  });

  test('a broker is given no more than it has room for', () => {
    const plan = balanced(sitesIn('---', { 3: { roomBytes: 10_000 } }), about1000(striped(90, 1, 2)));
    expect(plan.shares).toEqual([40_000, 40_000, 10_000]);
    expect(plan.loads[2].receivedBytes).toBeLessThanOrEqual(10_000);
    expect(plan.obstacles).toEqual([{ kind: 'disk-room', brokers: [3] }]);
  });

  test('partitions can be too coarse for the bands', () => {
    const plan = balanced(sitesIn('--'), topicOf('t', [[1], [1], [2]], [100, 101, 102]));
    expect(plan).toMatchObject({
      copies: 0,
      lowerBound: 0,
      obstacles: [{ kind: 'coarse-partitions', brokers: [1, 2] }],
    });
  });

  test('the bound counts a large partition whole, and the room that must be made for it', () => {
    const small = topicOf('t', [...Array(60).fill([2]), ...Array(20).fill([1])], 10);
    const plan = balanced(sitesIn('--'), [...topicOf('large', [[1], [1]], 600), ...small]);
    expect(plan).toMatchObject({ copiedBytes: 750, lowerBound: 750, obstacles: [] });
  });

  test('what cannot leave a rack is counted within it', () => {
    const pieces = topicOf(
      't',
      range(12).map((at) => [1, at < 6 ? 3 : 4]),
    );
    expect(balanced(sitesIn('aabbb'), pieces)).toMatchObject({ copies: 10, lowerBound: 10 });
  });
});

describe('racks', () => {
  test('are repaired although the load is even', () => {
    const plan = balanced(
      sitesIn('aabb'),
      topicOf(
        't',
        [
          [1, 2],
          [3, 4],
        ],
        10,
      ),
    );
    expect(plan).toMatchObject({ copies: 2, lowerBound: 2, shortOfRacks: [] });
    expect(after(plan, 'replicas')).toEqual([1, 1, 1, 1]);
  });

  test('may leave a broker no partner, and then load is passed along a chain', () => {
    // Broker 1 holds only partitions that must stay in its rack, where broker 2 is already full.
    const pieces = [
      ...topicOf(
        'wide',
        range(16).map(() => [1, 3]),
      ),
      ...topicOf(
        'narrow',
        range(14).map(() => [2]),
      ),
      ...topicOf(
        'rest',
        range(10).map(() => [4]),
      ),
    ];
    const plan = balanced(sitesIn('aabb'), pieces);
    expect(after(plan, 'replicas')).toEqual([14, 14, 14, 14]);
    expect(plan.copies).toBe(6);
  });

  test('are left as they are when the missing rack has no room', () => {
    expect(balanced(sitesIn('aab', { 3: { roomBytes: 9 } }), topicOf('t', [[1, 2]], 10)).copies).toBe(0);
  });
});

describe('after a run', () => {
  const shape = {
    ...shapeOf(0),
    brokers: 9,
    added: 3,
    partitions: 600,
    racks: 3,
    unevenRacks: false,
    sizes: 'lognormal',
  };

  test.each(range(4))('uneven growth moves nothing, in cluster %i', (seed) => {
    const { sites, pieces } = clusterOf(seed, shape);
    const { roll } = diceOf(seed);
    const grown = movedTo(pieces, balanced(sites, pieces).targets).map((piece) => ({
      ...piece,
      bytes: Math.round(piece.bytes * (1 + 0.05 * roll())),
    }));
    expect(balanced(sites, grown)).toMatchObject(untouched);
  });

  test('a slight drift is named, and is corrected only with no grace', () => {
    const pieces = about1000(range(200).map((at) => [at % 100 < 53 ? 1 : 2]));
    expect(balanced(sitesIn('--'), pieces)).toMatchObject({
      copies: 0,
      obstacles: [{ kind: 'slight-drift', brokers: [1, 2] }],
    });
    expect(balanced(sitesIn('--'), pieces, [], 0)).toMatchObject({ copies: 1, obstacles: [] });
  });
});

test('copes with nothing to move, and with nowhere to move it', () => {
  expect(balanced(sitesIn('ab'), [], topicOf('f', [[1]], 5)).targets).toEqual([]);
  expect(balanced(sitesIn('a', { 1: { state: 'closed' } }), topicOf('t', [[1]], 5)).targets).toEqual([[1]]);
});

test.each(range(24))('generated cluster %i keeps the promises', (seed) => {
  const cluster = clusterOf(seed, shapeOf(seed, 16));
  expect(verdictOn(cluster, rebalance(cluster.sites, [], cluster.pieces, 0.05), 0.05).missed).toEqual([]);
});

describe('on tiny clusters', () => {
  const tiny = (options) =>
    clusters(options).map(({ sites, pieces }) =>
      frozen({ sites, pieces: pieces.map(({ wanted, ...piece }) => piece) }),
    );
  const states = ['open', 'closed', 'dead'];

  test('no rule is broken, and the order of the input makes no difference', () =>
    always(
      tiny({ brokers: 7, pieces: 9, states, room: fc.nat(60) }),
      ({ sites, pieces: [fixed, ...pieces] }) => {
        const plan = balanced(sites, pieces, [fixed]);
        expect(plan.faults).toEqual([]);
        expect(overfills(sites, plan)).toBe(false);
        expect(plan.targets.map((target) => target.length)).toEqual(pieces.map((piece) => piece.replicas.length));
        expect(balanced(sites.toReversed(), pieces.toReversed(), [fixed]).targets.reverse()).toEqual(plan.targets);
      },
      60,
    ));

  test('the largest share is the most that the racks force on any set of them', () =>
    always(
      tiny({ brokers: 8, pieces: 12 }),
      ({ sites, pieces }) => {
        const racks = Object.values(groupBy(sites, (site) => site.rack));
        const forcedOn = (set) => {
          const brokers = set.flat().length;
          const forced = ({ replicas: { length } }) =>
            length <= racks.length
              ? Math.max(0, length - (racks.length - set.length))
              : Math.max(set.length, length - (sites.length - brokers));
          return sumBy(pieces, forced) / brokers;
        };
        const sets = racks.flatMap((_, at) => subsets(racks, at + 1));
        const { shares } = balanced(
          sites,
          pieces.map((piece) => ({ ...piece, bytes: 0 })),
        );
        expect(Math.max(...shares)).toBeCloseTo(Math.max(...sets.map(forcedOn)), 2);
      },
      60,
    ));

  test('a second run changes nothing', () =>
    always(
      tiny({ brokers: 7, pieces: 9, states }),
      ({ sites, pieces: [fixed, ...pieces] }) => {
        const { targets } = balanced(sites, pieces, [fixed]);
        expect(balanced(sites, movedTo(pieces, targets), [fixed]).targets).toEqual(targets);
      },
      60,
    ));

  test('racks are widest, and no layout as good copies less than the bound', () =>
    always(
      tiny({ brokers: 5, pieces: 4 }),
      ({ sites, pieces }) => {
        const plan = balanced(sites, pieces);
        const ids = sites.map((site) => site.id);
        const widest = pieces.map(({ replicas }) =>
          subsets(ids, replicas.length).filter(
            (set) => racksOf(sites, set) === Math.min(set.length, racksOf(sites, ids)),
          ),
        );
        const ours = after(plan, plan.unit);
        const isAsNear = (load, at) =>
          load >= Math.min(plan.bands[at].low, ours[at]) && load <= Math.max(plan.bands[at].high, ours[at]);
        const costs = combinations(widest)
          .map((targets) => judged(sites, [], pieces, targets))
          .filter((rival) => after(rival, plan.unit).every(isAsNear))
          .map((rival) => (plan.unit === 'bytes' ? rival.copiedBytes : rival.copies));
        expect(plan.shortOfRacks).toEqual([]);
        expect(sum(plan.shares)).toBeCloseTo(sum(ours), 2);
        expect(plan.lowerBound).toBeLessThanOrEqual(Math.min(...costs));
      },
      150,
    ));
});
