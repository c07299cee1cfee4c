import { groupBy, uniq } from 'es-toolkit';
import { inSyncOn, type Layout, type Resource, topicsIn } from '../domain/cluster.ts';
import { Deed } from '../domain/deed.ts';
import { present } from '../domain/errors.ts';
import { FORMAT, flightsOf, type Job, type Run, withWork } from '../domain/job.ts';
import type { Failure, KafkaReader, KafkaWriter, Rejection, Writes } from '../domain/kafka.ts';
import { isLive, resourceKey, type Seen, sameOrder, without } from '../domain/seen.ts';
import { entryKey, type LedgerEntry } from '../domain/throttle.ts';
import type { RunWrite } from './advance.ts';
import type { Decision } from './decide.ts';
import type { ThrottleWrite } from './ledger.ts';
import { fail } from './run.ts';

export type Refused = RunWrite & { failure: Failure };

export type Written = { restored: ReadonlySet<string>; refused: Refused[] };

/** Whether the partitions about to be reassigned still have the same live replicas in sync. */
export async function stillHolds(kafka: KafkaReader, { writes }: Decision, seen: Seen): Promise<boolean> {
  const partitions = writes.flatMap(({ write }) => (write.kind === 'reassign' ? write.item : []));
  if (partitions.length === 0) return true;
  const isrIn = (layout: Layout) => partitions.map((partition) => inSyncOn(layout, partition));
  const before = isrIn(seen);
  const trusted = uniq(before.flat()).filter((broker) => isLive(seen, broker));
  const logDirs = await kafka.logDirs(trusted, []);
  const layout = await kafka.layout(topicsIn(partitions));
  const shrunk = isrIn(layout).some((isr, at) => without(before[at] ?? [], isr).length > 0);
  return !shrunk && trusted.every((broker) => isLive({ ...seen, logDirs }, broker));
}

export const deedsOf = ({ writes }: Decision, at: number): Deed[] =>
  writes.flatMap(({ job, write }) =>
    write.kind === 'reassign' || write.kind === 'elect' ? [] : Deed.parse({ format: FORMAT, at, job, ...write }),
  );

/** Throttles go first, and a move whose throttle is not in place is not sent. */
export async function writeAll(kafka: KafkaWriter, { changes, throttles, writes }: Decision): Promise<Written> {
  const groups = Object.values(groupBy(throttles.writes, ({ entry }) => resourceKey(entry.resource)));
  const rejections = await kafka.configure(groups.map(toConfigure));
  const failures = new Map(rejections.map(({ item, failure }) => [resourceKey(item.resource), failure]));
  const failed = ({ entry }: ThrottleWrite) => failures.get(resourceKey(entry.resource));
  // What Kafka refused to set it will refuse to clear, however often it is asked.
  const wasNeverSet = (write: ThrottleWrite) => write.asFound === true && failed(write)?.transient === false;
  const restored = throttles.writes.filter((write) => write.restores && (!failed(write) || wasNeverSet(write)));

  const unreadable = { code: 'UNREACHABLE', message: 'its present value cannot be read', transient: true };
  const unthrottled = [
    ...throttles.unreadable.map(({ resource }) => ({ resource, failure: unreadable })),
    ...throttles.writes.flatMap((write) => {
      const failure = write.restores ? undefined : failed(write);
      return failure ? { resource: write.entry.resource, failure } : [];
    }),
  ];
  const jobs = changes.map(({ job }) => job);
  const withheld = writes.flatMap((write) => withhold(write, jobs, unthrottled));
  const held = new Set(withheld.map(({ write }) => write));
  const allowed = writes.filter(({ write }) => !held.has(write));
  const refused = await send(kafka, allowed);
  return { restored: new Set(restored.map(({ entry }) => entryKey(entry))), refused: [...withheld, ...refused] };
}

const toConfigure = (writes: readonly ThrottleWrite[]): Writes['configure'] => ({
  resource: present(writes[0]).entry.resource,
  settings: Object.fromEntries(writes.map(({ entry, value }) => [entry.key, value])),
});

function withhold(
  asked: RunWrite,
  jobs: readonly Job[],
  unthrottled: readonly { resource: Resource; failure: Failure }[],
): Refused[] {
  if (asked.write.kind !== 'reassign' || unthrottled.length === 0) return [];
  const { topic, partition, replicas } = asked.write.item;
  const flight = jobs.flatMap(flightsOf).find((known) => known.topic === topic && known.partition === partition);
  if (!flight || !replicas || !sameOrder(replicas, flight.to)) return [];
  const gap = unthrottled.find(({ resource: { type, name } }) =>
    type === 'topic' ? name === topic : [...flight.from, ...flight.to].includes(Number(name)),
  );
  if (!gap) return [];
  const message = `the throttle could not be set on ${gap.resource.type} ${gap.resource.name}: ${gap.failure.message}`;
  return [{ ...asked, failure: { ...gap.failure, message } }];
}

/** One request for each kind of write, however many topics ask for it. */
async function send(kafka: KafkaWriter, writes: readonly RunWrite[]): Promise<Refused[]> {
  const byItem = new Map<unknown, RunWrite>(writes.map((asked) => [asked.write.item, asked]));
  const calls = Object.entries(groupBy(writes, ({ write }) => write.kind)).map(([kind, same]) => {
    const call = kafka[kind as keyof Writes] as (items: unknown[]) => Promise<Rejection<unknown>[]>;
    return call(same.map(({ write }) => write.item));
  });
  return (await Promise.all(calls)).flat().map(({ item, failure }) => ({ ...present(byItem.get(item)), failure }));
}

export const markRestored = (ledger: readonly LedgerEntry[], { restored }: Written, now: number): LedgerEntry[] =>
  ledger.map((entry) => (restored.has(entryKey(entry)) ? { ...entry, restoredAt: now } : entry));

/** A passing refusal is noted, and the write is repeated. A lasting one fails its task, and no other. */
export function markRefused(job: Job, { refused }: Written, now: number): Job {
  const note = (run: Run, { write, failure }: Refused): Run => {
    const message = failure.message.includes(failure.code) ? failure.message : `${failure.code}: ${failure.message}`;
    const noted = { ...run, sent: run.sent && { ...run.sent, error: message } };
    if (failure.transient) return noted;
    const partition = write.kind === 'reassign' ? write.item.partition : undefined;
    const flights = run.flights.map((flight) =>
      flight.partition === partition ? { ...flight, refused: message } : flight,
    );
    return fail({ ...noted, flights }, `Kafka refused (${message})`, now);
  };
  const runs = job.work.runs.map((run) =>
    refused.filter((about) => about.job === job.id && about.task === run.task).reduce(note, run),
  );
  return withWork(job, { runs });
}
