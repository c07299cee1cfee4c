// Comparisons that need no map from one topic's offsets to the other's. They hold hashes, and never more than a shard's.

import { partitionKey } from '../../domain/cluster.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import { higher, type Log } from '../../domain/log.ts';
import { type Forwarding, routeOf } from '../../domain/migration.ts';
import { murmur2 } from '../../domain/partitioner.ts';
import type { KafkaRecord } from '../../domain/records.ts';
import { HOUR_MS } from '../../domain/spans.ts';
import type { Verification } from '../../domain/verification.ts';
import { count, figure } from '../../domain/wording.ts';
import { locate } from '../../operations/reading/point.ts';
import { fold, logsOf, type Reading, scan } from './scan.ts';

/** An application's two writes of one record are taken to lie this close together. */
const DUAL_WRITE_MS = 5000;
const WINDOW_MS = HOUR_MS;

export type Comparing = Reading & {
  kafka: Pick<KafkaReader, 'findRecords'>;
  wait: (ms: number) => Promise<unknown>;
  /** Entries in memory at once. A topic with more is read once for each shard. */
  most: number;
};
type Result = { compared: number; differing: number };
type Table<Value> = Map<number, Value> & { takes(id: number): boolean };

class Full extends Error {}

/** 53 bits, from two unrelated hashes. */
const idOf = (bytes: Buffer | null, salt: number) => fold(salt, bytes) * 2 ** 21 + (bytes ? murmur2(bytes) >>> 11 : 0);

/** Halves the ids that it looks at for as long as they do not fit. */
async function inShards(
  most: number,
  compare: (table: <Value>() => Table<Value>) => Promise<Result>,
  modulus = 1,
  rest = 0,
): Promise<Result> {
  const table = <Value>() => {
    const entries = new Map<number, Value>();
    const takes = (id: number) => {
      if (entries.size > most) throw new Full();
      return id % modulus === rest;
    };
    return Object.assign(entries, { takes });
  };
  try {
    return await compare(table);
  } catch (error) {
    if (!(error instanceof Full)) throw error;
  }
  const [a, b] = [
    await inShards(most, compare, 2 * modulus, rest),
    await inShards(most, compare, 2 * modulus, rest + modulus),
  ];
  return { compared: a.compared + b.compared, differing: a.differing + b.differing };
}

/** Then again up to the new ends, since compaction may have dropped a value for a later one. Returns whether its start is gone. */
async function scanWhole(
  reading: Reading,
  side: Forwarding['source'],
  visit: (record: KafkaRecord, partition: number) => void,
) {
  const first = await logsOf(reading, side);
  for (const log of first) await scan(reading, log, [log.start, log.stable], (record) => visit(record, log.partition));
  for (const log of await logsOf(reading, side)) {
    await scan(reading, log, [first[log.partition]?.stable ?? 0n, log.stable], (record) =>
      visit(record, log.partition),
    );
  }
  return (await logsOf(reading, side)).some(({ start }) => start > 0n);
}

/** Compaction that runs during a reading can hide a key from it, so a copy is condemned only if one differs twice. */
export async function compareLatestValues(comparing: Comparing, plan: Forwarding, copied: Verification) {
  const { compared, differing, suspects } = await readLatestValues(comparing, plan, copied);
  const stands =
    differing > 0 && (plan.copy === false || (await readLatestValues(comparing, plan, copied, suspects)).differing > 0);
  const differs = `the latest values of ${figure(differing)} of ${count(compared, 'key')} differ`;
  return { compared, differs: stands ? differs : undefined };
}

/** Keys that were written after `cuts` are in motion, and are left out. So are those that retention may have taken from one side. */
async function readLatestValues(
  comparing: Comparing,
  plan: Forwarding,
  { cuts }: Verification,
  only?: ReadonlySet<number>,
) {
  const suspects = new Set<number>();
  const isAsked = (id: number) => only?.has(id) ?? true;
  const forwarded = plan.copy !== false;
  const settled = (await logsOf(comparing, plan.source)).map(({ partition, stable }) =>
    BigInt(cuts[partition]?.position ?? stable),
  );
  const horizon = plan.retentionMs === null ? -Infinity : comparing.now() - plan.retentionMs;
  const valueOf = ({ value, time }: KafkaRecord) =>
    value === null || time < horizon ? undefined : fold(value.length, value) | 0;
  if (!forwarded) await comparing.wait(DUAL_WRITE_MS);

  const { compared, differing } = await inShards(comparing.most, async (table) => {
    const [copies, originals] = [table<number | undefined>(), table<number | undefined | 'in motion'>()];
    const copiesCut = await scanWhole(comparing, plan.target, (record, partition) => {
      const id = idOf(record.key, forwarded ? partition : 0);
      if (isAsked(id) && copies.takes(id)) copies.set(id, valueOf(record));
    });
    if (!forwarded) await comparing.wait(DUAL_WRITE_MS);
    const originalsCut = await scanWhole(comparing, plan.source, (record, partition) => {
      const id = idOf(record.key, forwarded ? routeOf(plan, partition, record.key) : 0);
      if (!isAsked(id) || !originals.takes(id) || originals.get(id) === 'in motion') return;
      originals.set(
        id,
        record.offset >= (settled[partition] ?? 0n) || record.time < horizon ? 'in motion' : valueOf(record),
      );
    });

    const result = { compared: 0, differing: 0 };
    const judge = (id: number) => {
      const [original, copy] = [originals.get(id), copies.get(id)];
      const expired =
        plan.retentionMs !== null && ((originalsCut && !originals.has(id)) || (copiesCut && !copies.has(id)));
      if (original === 'in motion' || expired || (original ?? copy) === undefined) return;
      result.compared++;
      if (original === copy) return;
      result.differing++;
      if (suspects.size < comparing.most) suspects.add(id);
    };
    for (const id of originals.keys()) judge(id);
    for (const id of copies.keys()) if (!originals.has(id)) judge(id);
    return result;
  });
  return { compared, differing, suspects };
}

/** For applications that write to both: whether the old topic's recent records, or failing those all of them, are in the new one. */
export async function compareRecent(comparing: Comparing, plan: Forwarding) {
  const source = await logsOf(comparing, plan.source);
  await comparing.wait(DUAL_WRITE_MS);
  const target = await logsOf(comparing, plan.target);
  const oldest = (await comparing.kafka.findRecords(target, 0)).flatMap(({ record }) => record?.time ?? []);
  const since = Math.max(comparing.now() - WINDOW_MS, Math.min(...oldest, comparing.now()));
  const startsAt = async (logs: Log[], time: number) => {
    const offsets = await locate(comparing.kafka, new Map(logs.map((log) => [partitionKey(log), log])), { time });
    return logs.map((log) => ({ ...log, start: higher(log.start, offsets.get(partitionKey(log)) ?? 0n) }));
  };
  const recent = await startsAt(source, since);
  const isBusy = recent.some(({ start, stable }) => start < stable);
  const [originals, copies] = isBusy ? [recent, await startsAt(target, since - DUAL_WRITE_MS)] : [source, target];

  const { compared, differing } = await inShards(comparing.most, async (table) => {
    const owed = table<number>();
    const result = { compared: 0, differing: 0 };
    const each = async (logs: Log[], visit: (id: number) => void) => {
      for (const log of logs) {
        await scan(comparing, log, [log.start, log.stable], ({ key, value }) => {
          const id = idOf(value, fold(value?.length ?? 1, key));
          if (owed.takes(id)) visit(id);
        });
      }
    };
    await each(originals, (id) => {
      owed.set(id, (owed.get(id) ?? 0) + 1);
      result.compared++;
    });
    await each(copies, (id) => owed.has(id) && owed.set(id, Math.max(0, (owed.get(id) ?? 0) - 1)));
    for (const missing of owed.values()) result.differing += missing;
    return result;
  });
  const differs = `${figure(differing)} of ${count(compared, 'record')} compared are missing from it`;
  return { compared, differs: differing > 0 ? differs : undefined };
}
