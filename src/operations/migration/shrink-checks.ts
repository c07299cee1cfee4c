import { compact, range } from 'es-toolkit';
import { blocker, type Finding, warning } from '../../domain/findings.ts';
import type { Partitioner } from '../../domain/partitioner.ts';
import { type Evidence, readingsOf } from '../../domain/usage.ts';
import { bytes, count, list, named, percent } from '../../domain/wording.ts';
import { barsFor } from '../../views/look.ts';
import { distinctKeys, fits, type Sample, skewOf } from './key-sample.ts';

const MOST_SKEW = 0.25;
const ENOUGH_KEYS = 1000;
const NAMES = { murmur2: 'murmur2, as Java and kafkajs do', crc32: 'CRC32, as librdkafka does' };
const MIXED_KEYS =
  "its oldest records were placed by another rule or partition count, so a key's old and new records are in different partitions, and their order is unknown.";

export type Layouts = {
  topic: string;
  sample: Sample;
  partitioner: Partitioner | undefined;
  before: readonly number[];
  after: readonly number[];
};

export function checkKeys({ topic, sample, partitioner, before, after }: Layouts): Finding[] {
  const [from, to] = [before.length, after.length];
  const keys = distinctKeys(sample.newest);
  const instead = `partitions=${nearestDivisors(from, to).join(' or ')} would merge whole partitions, which is right under any hash-and-modulo partitioner`;
  const isKeyless = sample.newest.length > 0 && keys + distinctKeys(sample.oldest) === 0;
  if (from % to !== 0 && !partitioner && !isKeyless) {
    const doubt =
      sample.newest.length > 0 ? 'its keys follow no partitioner that Steward knows' : 'it has no records to sample';
    return [
      blocker('partitioner', topic, `${doubt}, so Steward cannot tell where keys belong among ${to}. ${instead}.`),
    ];
  }
  const skew = skewOf(after);
  const mixed = partitioner && !fits(partitioner, sample.oldest, from);
  const anew = `${to} does not divide ${from}, so every record is placed anew, which is slower. ${instead}.`;
  const uneven = `the new partitions would be uneven: standard deviation over mean is ${skew.toFixed(2)}, and is ${skewOf(before).toFixed(2)} now.`;
  const few = `it had only ${count(sample.newest.length, 'record')} to sample.`;
  return compact([
    from % to !== 0 && warning('not-a-divisor', topic, anew),
    skew >= MOST_SKEW && blocker('skew', topic, uneven),
    mixed && blocker('mixed-keys', topic, MIXED_KEYS),
    keys > 0 && sample.newest.length < ENOUGH_KEYS && warning('few-keys', topic, few),
  ]);
}

const nearestDivisors = (from: number, to: number) =>
  range(1, from)
    .filter((divisor) => from % divisor === 0)
    .sort((a, b) => Math.abs(a - to) - Math.abs(b - to))
    .slice(0, 2);

export function keyNote({ sample, partitioner, before, after }: Layouts): string {
  const keys = distinctKeys(sample.newest);
  const from = `${count(keys, 'distinct key')} in ${count(sample.newest.length, 'recent record')}`;
  const unknown =
    keys > 0 ? 'the partitioner is unknown, and is taken to be hash-and-modulo' : 'no partitioner is needed';
  const rule = partitioner ? `producers hash with ${NAMES[partitioner]}` : unknown;
  return `Keys: going by ${from}, ${rule}. Partitions' loads vary by ${percent(skewOf(before))} now, and would by ${percent(skewOf(after))}.`;
}

export function loadTable({ before, after }: Layouts): string[][] {
  const loads = [...before, ...after];
  if (!loads.some(Boolean)) return [];
  const barOf = barsFor(loads);
  const cell = (load: number | undefined) => (load === undefined ? '' : `${barOf(load)} ${bytes(load)}`);
  return [
    ['Partition', 'before', 'after'],
    ...before.map((load, partition) => [`${partition}`, cell(load), cell(after[partition])]),
  ];
}

export function readerFindings(evidence: Evidence, topic: string, to: number): { note: string; findings: Finding[] } {
  const groups = readingsOf(evidence, topic).map(({ group }) => group);
  const crowded = (evidence.readers?.ok ? evidence.readers.value : []).flatMap(({ id, protocol, members }) => {
    const reading = members.filter((member) => member.has(topic)).length;
    return reading > to && protocol !== 'share' ? `${id} has ${reading} members` : [];
  });
  return {
    note: `Readers: ${groups.length > 0 ? `${named('group', groups, 12)} must move` : 'no group reads it'}. Those that never commit cannot be seen.`,
    findings:
      crowded.length > 0
        ? [warning('idle-members', topic, `${list(crowded)}, and only ${to} of a group will have work.`)]
        : [],
  };
}
