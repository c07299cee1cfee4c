// Labels are configured cluster names and fixed words. No topic, job or person is ever one.
import { sumBy } from 'es-toolkit';
import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import { isOpen } from '../alerts/watch/bulletins.ts';
import { copiedBytes, hasEnded, type Job, succeeded } from '../domain/job.ts';
import type { Store } from '../engine/ports.ts';
import type { Probes } from './probes.ts';

const STATES = ['draft', 'proposed', 'approved', 'running', 'paused', 'cancelling'] as const;
const OUTCOMES = ['succeeded', 'incomplete', 'cancelled'] as const;

/** `ids` has Kafka's id for each cluster that has been reached, by name. */
export type Measuring = { store: Store; probes: Probes; ids: ReadonlyMap<string, string>; now: () => number };

function outcomeOf(job: Job) {
  if (succeeded(job)) return 'succeeded';
  return job.state === 'cancelled' ? 'cancelled' : 'incomplete';
}

const about = (registry: Registry, name: string, help: string, ...labelNames: string[]) => ({
  name: `steward_${name}`,
  help,
  labelNames,
  registers: [registry],
});

export function createMetrics(deps: Measuring) {
  const { probes, ids, now } = deps;
  const startedAt = now();
  const passedAt = new Map<string, number>();
  const own = new Registry();
  collectDefaultMetrics({ register: own });
  const gauge = (name: string, help: string, ...labels: string[]) => new Gauge(about(own, name, help, ...labels));
  const redisUp = gauge('redis_up', 'Whether Redis answered at the last check.');
  const slackUp = gauge('slack_up', 'Whether Slack answered at the last check.');
  const kafkaUp = gauge('kafka_up', 'Whether Kafka answered at the last check.', 'cluster');
  const passAge = gauge('pass_age_seconds', "Time since this process's last good pass, or its start.", 'cluster');
  const copied = new Counter(about(own, 'copied_bytes_total', 'Bytes that jobs have copied.', 'cluster'));
  const ended = new Counter(about(own, 'jobs_ended_total', 'Started jobs that have ended.', 'cluster', 'outcome'));
  // A series that first appears at 1 shows no increase.
  for (const cluster of probes.clusters.keys()) {
    copied.inc({ cluster }, 0);
    for (const outcome of OUTCOMES) ended.inc({ cluster, outcome }, 0);
  }

  return {
    onPass: (clusterId: string, before: readonly Job[], after: readonly Job[]): void => {
      passedAt.set(clusterId, now());
      const [cluster] = [...ids].find(([, id]) => id === clusterId) ?? [];
      if (cluster === undefined) return;
      copied.inc({ cluster }, Math.max(0, sumBy(after, copiedBytes) - sumBy(before, copiedBytes)));
      for (const job of after.filter(hasEnded)) ended.inc({ cluster, outcome: outcomeOf(job) });
    },

    async scrape(): Promise<{ type: string; body: string }> {
      // What Redis cannot say is left out, where a zero would clear an alert.
      const stored =
        probes.redis() === undefined ? await readStored(deps, startedAt).catch(() => undefined) : undefined;
      redisUp.set(Number(stored !== undefined));
      slackUp.set(Number(probes.slack() === undefined));
      for (const [cluster, probe] of probes.clusters) {
        kafkaUp.set({ cluster }, Number(probe() === undefined));
        passAge.set({ cluster }, (now() - (passedAt.get(ids.get(cluster) ?? '') ?? startedAt)) / 1000);
      }
      return { type: own.contentType, body: await Registry.merge(stored ? [own, stored] : [own]).metrics() };
    },
  };
}

async function readStored({ store, probes, ids, now }: Measuring, startedAt: number): Promise<Registry> {
  const stored = new Registry();
  const gauge = (name: string, help: string, ...labels: string[]) => new Gauge(about(stored, name, help, ...labels));
  const jobs = gauge('jobs', 'Jobs that have not ended.', 'cluster', 'state');
  const alerts = gauge('alerts_open', 'Problems that have been announced and have not cleared.', 'cluster', 'source');
  const throttles = gauge('throttles', 'Throttle settings that Steward has yet to put back.', 'cluster');
  const watchAge = gauge('watch_age_seconds', "Time since the watch's last round, or the start.", 'cluster');
  const [unfinished, unsent] = await Promise.all([store.unfinished(), store.unsent()]);
  gauge('slack_backlog', 'Jobs and alerts with news that Slack has yet to get.').set(unsent.length);

  for (const cluster of probes.clusters.keys()) {
    const id = ids.get(cluster);
    const ours = unfinished.filter((job) => (id === undefined ? job.cluster === cluster : job.clusterId === id));
    for (const state of STATES) jobs.set({ cluster, state }, ours.filter((job) => job.state === state).length);
    alerts.set({ cluster, source: 'job' }, ours.flatMap((job) => job.alerts).length);
    if (id === undefined) continue;

    const [moves, bulletins, ledger, round] = await Promise.all([
      store.watch(id),
      store.bulletins(id),
      store.ledger(id),
      store.lastRound(id),
    ]);
    alerts.set({ cluster, source: 'reassignment' }, moves?.alerts.length ?? 0);
    alerts.set({ cluster, source: 'watch' }, bulletins.flatMap(({ entries }) => entries.filter(isOpen)).length);
    throttles.set({ cluster }, ledger.filter(({ restoredAt }) => restoredAt === undefined).length);
    watchAge.set({ cluster }, Math.max(0, now() - (round.at || startedAt)) / 1000);
  }
  return stored;
}
