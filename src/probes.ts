import type { Config } from './config/config.ts';
import type { Connections } from './connections.ts';
import { doubt, fault, ok, type Probe } from './domain/diagnosis.ts';
import { Unreachable } from './domain/errors.ts';
import { count } from './domain/wording.ts';
import { clusterProbes } from './engine/probes.ts';
import { probeVersion } from './kafka/version.ts';
import { slackProbes } from './slack/probe.ts';

/** What `doctor` runs. A configuration that cannot be read has already been refused, with its line. */
export function probesFor(config: Config, { clusters, store, log }: Connections): Probe[] {
  async function checkConfig() {
    if (clusters.length === 0) return [fault('No cluster is configured. Set KAFKA_BROKERS, or write a steward.yaml.')];
    const ids = await Promise.all(clusters.map((cluster) => cluster.id().catch(() => undefined)));
    const twins = clusters.flatMap(({ policy }, at) => {
      const first = clusters[ids.indexOf(ids[at])]?.policy;
      return ids[at] !== undefined && first && first !== policy
        ? fault(`${first.name} and ${policy.name} are one Kafka cluster, so the laxer rules apply to it. Remove one.`)
        : [];
    });
    return [ok(`It is valid, and has ${count(clusters.length, 'cluster')}.`), ...twins];
  }

  async function checkRedis() {
    const opened = await store().catch((error: unknown) => {
      throw error instanceof Unreachable ? new Unreachable(`${error.message} Start it, or set REDIS_URL.`) : error;
    });
    const doubts = await opened.checkDurability();
    return doubts.length > 0 ? doubts.map(doubt) : [ok('It answers, evicts nothing, and keeps its data on disk.')];
  }

  const policies = clusters.map(({ policy }) => policy);
  return [
    { subject: 'Configuration', run: checkConfig },
    { subject: 'Redis', run: checkRedis },
    ...config.clusters.flatMap(({ access }, at) =>
      clusters
        .slice(at, at + 1)
        .flatMap((cluster) => clusterProbes({ ...cluster, version: () => probeVersion(access) }, store)),
    ),
    ...slackProbes(config.slack, policies, log),
  ];
}
