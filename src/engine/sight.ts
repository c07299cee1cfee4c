import { sumBy, uniq } from 'es-toolkit';
import { type BrokerId, partitionKey, topicsIn } from '../domain/cluster.ts';
import { flightsOf, type Lag } from '../domain/job.ts';
import type { KafkaReader } from '../domain/kafka.ts';
import { byPartition } from '../domain/log.ts';
import { nextStart } from '../domain/pacing.ts';
import { offsetsOn } from '../domain/snapshot.ts';
import { type LedgerEntry, THROTTLE_KEYS } from '../domain/throttle.ts';
import type { Evidence } from '../domain/usage.ts';
import { type Vacancy, vacancyOf } from '../domain/vacancy.ts';
import { attempt, observe, observeLogs, observeReaders, partitionsOf } from '../operations/reading/observe.ts';
import { locateExpiries } from '../operations/reading/point.ts';
import { kindOf } from '../steps/kinds.ts';
import { needsMoves } from '../steps/plan.ts';
import { batchTopics, type InHand, isAtBatchEdge, isAwaitingGroups, isSpent, stepOf, topicsOf } from './hand.ts';
import { currentHealth, type Health } from './health.ts';

const MOST_GROUPS_SHOWN = 10;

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
  const jobs = hands.map(({ job }) => job);
  const atEdge = hands.filter(({ job }) => isAtBatchEdge(job));
  const needs = hands.flatMap(needsOf);
  const topics = uniq([
    ...needs.flatMap((need) => need.topics),
    ...topicsIn(jobs.flatMap(flightsOf)),
    ...atEdge.flatMap((hand) => batchTopics(hand)),
    ...throttledTopics(ledger),
  ]);
  const settings = [...THROTTLE_KEYS.topic, ...needs.flatMap((need) => need.settings ?? [])];
  const starting = jobs.some((job) => isAwaitingGroups(job) && nextStart(job.pacing, now) <= now);
  const needsReaders = needs.some((need) => need.readers) || atEdge.length > 0 || starting;
  // Throttles follow the moves, and would be lifted from any that could not be seen.
  const movesOptional = ledger.length === 0 && !hands.some(({ tasks }) => needsMoves([...tasks.values()]));
  const [seen, readers] = await Promise.all([
    observe(kafka, { topics, focus: () => topics, settings, movesOptional }),
    needsReaders ? attempt(() => observeReaders(kafka)) : undefined,
  ]);

  const vacating = jobs.flatMap((job) => (job.vacates && isSpent(job, now) ? { id: job.id, ...job.vacates } : []));
  const [health, lags, leftovers] = await Promise.all([
    currentHealth(kafka, jobs, seen, earlier, now),
    Promise.all(atEdge.map(async (hand) => [hand.job.id, await readLag(kafka, readers, batchTopics(hand))] as const)),
    Promise.all(vacating.map(async ({ id, brokers }) => [id, await readVacancy(kafka, brokers)] as const)),
  ]);

  // Last, so that as little as possible can be written between this look and a deletion.
  const withLogs = uniq(needs.flatMap((need) => (need.logs ? need.topics : [])));
  const logs = await observeLogs(kafka, partitionsOf(seen, withLogs));
  const ages = needs.flatMap(({ expiry }) => expiry ?? []);
  const expiries = await locateExpiries(kafka, { seen, logs }, ages, now);
  return { seen, health, readers, logs, expiries, lags: new Map(lags), leftovers: new Map(leftovers) };
}

const needsOf = (hand: InHand) =>
  [...hand.job.work.runs, ...hand.inGrace.map((task) => ({ task, step: 0 }))].map((run) => {
    const step = stepOf(hand, run);
    return { topics: topicsOf(hand, run.task), ...kindOf(step).needs?.(step) };
  });

const throttledTopics = (ledger: readonly LedgerEntry[]) =>
  ledger.flatMap(({ resource, restoredAt }) =>
    resource.type === 'topic' && restoredAt === undefined ? resource.name : [],
  );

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
