import { expect, test } from 'vitest';
import { judged, sitesIn, topicOf } from './fixtures.ts';

const verdict = (sites, replicas, target, changes = {}) =>
  judged(sites, [], [{ ...topicOf('t', [replicas], 10)[0], ...changes }], [target]);

test('counts copies, leaders and the load of every broker', () => {
  const load = (bytes, replicas, leaders) => ({ bytes, replicas, leaders });
  const judgement = judged(sitesIn('abc').reverse(), topicOf('f', [[2]], 5), topicOf('t', [[1, 2]], 10), [[3, 2]]);
  expect(judgement).toEqual({
    copiedBytes: 10,
    copies: 1,
    leadersChanged: 1,
    shortOfRacks: [],
    faults: [],
    loads: [
      { id: 1, before: load(10, 1, 1), after: load(0, 0, 0), receivedBytes: 0, sentBytes: 10 },
      { id: 2, before: load(15, 2, 1), after: load(15, 2, 1), receivedBytes: 0, sentBytes: 0 },
      { id: 3, before: load(0, 0, 0), after: load(10, 1, 1), receivedBytes: 10, sentBytes: 0 },
    ],
  });
});

test('a reorder copies nothing, and a new partition changes no leader', () => {
  expect(verdict(sitesIn('ab'), [1, 2], [2, 1])).toMatchObject({ copies: 0, copiedBytes: 0, leadersChanged: 1 });
  expect(verdict(sitesIn('ab'), [], [2, 1])).toMatchObject({ copies: 2, leadersChanged: 0 });
});

test('copies are sent by the first live replica in sync', () => {
  const { loads } = verdict(sitesIn('-----', { 1: { state: 'dead' } }), [1, 2, 3], [2, 3, 4, 5], { isr: [1, 3] });
  expect(loads.map((load) => load.sentBytes)).toEqual([0, 0, 20, 0, 0]);
});

test.each([
  ['two replicas in one of two racks', sitesIn('aab'), [1, 2], true],
  ['three replicas in both racks', sitesIn('aab'), [1, 2, 3], false],
  ['no racks', sitesIn('---'), [1, 2], false],
  ['the other rack is closed', sitesIn('aab', { 3: { state: 'closed' } }), [1, 2], true],
  ['the other rack is dead', sitesIn('aab', { 3: { state: 'dead' } }), [1, 2], false],
  ['one replica is dead', sitesIn('ab-', { 3: { state: 'dead' } }), [1, 3], false],
])('judges rack spread: %s', (_, sites, target, short) => {
  expect(verdict(sites, target, target).shortOfRacks).toEqual(short ? [{ topic: 't', partition: 0 }] : []);
});

test.each([
  ['a repeated replica', [1, 1], [{ kind: 'duplicate', broker: 1 }]],
  ['a copy to a closed broker', [1, 3], [{ kind: 'not-open', broker: 3 }]],
  ['a copy to a dead broker', [1, 4], [{ kind: 'not-open', broker: 4 }]],
  ['a copy to an unknown broker', [1, 9], [{ kind: 'not-open', broker: 9 }]],
  ['nothing in a replica that stays on a closed broker', [2, 1], []],
])('finds %s', (_, target, faults) => {
  const sites = sitesIn('----', { 2: { state: 'closed' }, 3: { state: 'closed' }, 4: { state: 'dead' } });
  expect(verdict(sites, [1, 2], target).faults).toMatchObject(faults);
});
