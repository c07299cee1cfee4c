import { range, sum, sumBy } from 'es-toolkit';
import { higher, type Log } from '../../domain/log.ts';
import { Partitioner, partitionOf } from '../../domain/partitioner.ts';
import { type KafkaRecord, OutOfRange, type RecordReader } from '../../domain/records.ts';

/** Enough that chance alone does not make an even spread look skewed. */
const WANTED_KEYS = 4000;
const LEAST_EACH = 20;
const MOST_PAGES = 8;
const READS_AT_ONCE = 8;
/** A partitioner is believed only if it is less likely than this to fit by chance. */
const CHANCE = 1e-6;

export type Sampled = { partition: number; key: Buffer | null; bytes: number };

/** The newest records show what producers do now, and the oldest whether they always did. */
export type Sample = { newest: Sampled[]; oldest: Sampled[] };

export async function sampleKeys(records: RecordReader, logs: readonly Log[]): Promise<Sample> {
  const holding = logs.filter(({ start, stable }) => start < stable);
  const each = Math.max(LEAST_EACH, Math.ceil(WANTED_KEYS / holding.length));
  const sample: Sample = { newest: [], oldest: [] };
  const readers = range(READS_AT_ONCE).map(async () => {
    for (let log = holding.pop(); log; log = holding.pop()) {
      sample.newest.push(...(await readNewest(records, log, each)));
      sample.oldest.push(...(await readFrom(records, log, log.start, LEAST_EACH)));
    }
  });
  await Promise.all(readers);
  return sample;
}

/** Markers, aborted records and compaction leave offsets with no record, so it reaches further back until it has enough. */
async function readNewest(records: RecordReader, log: Log, wanted: number): Promise<Sampled[]> {
  for (let back = BigInt(wanted); ; back *= 8n) {
    const from = higher(log.start, log.stable - back);
    const found = await readFrom(records, log, from, wanted);
    if (found.length >= wanted / 2 || from === log.start) return found;
  }
}

async function readFrom(records: RecordReader, log: Log, from: bigint, wanted: number): Promise<Sampled[]> {
  // The key is copied, so that it does not keep its whole page in memory.
  const keep = ({ key, value }: KafkaRecord) => ({
    partition: log.partition,
    key: key && Buffer.from(key),
    bytes: 1 + (key?.length ?? 0) + (value?.length ?? 0),
  });
  const found: Sampled[] = [];
  for (
    let at = from, pages = 0;
    at < log.stable && found.length < wanted && (pages < MOST_PAGES || found.length < wanted / 2);
    pages++
  ) {
    const page = await records.read(log, at, wanted - found.length).catch((error: unknown) => {
      if (error instanceof OutOfRange) return { records: [], next: at };
      throw error;
    });
    if (page.next <= at) break;
    found.push(...page.records.slice(0, wanted - found.length).map(keep));
    at = page.next;
  }
  return found;
}

export const distinctKeys = (sampled: readonly Sampled[]): number =>
  new Set(sampled.flatMap(({ key }) => (key?.length ? key.toString('latin1') : []))).size;

export const fits = (partitioner: Partitioner, sampled: readonly Sampled[], partitions: number): boolean =>
  sampled.every(({ key, partition }) => (partitionOf(partitioner, key, partitions) ?? partition) === partition);

export function detectPartitioner(sampled: readonly Sampled[], partitions: number): Partitioner | undefined {
  if (partitions ** -distinctKeys(sampled) > CHANCE) return undefined;
  return Partitioner.options.find((partitioner) => fits(partitioner, sampled, partitions));
}

/** Each old partition's bytes go where its sampled keys go. Records with no key spread evenly. */
export function loadsAfter(
  sampled: readonly Sampled[],
  sizes: readonly number[],
  partitions: number,
  partitioner: Partitioner | undefined,
): number[] {
  const weights = sizes.map(() => 0);
  for (const { partition, bytes } of sampled) weights[partition] = (weights[partition] ?? 0) + bytes;
  const loads = range(partitions).map(() => 0);
  let keyless = sumBy(range(sizes.length), (partition) => (weights[partition] ? 0 : (sizes[partition] ?? 0)));
  for (const { partition, key, bytes } of sampled) {
    const share = ((sizes[partition] ?? 0) * bytes) / (weights[partition] ?? 1);
    const target = partitioner ? partitionOf(partitioner, key, partitions) : key ? partition % partitions : undefined;
    if (target === undefined) keyless += share;
    else loads[target] = (loads[target] ?? 0) + share;
  }
  return loads.map((load) => load + keyless / partitions);
}

/** Standard deviation over mean. */
export function skewOf(loads: readonly number[]): number {
  const mean = sum(loads) / loads.length;
  return mean === 0 ? 0 : Math.sqrt(sumBy(loads, (load) => (load - mean) ** 2) / loads.length) / mean;
}
