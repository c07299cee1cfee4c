import { groupBy } from 'es-toolkit';
import { partitionKey, partitionsIn } from '../../domain/cluster.ts';
import { rewording } from '../../domain/errors.ts';
import { blocker, type Finding } from '../../domain/findings.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import { higher, type Log, type Logs, lower } from '../../domain/log.ts';
import type { Seen } from '../../domain/seen.ts';
import { parseEarlierTime, showTime } from '../../domain/time.ts';
import { type Evidence, logsOf } from '../../domain/usage.ts';
import { clip, count, partitionsNamed } from '../../domain/wording.ts';
import type { Terms } from '../command.ts';

/** A place in a log, as people name it. */
export type Point = { edge: 'start' | 'end' } | { offset: bigint } | { time: number };

/** `edges` are the words that the command has for the ends of a log. */
export function readPoint(key: string, text: string, edges: Record<string, 'start' | 'end'>, terms: Terms): Point {
  const [, edge] = Object.entries(edges).find(([word]) => word === text.toLowerCase()) ?? [];
  if (edge) return { edge };
  if (/^(\d{1,19}|\d{1,3}(,\d{3}){1,5})$/.test(text)) return { offset: BigInt(text.replaceAll(',', '')) };
  return rewording(
    () => ({ time: parseEarlierTime(text, terms.pacing.zone, terms.now) }),
    (why) => `${key}=${clip(text, 60)}: ${why}. An offset or ${Object.keys(edges).join(' or ')} will also do.`,
  );
}

export function showPoint(point: Point, zone: string): string {
  if ('time' in point) return showTime(point.time, zone, 'exact');
  return 'offset' in point ? `offset ${point.offset}` : `the ${point.edge}`;
}

/**
 * Turns a point into a real offset for each log, by `partitionKey`. The end is where any open transaction starts. It is
 * read before a time is looked up, so "no record is that new" cannot take in one that was written meanwhile.
 */
export async function locate(
  kafka: Pick<KafkaReader, 'findRecords'>,
  logs: Logs,
  point: Point,
): Promise<Map<string, bigint>> {
  const each = (offsetOf: (log: Log) => bigint) => new Map([...logs].map(([key, log]) => [key, offsetOf(log)]));
  const endOf = ({ start, stable }: Log) => higher(start, stable);
  if ('offset' in point) return each(() => point.offset);
  if ('edge' in point) return each((log) => (point.edge === 'start' ? log.start : endOf(log)));
  const found = await kafka.findRecords([...logs.values()], point.time);
  return new Map(
    found.flatMap(({ record, ...at }) => {
      const log = logs.get(partitionKey(at));
      return log ? [[partitionKey(at), lower(endOf(log), BigInt(record?.offset ?? log.end))] as const] : [];
    }),
  );
}

/** One look-up for each different age, however many topics share it. */
export async function locateExpiries(
  kafka: KafkaReader,
  evidence: Evidence,
  wanted: readonly { topic: string; ageMs: number }[],
  now: number,
): Promise<Evidence['expiries']> {
  const found = Object.entries(groupBy(wanted, ({ ageMs }) => ageMs)).map(async ([age, same]) => {
    const logs = new Map(same.flatMap(({ topic }) => logsOf(evidence, topic)).map((log) => [partitionKey(log), log]));
    const time = now - Number(age);
    return [Number(age), await locate(kafka, logs, time < 0 ? { edge: 'start' } : { time })] as const;
  });
  return new Map(await Promise.all(found));
}

/** The partitions that `only=` names, or all. */
export function choosePartitions(seen: Seen, topic: string, only: readonly number[] | undefined) {
  const all = [...partitionsIn(seen, topic).keys()];
  const beyond = only?.filter((partition) => partition >= all.length) ?? [];
  const message = `only= names ${partitionsNamed(beyond)}, and it has ${count(all.length, 'partition')}, counted from 0.`;
  const findings: Finding[] = beyond.length > 0 ? [blocker('gone', topic, message)] : [];
  return { partitions: only ?? all, findings };
}

/** Without the logs in which the point could not be found, so that they count as unread evidence. */
export const located = (logs: Logs, offsets: ReadonlyMap<string, bigint>): Logs =>
  new Map([...logs].filter(([key]) => offsets.has(key)));
