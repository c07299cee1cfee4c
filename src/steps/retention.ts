import * as z from 'zod';
import { partitionKey } from '../domain/cluster.ts';
import { higher, type Log } from '../domain/log.ts';
import { partitionBytes, whyUnsized } from '../domain/seen.ts';
import { limitOf } from '../domain/settings.ts';
import { type Evidence, logsOf, whatIsUnknown } from '../domain/usage.ts';

/** What a topic will keep, in Kafka's own values. Unlike a purge's cut, it reaches further as records age and pile up. */
export const Retention = z.object({ ms: z.string(), bytes: z.string() });
export type Retention = z.infer<typeof Retention>;

/** For a change that may take any record. A reader that is less than a minute behind is keeping up. */
export const ANY_RECORD: Retention = { ms: '60000', bytes: '-1' };

/** The first offset that is sure to be kept. Nothing, where the log's ages or its size could not be read. */
export function firstKept({ seen, expiries }: Evidence, keeps: Retention, log: Log): bigint | undefined {
  const young = expiries?.get(limitOf(keeps.ms))?.get(partitionKey(log));
  const [limit, size] = [limitOf(keeps.bytes), partitionBytes(seen, log.topic, log.partition)];
  if (young === undefined || limit === Infinity || log.start === log.end) return young;
  if (size === 0) return undefined;
  return higher(young, log.start + BigInt(Math.ceil(Number(log.end - log.start) * Math.max(0, 1 - limit / size))));
}

export function whyReachIsUnknown(evidence: Evidence, topic: string, keeps: Retention): string | undefined {
  const silent = logsOf(evidence, topic).find((log) => firstKept(evidence, keeps, log) === undefined);
  const why = silent && whyUnsized(evidence.seen, topic);
  return (
    whatIsUnknown(evidence, topic) ??
    (silent && `the size or the age of partition ${silent.partition} cannot be read${why ? ` (${why})` : ''}`)
  );
}
