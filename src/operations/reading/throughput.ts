import { range, sum, sumBy } from 'es-toolkit';
import { brokerIds, partitionKey } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { type Logs, lower } from '../../domain/log.ts';
import { type Seen, sizesIn } from '../../domain/seen.ts';
import { HOUR_MS } from '../../domain/spans.ts';
import type { Sources } from '../command.ts';
import { observeLogs, partitionsOf } from './observe.ts';

export const SAMPLE_MS = 3000;
const HOURS = 24;

/** Bytes a second, as stored. `silent` partitions have no leader that answers, and are not counted. */
export type Throughput = { now: number; busiestHour: number; silent: number };

/**
 * Kafka's protocol has no rates. The present one is the growth on disk over a few seconds. Where cleaning has hidden
 * that, and between the last day's hours, offsets are counted and weighed by the mean size of a record.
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

  const size = sumBy([...logs.values()], ({ partition }) => last.sizes[partition] ?? 0);
  const records = sumBy([...logs.values()], ({ start, end }) => Number(end - start));
  const recordBytes = records > 0 ? size / records : 0;
  const written = sumBy([...logs], ([key, { partition, start, end }]) => {
    const earlier = present(first.logs.get(key));
    const grown = (last.sizes[partition] ?? 0) - (first.sizes[partition] ?? Infinity);
    const counted = Number(end - earlier.end) * recordBytes;
    return grown > 0 && start === earlier.start ? grown : Math.max(0, grown, counted);
  });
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
    now: Math.round((written * 1000) / SAMPLE_MS),
    busiestHour: Math.ceil((Math.max(0, ...range(HOURS).map(between)) * recordBytes * 1000) / HOUR_MS),
    silent: partitions.length - logs.size,
  };
}
