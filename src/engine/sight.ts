import { sumBy, uniq } from 'es-toolkit';
import { type BrokerId, type Layout, partitionKey } from '../domain/cluster.ts';
import { flightsOf, type Job, type Lag } from '../domain/job.ts';
import type { KafkaReader } from '../domain/kafka.ts';
import { byPartition } from '../domain/log.ts';
import { nextStart } from '../domain/pacing.ts';
import { type Seen, topicResource, type Vacancy, vacancyOf } from '../domain/seen.ts';
import { offsetsOn } from '../domain/snapshot.ts';
import type { LedgerEntry } from '../domain/throttle.ts';
import type { Evidence } from '../domain/usage.ts';
import { attempt, observe, observeLogs, observeReaders, partitionsOf } from '../operations/observe.ts';
import { locateExpiries } from '../operations/point.ts';
import { kindOf } from '../steps/kinds.ts';
import { minIsrIn } from '../steps/move-checks.ts';
import { needsMoves } from '../steps/plan.ts';
import { batchTopics, type InHand, isAtBatchEdge, isAwaitingGroups, isSpent, stepOf, topicsOf } from './hand.ts';

/** The whole cluster's metadata is costly, and is read again only this often, or when a broker comes or goes. */
const HEALTH_FRESH_MS = 5000;
const MOST_GROUPS_SHOWN = 10;

/** `sick` counts, by topic, the partitions that are offline or below their minimum of in-sync replicas. */
export type Health = { at: number; brokers: string; sick: Record<string, number>; dead: BrokerId[] };

/** What one pass knows of Kafka. The optional parts are read only when some job needs them. */
export type Sight = Evidence & {
  health?: Health;
  /** By job, for those at either edge of a batch; null if it could not be read. */
  lags: ReadonlyMap<number, Lag | null>;
  /** By job, for those that are about to end and were to empty brokers: what is on them now. */
  leftovers: ReadonlyMap<number, Vacancy>;
};

export async function look(
  kafka: KafkaReader,
  hands: readonly InHand[],
  ledger: readonly LedgerEntry[],
  earlier: Health | undefined,
  now: number,
): Promise<Sight> {
  const atEdge = hands.filter(({ job }) => isAtBatchEdge(job));
  const needs = hands.flatMap((hand) =>
    [...hand.job.work.runs, ...hand.inGrace.map((task) => ({ task, step: 0 }))].map((run) => {
      const step = stepOf(hand, run);
      return { step, topics: topicsOf(hand, run.task), ...kindOf(step).needs?.(step) };
    }),
  );
  const topics = uniq([
    ...needs.flatMap((need) => need.topics),
    ...hands.flatMap(({ job }) => flightsOf(job).map(({ topic }) => topic)),
    ...atEdge.flatMap((hand) => batchTopics(hand)),
    ...ledger.flatMap(({ resource, restoredAt }) =>
      resource.type === 'topic' && restoredAt === undefined ? resource.name : [],
    ),
  ]);

  const starting = hands.some(({ job }) => isAwaitingGroups(job) && nextStart(job.pacing, now) <= now);
  // Throttles follow the moves, and would be lifted from any that could not be seen.
  const movesOptional = ledger.length === 0 && !hands.some(({ tasks }) => needsMoves([...tasks.values()]));
  const [seen, readers] = await Promise.all([
    observe(kafka, {
      topics,
      focus: () => topics,
      settings: needs.flatMap((need) => need.settings ?? []),
      movesOptional,
    }),
    needs.some((need) => need.readers) || atEdge.length > 0 || starting
      ? attempt(() => observeReaders(kafka))
      : undefined,
  ]);
  const fresh = earlier && now - earlier.at < HEALTH_FRESH_MS && earlier.brokers === brokersOf(seen);
  const vacating = hands.flatMap(({ job }) => (job.vacates && isSpent(job, now) ? { id: job.id, ...job.vacates } : []));
  const [health, lags, leftovers] = await Promise.all([
    fresh ? earlier : hands.some(({ job }) => mayStartWave(job, seen)) ? readHealth(kafka, seen.moves, now) : undefined,
    Promise.all(atEdge.map(async (hand) => [hand.job.id, await readLag(kafka, readers, batchTopics(hand))] as const)),
    Promise.all(vacating.map(async ({ id, brokers }) => [id, await readVacancy(kafka, brokers)] as const)),
  ]);
  // Last, so that as little as possible can be written between this look and a deletion.
  const logs = await observeLogs(
    kafka,
    partitionsOf(seen, uniq(needs.flatMap((need) => (need.logs ? need.topics : [])))),
  );
  const ages = needs.flatMap(({ expiry }) => expiry ?? []);
  const expiries = await locateExpiries(kafka, { seen, logs }, ages, now);
  return { seen, health, readers, logs, expiries, lags: new Map(lags), leftovers: new Map(leftovers) };
}

const brokersOf = ({ brokers }: Layout) => brokers.map(({ id }) => id).join();

function mayStartWave({ state, work, pacing }: Job, seen: Seen): boolean {
  const moving = work.runs.filter(({ name }) => seen.moves.has(name) && work.paces[name]).length;
  if (state === 'approved') return work.waiting === undefined;
  return state === 'running' && moving < Math.min(pacing.parallel, work.runs.length);
}

async function readHealth(kafka: KafkaReader, moves: Seen['moves'], now: number): Promise<Health> {
  const layout = await kafka.layout();
  const ailing = [...layout.topics.values()].filter(({ partitions }) =>
    partitions.some(({ leader, replicas, isr }) => leader === undefined || isr.length < replicas.length),
  );
  const settings = await kafka.settings(
    ailing.map(({ name }) => topicResource(name)),
    ['min.insync.replicas'],
  );
  const counts = ailing.map(({ name, partitions }, index) => {
    const least = minIsrIn(settings[index]);
    const sick = partitions.filter(({ leader, replicas, isr }, partition) => {
      const settled = replicas.length - (moves.get(name)?.get(partition)?.adding.length ?? 0);
      return leader === undefined || isr.length < Math.min(least, settled);
    });
    return [name, sick.length] as const;
  });
  const holders = uniq(ailing.flatMap(({ partitions }) => partitions.flatMap(({ replicas }) => replicas)));
  return {
    at: now,
    brokers: brokersOf(layout),
    sick: Object.fromEntries(counts.filter(([, sick]) => sick > 0)),
    dead: holders.filter((holder) => !layout.brokers.some(({ id }) => id === holder)),
  };
}

async function readLag(kafka: KafkaReader, readers: Sight['readers'], topics: readonly string[]): Promise<Lag | null> {
  if (!readers?.ok) return null;
  const groups = offsetsOn(readers.value, topics);
  const partitions = new Map(
    groups.flatMap(({ offsets }) => offsets.map((offset) => [partitionKey(offset), offset] as const)),
  );
  const answer = await attempt(() => kafka.offsets([...partitions.values()], 'end'));
  if (!answer.ok) return null;

  const ends = byPartition(answer.value);
  const lags = groups.map(({ id, offsets }) => {
    const lag = sumBy(offsets, (at) => Math.max(0, Number((ends.get(partitionKey(at)) ?? 0n) - BigInt(at.offset))));
    return [id, lag] as const;
  });
  return Object.fromEntries(lags.sort((a, b) => b[1] - a[1]).slice(0, MOST_GROUPS_SHOWN));
}

async function readVacancy(kafka: KafkaReader, brokers: readonly BrokerId[]): Promise<Vacancy> {
  const [layout, logDirs] = await Promise.all([kafka.layout(), kafka.logDirs(brokers)]);
  return vacancyOf({ ...layout, logDirs }, brokers);
}
