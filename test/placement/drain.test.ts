import { range, sumBy } from 'es-toolkit';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drain } from '../../src/placement/drain.ts';
import {
  after,
  always,
  clusters,
  combinations,
  frozen,
  gap,
  judged,
  overfills,
  racksOf,
  sitesIn,
  striped,
  subsets,
  topicOf,
} from './fixtures.ts';

const draining = { draining: true };
const closed = { state: 'closed' };
const lost = { draining: true, state: 'dead', rack: undefined };

function drained(sites, pieces, fixed = []) {
  const targets = drain(sites, fixed, pieces);
  return { targets, ...judged(sites, fixed, pieces, targets) };
}

test.each([
  ['replaces a replica in its place and its rack', sitesIn('abcab', { 2: draining }), [1, 2, 3], [1, 5, 3]],
  ['finds the rack that a dead broker leaves empty', sitesIn('abcab', { 2: lost }), [1, 2, 3], [1, 5, 3]],
  ['widens the spread where it can', sitesIn('aaab', { 2: draining }), [1, 2], [1, 4]],
  ['goes only to open brokers', sitesIn('----', { 2: draining, 3: closed }), [1, 2], [1, 4]],
  ['leaves other partitions alone, however badly spread', sitesIn('aabb', { 4: draining }), [2, 1], [2, 1]],
  [
    'leaves a dead replica that is not being drained',
    sitesIn('----', { 2: { state: 'dead' }, 3: draining }),
    [2, 1, 3],
    [2, 1, 4],
  ],
  ['gives the only home to the dead replica', sitesIn('----', { 2: draining, 3: lost }), [1, 2, 3], [1, 2, 4]],
])('%s', (_, sites, replicas, target) => {
  expect(drained(sites, topicOf('t', [replicas], 10)).targets).toEqual([target]);
});

test('losing a whole rack shows in the judgement', () => {
  expect(drained(sitesIn('aab', { 3: draining }), topicOf('t', [[1, 3]])).shortOfRacks).toHaveLength(1);
});

test('replicas of one partition get distinct homes, although one broker is far emptier', () => {
  const sites = sitesIn('------', { 1: draining, 2: draining, 3: draining });
  const { targets } = drained(sites, topicOf('t', [[1, 2, 3]], 1), topicOf('f', [[4, 5]], 1000));
  expect(targets[0].toSorted()).toEqual([4, 5, 6]);
});

test('changes only the leaders that leave, and ends even', () => {
  const plan = drained(sitesIn('----', { 4: lost }), topicOf('t', striped(24, 2, 4), 10));
  expect(plan).toMatchObject({ copies: 12, leadersChanged: 6 });
  expect(after(plan, 'replicas')).toEqual([16, 16, 16, 0]);
  expect(after(plan, 'leaders')).toEqual([8, 8, 8, 0]);
});

test('an empty replacement takes the place of the broker that leaves', () => {
  const topics = range(10).flatMap((n) => topicOf(`t${n}`, striped(12, 3, 6), 1000 * (n + 1)));
  const plan = drained(sitesIn('abcabcc', { 6: draining }), topics);
  expect(plan.loads[6].after).toEqual(plan.loads[5].before);
  expect(gap(after(plan, 'leaders').toSpliced(5, 1))).toBe(0);
});

test('against brute force: copies only what must leave, within disks and across racks whenever it can', () =>
  always(clusters({ brokers: 6, pieces: 5, room: fc.nat(40) }), (cluster) => {
    const sites = frozen(cluster.sites.map((site) => ({ ...site, draining: site.id > 4 })));
    const pieces = frozen(cluster.pieces.map(({ wanted, ...piece }) => piece));
    const options = pieces.map(({ replicas }) => {
      const kept = replicas.filter((id) => id <= 4);
      const homes = range(1, Math.min(4, sites.length) + 1).filter((id) => !kept.includes(id));
      return subsets(homes, replicas.length - kept.length).map((added) => [...kept, ...added]);
    });
    const rivals = combinations(options).map((targets) => ({ targets, ...judged(sites, [], pieces, targets) }));
    const spread = ({ targets }) => sumBy(targets, (target) => racksOf(sites, target));
    const widest = Math.max(...rivals.map(spread));
    const fitting = rivals.filter((rival) => !overfills(sites, rival));

    const plan = drained(sites, pieces);
    expect(plan).toMatchObject({ faults: [], copies: rivals[0].copies, copiedBytes: rivals[0].copiedBytes });
    expect(overfills(sites, plan)).toBe(fitting.length === 0);
    if (fitting.some((rival) => spread(rival) === widest)) expect(spread(plan)).toBe(widest);
  }));
