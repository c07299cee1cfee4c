import { setTimeout as sleep } from 'node:timers/promises';
import { sumBy } from 'es-toolkit';
import { present, Unreachable } from '../../domain/errors.ts';
import { higher, type Log, lower } from '../../domain/log.ts';
import { type Checkpoint, type Forwarding, feeds, type Lane, routeOf } from '../../domain/migration.ts';
import type { KafkaRecord } from '../../domain/records.ts';
import type { Verification } from '../../domain/verification.ts';
import { count } from '../../domain/wording.ts';
import { chain, logsOf, type Reading, scan } from './scan.ts';

const STABLE_TRIES = 30;

export type Lanes = { lanes(): Promise<Lane[]>; checkpoints(partition: number): Promise<Checkpoint[]> };

/** A lane's records between two of its checkpoints. */
type Span = { partition: number; from: Checkpoint; to: Checkpoint };

type Expired = Record<'source' | 'target', Set<number>>;

/** What went from each old partition to each new one. */
class Tally extends Map<string, { source: number; target: number; records: number; checksum: number }> {
  add(source: number, target: number, record: KafkaRecord): void {
    const key = `partition ${source} → ${target}`;
    const { records = 0, checksum = 0 } = this.get(key) ?? {};
    this.set(key, { source, target, records: records + 1, checksum: chain(checksum, record) });
  }

  /** Leaves out the partitions that retention cut into while they were read. */
  forget(expired: Expired): void {
    for (const [key, { source, target }] of this)
      if (expired.source.has(source) || expired.target.has(target)) this.delete(key);
  }
}

const targetOf = ({ targets }: Checkpoint, partition: number) => BigInt(targets[partition] ?? 0);

/**
 * Reads back from both topics what has been copied since the last round, and compares counts, contents and order.
 * Compaction thins the two differently, so there it only looks for other people's writes.
 */
export async function compareCopies(
  reading: Reading,
  store: Lanes,
  plan: Forwarding,
  earlier: Verification,
): Promise<Verification> {
  const lanes = await store.lanes();
  if (lanes.filter(({ committedAt }) => committedAt !== undefined).length < plan.source.partitions) return earlier;
  const target = await logsPast(reading, plan, lanes);
  const source = await logsOf(reading, plan.source);
  // Read last, so that every producer whose records can be seen is among them.
  const laneOf = new Map(
    (await store.lanes()).flatMap(({ partition, producers }) => producers.map((id) => [id, partition])),
  );

  const moved = lanes.filter(
    ({ partition, latest }) => !plan.compacted && latest.position !== earlier.cuts[partition]?.position,
  );
  const found = await Promise.all(
    moved.map((lane) => spanOf(store, plan, lane, earlier.cuts[lane.partition], source, target)),
  );
  const spans = new Map(found.map(({ span }) => [span.partition, span]));
  const expired: Expired = { source: new Set(), target: new Set() };

  const { copies, foreign } = await readCopies(reading, target, spans, laneOf, earlier, expired);
  if (foreign !== undefined) {
    const fault = `someone else has written to ${plan.target.topic} before the cut-over (${foreign}), so the order of its keys cannot be trusted`;
    return { ...earlier, fault };
  }
  const originals = new Tally();
  for (const { partition, from, to } of spans.values()) {
    const whole = await scan(
      reading,
      present(source[partition]),
      [BigInt(from.position), BigInt(to.position)],
      (record) => originals.add(partition, routeOf(plan, partition, record.key), record),
    );
    if (!whole) expired.source.add(partition);
  }
  for (const tally of [originals, copies]) tally.forget(expired);

  const isPartial = found.some(({ partial }) => partial) || expired.source.size + expired.target.size > 0;
  return {
    ...earlier,
    cuts: Object.fromEntries(lanes.map((lane) => [lane.partition, cutOf(plan, lane, earlier, source, target)])),
    scanned: Object.fromEntries(target.map(({ partition, stable }) => [partition, String(stable)])),
    records: earlier.records + sumBy([...originals.values()], ({ records }) => records),
    partial: earlier.partial ?? (isPartial || undefined),
    fault: difference(originals, copies),
  };
}

/** Tallies the spans' copies, and finds the first record since the last round that no lane wrote. */
async function readCopies(
  reading: Reading,
  target: readonly Log[],
  spans: ReadonlyMap<number, Span>,
  laneOf: ReadonlyMap<string, number>,
  { scanned }: Verification,
  expired: Expired,
) {
  const copies = new Tally();
  let foreign: string | undefined;
  for (const log of target) {
    const { partition, start, stable } = log;
    const froms = [...spans.values()].flatMap((span) =>
      partition in span.to.targets ? targetOf(span.from, partition) : [],
    );
    const first = higher(start, froms.reduce(lower, BigInt(scanned[partition] ?? 0)));
    const whole = await scan(reading, log, [first, stable], (record) => {
      const lane = laneOf.get(record.producer);
      if (lane === undefined) foreign ??= `partition ${partition}, offset ${record.offset}`;
      const span = spans.get(lane ?? -1);
      const within =
        span && record.offset >= targetOf(span.from, partition) && record.offset < targetOf(span.to, partition);
      if (within) copies.add(span.partition, partition, record);
    });
    if (!whole) expired.target.add(partition);
  }
  return { copies, foreign };
}

/** Another lane's open transaction hides a lane's newest copies for a moment. */
async function logsPast(reading: Reading, plan: Forwarding, lanes: readonly Lane[]): Promise<Log[]> {
  for (let tries = 0; tries < STABLE_TRIES; tries++) {
    const logs = await logsOf(reading, plan.target);
    if (logs.every(({ partition, stable }) => lanes.every(({ latest }) => targetOf(latest, partition) <= stable)))
      return logs;
    await sleep(100);
  }
  throw new Unreachable(`a transaction is open on ${plan.target.topic}`);
}

/** From where the last round ended or, if retention has passed that on either side, from the first checkpoint that is left. */
async function spanOf(
  store: Lanes,
  plan: Forwarding,
  { partition, latest: to }: Lane,
  cut: Checkpoint | undefined,
  source: Log[],
  target: Log[],
) {
  const isKept = (at: Checkpoint) =>
    BigInt(at.position) >= present(source[partition]).start &&
    feeds(plan, partition).every((fed) => targetOf(at, fed) >= present(target[fed]).start);
  if (cut && isKept(cut)) return { span: { partition, from: cut, to } satisfies Span, partial: false };
  const all = (await store.checkpoints(partition)).filter(
    ({ position }) => BigInt(position) >= BigInt(cut?.position ?? 0) && BigInt(position) <= BigInt(to.position),
  );
  const from = all.find(isKept) ?? to;
  return { span: { partition, from, to }, partial: from.position !== (cut ?? all[0])?.position };
}

/** An idle lane's cut keeps up with the new topic, or its next record would have all that came between read again. */
function cutOf(
  plan: Forwarding,
  { partition, latest }: Lane,
  { cuts }: Verification,
  source: Log[],
  target: Log[],
): Checkpoint {
  const earlier = cuts[partition];
  if (BigInt(latest.position) < present(source[partition]).stable)
    return earlier?.position === latest.position ? earlier : latest;
  return {
    ...latest,
    targets: Object.fromEntries(feeds(plan, partition).map((fed) => [fed, String(present(target[fed]).stable)])),
  };
}

function difference(originals: Tally, copies: Tally): string | undefined {
  for (const route of new Set([...originals.keys(), ...copies.keys()])) {
    const [original, copy] = [originals.get(route), copies.get(route)];
    if (original?.records !== copy?.records) {
      return `verification failed: for ${route} the old topic has ${count(original?.records ?? 0, 'record')} and the new one ${copy?.records ?? 0}`;
    }
    if (original?.checksum !== copy?.checksum) return `verification failed: the checksums for ${route} differ`;
  }
  return undefined;
}
