import { countBy, range, sum, sumBy } from 'es-toolkit';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { placeReplicas } from '../../src/placement/place.ts';
import {
  after,
  always,
  clusters,
  combinations,
  frozen,
  gap,
  judged,
  overfills,
  sitesIn,
  striped,
  subsets,
  topicOf,
} from './fixtures.ts';

function scale(sites, pieces, wanted, fixed = []) {
  const targets = placeReplicas(
    sites,
    fixed,
    pieces.map((piece) => ({ wanted, ...piece })),
  );
  return { targets, ...judged(sites, fixed, pieces, targets) };
}
const dead = { state: 'dead' };

describe('one partition', () => {
  test.each([
    ['gains the missing rack', sitesIn('aabbc'), [3, 1], [3, 1], [3, 1, 5]],
    ['passes over a closed broker', sitesIn('---', { 2: { state: 'closed' } }), [1], [1], [1, 3]],
    ['passes over a full broker', sitesIn('abb', { 2: { roomBytes: 9 } }), [1], [1], [1, 3]],
    ['gives up a rack before it overfills a disk', sitesIn('aab', { 3: { roomBytes: 9 } }), [1], [1], [1, 2]],
    [
      'is placed even when nothing has room',
      sitesIn('aab', { 2: { roomBytes: 9 }, 3: { roomBytes: 0 } }),
      [1],
      [1],
      [1, 3],
    ],
    ['does not count on the rack of a dead replica', sitesIn('abab', { 1: dead }), [1, 2], [2], [1, 2, 3]],
    ['drops a dead leader', sitesIn('---', { 3: dead }), [3, 1], [1], [1]],
    ['drops a broker that is not listed', sitesIn('--'), [9, 1], [1], [1]],
    ['drops the dead before the lagging', sitesIn('---', { 2: dead }), [1, 2, 3], [1], [1, 3]],
    ['drops the lagging even at the cost of a rack', sitesIn('aab'), [3, 1, 2], [1, 2], [1, 2]],
    ['keeps its leader and its racks', sitesIn('aab'), [2, 1, 3], [1, 2, 3], [2, 3]],
    ['stays as it is at its target', sitesIn('aab'), [2, 1], [1], [2, 1]],
  ])('%s', (_, sites, replicas, isr, target) => {
    expect(scale(sites, [{ topic: 't', partition: 0, replicas, isr, bytes: 10 }], target.length).targets).toEqual([
      target,
    ]);
  });
});

describe('raising', () => {
  test('keeps every preferred leader', () => {
    expect(scale(sitesIn('---'), topicOf('t', striped(50, 1, 3)), 3)).toMatchObject({ leadersChanged: 0, copies: 100 });
  });

  test.each(['abcabc', 'abab'])('spans every rack of %s', (racks) => {
    const plan = scale(sitesIn(racks), topicOf('t', striped(12, 2, racks.length), 7), 3);
    expect(plan.shortOfRacks).toEqual([]);
    expect(gap(after(plan, 'replicas'))).toBe(0);
  });

  test.each([0, 100])('reaches every broker across many small topics of %i bytes', (bytes) => {
    const topics = range(20).flatMap((n) => topicOf(`t${n}`, striped(5, n === 0 ? 3 : 2, 10, n), bytes));
    const plan = scale(sitesIn('-'.repeat(10)), topics, 3);
    expect(plan.copies).toBe(95);
    expect(gap(after(plan, 'replicas'))).toBe(0);
  });

  test('evens out both bytes and counts when sizes are skewed and most partitions are empty', () => {
    const topics = range(60).flatMap((n) =>
      topicOf(`t${n}`, striped(5, 2, 6, n), n < 20 ? Math.round(1e7 / (n + 1)) : 0),
    );
    const plan = scale(sitesIn('abcabc'), topics, 3);
    expect(gap(after(plan, 'bytes'))).toBeLessThan(0.01 * after(plan, 'bytes')[0]);
    expect(gap(after(plan, 'replicas'))).toBeLessThanOrEqual(1);
  });

  test('counts what brokers already hold', () => {
    const plan = scale(sitesIn('---'), topicOf('t', [[1], [1]], 10), 2, topicOf('f', [[2]], 100));
    expect(plan.targets).toEqual([
      [1, 3],
      [1, 3],
    ]);
  });

  test('gives one empty broker distinct replicas, and a slice of each topic', () => {
    const topics = range(10).flatMap((n) => topicOf(`t${n}`, striped(18, 1, 9), 100 - n));
    const plan = scale(sitesIn('-'.repeat(10)), topics, 3);
    const onEmpty = countBy(
      topics.filter((_, at) => plan.targets[at].includes(10)),
      (piece) => piece.topic,
    );
    expect(plan.faults).toEqual([]);
    expect(gap(after(plan, 'replicas'))).toBe(0);
    expect(Math.max(...Object.values(onEmpty))).toBeLessThanOrEqual(8);
  });

  test('packs disks that largest-first alone would overfill', () => {
    const sites = sitesIn('---', { 2: { roomBytes: 6 }, 3: { roomBytes: 6 } });
    const plan = scale(sites, topicOf('t', striped(5, 1, 1), [3, 3, 2, 2, 2]), 2);
    expect(plan.loads.map((load) => load.receivedBytes)).toEqual([0, 6, 6]);
  });
});

test('lowering evens out what is left', () => {
  const plan = scale(sitesIn('abcabc'), topicOf('t', striped(60, 3, 6), 10), 2);
  expect(plan).toMatchObject({ copies: 0, leadersChanged: 0, shortOfRacks: [] });
  expect(gap(after(plan, 'replicas'))).toBe(0);
});

describe('new partitions', () => {
  test('join raised ones, with leaders even within the topic', () => {
    const sites = [100, 101, 102].map((id) => ({ id, state: 'open' }));
    const plan = scale(sites, topicOf('t', [[100, 101], [100, 102], [100, 101], ...striped(7, 0, 3)]), 3);
    expect(after(plan, 'replicas')).toEqual([10, 10, 10]);
    expect(gap(after(plan, 'leaders'))).toBe(1);
  });

  test('are led by the brokers that lead least in the cluster', () => {
    const plan = scale(
      sitesIn('----'),
      topicOf('t', [[], []]),
      2,
      topicOf('f', [
        [1, 3],
        [2, 4],
      ]),
    );
    expect(plan.targets.map(([leader]) => leader)).toEqual([3, 4]);
  });

  test('have the widest spread in every prefix', () => {
    const racks = 'aaabbc';
    for (const target of scale(sitesIn(racks), topicOf('t', striped(12, 0, 6)), 5).targets) {
      expect(new Set(target.slice(0, 3).map((id) => racks[id - 1])).size).toBe(3);
    }
  });
});

describe('on any cluster', () => {
  const mixed = clusters({ brokers: 8, pieces: 8, states: ['open', 'closed', 'dead'] });

  test('only missing replicas are copied, and survivors keep their order', () =>
    always(
      mixed,
      ({ sites, pieces }) => {
        const plan = scale(frozen(sites), frozen(pieces));
        expect(plan.faults).toEqual([]);
        expect(plan.copies).toBe(sumBy(pieces, (piece) => Math.max(0, piece.wanted - piece.replicas.length)));
        for (const [at, { replicas, wanted }] of pieces.entries()) {
          const survivors = replicas.filter((id) => plan.targets[at].includes(id));
          expect(plan.targets[at]).toHaveLength(wanted);
          expect(plan.targets[at].slice(0, survivors.length)).toEqual(survivors);
        }
      },
      100,
    ));

  test('the order of brokers and of partitions makes no difference', () =>
    always(
      mixed,
      ({ sites, pieces }) => {
        expect(scale(sites.toReversed(), pieces.toReversed()).targets.reverse()).toEqual(scale(sites, pieces).targets);
      },
      50,
    ));
});

describe('against brute force', () => {
  function everyPlan(sites, pieces) {
    const options = pieces.map(({ replicas, wanted }) => {
      const others = sites.map((site) => site.id).filter((id) => !replicas.includes(id));
      return wanted < replicas.length
        ? subsets(replicas.slice(1), wanted - 1).map((kept) => [replicas[0], ...kept])
        : subsets(others, wanted - replicas.length).map((added) => [...replicas, ...added]);
    });
    return combinations(options).map((targets) => ({ targets, ...judged(sites, [], pieces, targets) }));
  }
  const fewestShort = (plans) => Math.min(...plans.map((plan) => plan.shortOfRacks.length));

  test('disks and racks are both respected whenever they can be', () =>
    always(clusters({ brokers: 5, pieces: 5, room: fc.nat(40) }), ({ sites, pieces }) => {
      const plans = everyPlan(sites, pieces);
      const fitting = plans.filter((plan) => !overfills(sites, plan));
      const plan = scale(sites, pieces);
      expect(overfills(sites, plan)).toBe(fitting.length === 0);
      if (fewestShort(fitting) === fewestShort(plans)) expect(plan.shortOfRacks).toHaveLength(fewestShort(plans));
    }));

  test('bytes are nearly as even as the widest spread allows', () =>
    always(clusters({ brokers: 5, pieces: 5 }), ({ sites, pieces }) => {
      const spread = (plan) => Math.sqrt(sum(after(plan, 'bytes').map((bytes) => bytes ** 2)));
      const racksOf = (plan) => sumBy(plan.targets, (target) => new Set(target.map((id) => sites[id - 1].rack)).size);
      const plan = scale(sites, pieces);
      const plans = everyPlan(sites, pieces);
      expect(racksOf(plan)).toBe(Math.max(...plans.map(racksOf)));
      const rivals = plans.filter((rival) => racksOf(rival) === racksOf(plan));
      expect(spread(plan)).toBeLessThanOrEqual(1.02 * Math.min(...rivals.map(spread)));
    }));
});
