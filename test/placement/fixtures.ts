import { range } from 'es-toolkit';
import fc from 'fast-check';
import { judge } from '../../src/placement/judge.ts';

/** One letter per broker, numbered from 1, names its rack; a dash is no rack. */
export const sitesIn = (racks, changes = {}) =>
  [...racks].map((rack, at) => ({ id: at + 1, state: 'open', ...(rack === '-' ? {} : { rack }), ...changes[at + 1] }));

export const topicOf = (topic, layout, bytes = 0) =>
  layout.map((replicas, partition) => ({
    topic,
    partition,
    replicas,
    isr: replicas,
    bytes: bytes[partition] ?? bytes,
  }));

export const striped = (partitions, replicas, brokers, start = 0) =>
  range(partitions).map((partition) => range(replicas).map((at) => ((start + partition + at) % brokers) + 1));

export const judged = (sites, fixed, pieces, targets) =>
  judge(sites, [
    ...fixed.map((piece) => ({ ...piece, target: piece.replicas })),
    ...pieces.map((piece, at) => ({ ...piece, target: targets[at] })),
  ]);

export const after = (judgement, measure) => judgement.loads.map((load) => load.after[measure]);
export const gap = (values) => Math.max(...values) - Math.min(...values);

export const overfills = (sites, { loads }) =>
  sites.some((site) => loads.find(({ id }) => id === site.id).receivedBytes > (site.roomBytes ?? Infinity));

export function subsets(items, size) {
  if (size === 0) return [[]];
  return items.flatMap((item, at) => subsets(items.slice(at + 1), size - 1).map((rest) => [item, ...rest]));
}

/** Every way to take one from each list. */
export const combinations = (lists) =>
  lists.reduce((heads, list) => heads.flatMap((head) => list.map((item) => [...head, item])), [[]]);

export function frozen(value) {
  if (typeof value === 'object') Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** The first three brokers are always open. */
export const clusters = ({ brokers, pieces, states = ['open'], room = fc.constant(undefined) }) =>
  fc.record({ size: fc.integer({ min: 3, max: brokers }), racked: fc.boolean() }).chain(({ size, racked }) => {
    const ids = range(1, size + 1);
    const site = (id) =>
      fc.record({
        id: fc.constant(id),
        rack: racked ? fc.constantFrom('a', 'b', 'c') : fc.constant(undefined),
        state: id > 3 ? fc.constantFrom(...states) : fc.constant('open'),
        roomBytes: room,
      });
    const piece = fc.record({
      topic: fc.constantFrom('x', 'y'),
      replicas: fc.shuffledSubarray(ids, { minLength: 1, maxLength: 3 }),
      bytes: fc.nat(20),
      wanted: fc.integer({ min: 1, max: 3 }),
    });
    return fc.record({
      sites: fc.tuple(...ids.map(site)),
      pieces: fc
        .array(piece, { minLength: 1, maxLength: pieces, size: 'max' })
        .map((all) => all.map((one, partition) => ({ ...one, partition, isr: one.replicas }))),
    });
  });

export const always = (arbitrary, check, numRuns = 200) =>
  fc.assert(fc.property(arbitrary, check), { seed: 1, numRuns });

export const movedTo = (pieces, targets) =>
  pieces.map((piece, at) => ({ ...piece, replicas: targets[at], isr: targets[at] }));

export const racksOf = (sites, replicas) => new Set(replicas.map((id) => sites[id - 1].rack)).size;
