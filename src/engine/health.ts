import { uniq } from 'es-toolkit';
import { ailingTopics, type BrokerId, brokerIds } from '../domain/cluster.ts';
import type { Job } from '../domain/job.ts';
import type { KafkaReader } from '../domain/kafka.ts';
import { namesOf } from '../domain/names.ts';
import { isRegistered, type Seen, topicResource } from '../domain/seen.ts';
import { minIsrIn } from '../steps/min-isr.ts';

/** The whole cluster's metadata is costly, and is read again only this often, or when a broker comes or goes. */
const HEALTH_FRESH_MS = 5000;

/** `sick` counts, by topic, the partitions that are offline or below their minimum of in-sync replicas. */
export type Health = { at: number; brokers: string; sick: Record<string, number>; dead: BrokerId[] };

/** The earlier reading while it is fresh. After that, a new one only if some job may be about to start a wave. */
export async function currentHealth(
  kafka: KafkaReader,
  jobs: readonly Job[],
  seen: Seen,
  earlier: Health | undefined,
  now: number,
): Promise<Health | undefined> {
  if (earlier && now - earlier.at < HEALTH_FRESH_MS && earlier.brokers === brokerIds(seen).join()) return earlier;
  return jobs.some((job) => mayStartWave(job, seen)) ? readHealth(kafka, seen.moves, now) : undefined;
}

function mayStartWave({ state, work, pacing }: Job, seen: Seen): boolean {
  const moving = work.runs.filter(({ name }) => seen.moves.has(name) && work.paces[name]).length;
  if (state === 'approved') return work.waiting === undefined;
  return state === 'running' && moving < Math.min(pacing.parallel, work.runs.length);
}

async function readHealth(kafka: KafkaReader, moves: Seen['moves'], now: number): Promise<Health> {
  const layout = await kafka.layout();
  const ailing = ailingTopics(layout);
  const settings = await kafka.settings(namesOf(ailing).map(topicResource), ['min.insync.replicas']);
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
    brokers: brokerIds(layout).join(),
    sick: Object.fromEntries(counts.filter(([, sick]) => sick > 0)),
    dead: holders.filter((holder) => !isRegistered(layout, holder)),
  };
}
