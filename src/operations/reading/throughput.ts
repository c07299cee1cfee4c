import { range, sum, sumBy } from 'es-toolkit';
import { brokerIds, partitionKey } from '../../domain/cluster.ts';
import { type Logs, lower } from '../../domain/log.ts';
import { type Seen, sizesIn } from '../../domain/seen.ts';
import type { Sources } from '../command.ts';
import { observeLogs, partitionsOf } from './observe.ts';

export const SAMPLE_MS = 3000;
const HOUR_MS = 3_600_000;
const HOURS = 24;

/** Bytes a second, as stored. `silent` partitions have no leader that answers, and are not counted. */
export type Throughput = { now: number; busiestHour: number; silent: number };

/**
 * Kafka's protocol has no rates, so this counts offsets, over a few seconds and between the last day's hours, and weighs
 * them by the mean size of a record. Growth on disk is a second opinion, since compaction makes records look small.
 */
export async function measureThroughput(
  { kafka, wait }: Pick<Sources, 'kafka' | 'wait'>,
  seen: Seen,
  topic: string,
  now: number,
): Promise<Throughput> {
  const partitions = partitionsOf(seen, [topic]);
  const sample = async () => {
    const brokers = brokerIds(seen);
    const [logs, logDirs] = await Promise.all([observeLogs(kafka, partitions), kafka.logDirs(brokers, partitions)]);
    return { logs, sizes: sizesIn({ ...seen, logDirs }).get(topic) ?? [] };
  };
  const first = await sample();
  await wait(SAMPLE_MS);
  const last = await sample();
  const logs: Logs = new Map([...last.logs].filter(([key]) => first.logs.has(key)));
  const hours = await Promise.all(range(HOURS + 1).map((ago) => kafka.findRecords(partitions, now - ago * HOUR_MS)));

  const sizeIn = ({ sizes }: typeof first) => sumBy([...logs.values()], ({ partition }) => sizes[partition] ?? 0);
  const records = sumBy([...logs.values()], ({ start, end }) => Number(end - start));
  const recordBytes = records > 0 ? sizeIn(last) / records : 0;
  const written = sumBy([...logs], ([key, { end }]) => Number(end - (first.logs.get(key)?.end ?? end)));
  const marks = hours.map((found) => new Map(found.map((each) => [partitionKey(each), each])));
  const between = (later: number) =>
    sum(
      [...logs].map(([key, { end }]) => {
        const [from, to] = [marks[later + 1]?.get(key), marks[later]?.get(key)];
        const offsetOf = (found: NonNullable<typeof from>) => lower(end, BigInt(found.record?.offset ?? end));
        return from && to ? Number(offsetOf(to) - offsetOf(from)) : 0;
      }),
    );
  return {
    now: Math.round((Math.max(written * recordBytes, sizeIn(last) - sizeIn(first), 0) * 1000) / SAMPLE_MS),
    busiestHour: Math.ceil((Math.max(0, ...range(HOURS).map(between)) * recordBytes * 1000) / HOUR_MS),
    silent: partitions.length - logs.size,
  };
}
