import type { Config } from '../config/config.ts';
import { Unreachable } from '../domain/errors.ts';
import type { Cluster, Log, Store } from '../engine/ports.ts';
import { discreetly } from '../secrets.ts';
import { listen, type Page, plainPage } from './endpoints.ts';
import { createMetrics } from './metrics.ts';
import { readiness, startProbe } from './probes.ts';

export type Monitored = {
  clusters: readonly Cluster[];
  store: Store;
  checkSlack: () => Promise<unknown>;
  secrets: readonly string[];
  now: () => number;
  log: Log;
};

/** The endpoints of `serve`. They stay up while it stops, to say so. */
export async function startMonitor(deps: Monitored, address: NonNullable<Config['http']>, stop: AbortSignal) {
  const { store, clusters, log } = deps;
  const ids = new Map<string, string>();
  async function checkKafka(cluster: Cluster): Promise<void> {
    const id = await cluster.id();
    ids.set(cluster.policy.name, id);
    const { clusterId } = await (await cluster.kafka()).layout([]);
    if (clusterId !== id) throw new Unreachable(`The brokers now belong to cluster ${clusterId}.`);
  }
  const probe = (check: () => Promise<unknown>) => startProbe(discreetly(deps.secrets, { check }).check, stop);
  const probes = {
    redis: probe(() => store.isAlive('probe')),
    slack: probe(deps.checkSlack),
    clusters: new Map(clusters.map((cluster) => [cluster.policy.name, probe(() => checkKafka(cluster))])),
  };
  const metrics = createMetrics({ ...deps, probes, ids });

  function ready(): Page {
    const report = readiness(probes, stop.aborted);
    return { status: report.ready ? 200 : 503, type: 'application/json', body: `${JSON.stringify(report)}\n` };
  }
  const pages = new Map<string, () => Page | Promise<Page>>([
    ['/healthz', () => plainPage(200, 'ok')],
    ['/readyz', ready],
    ['/metrics', async () => ({ status: 200, ...(await metrics.scrape()) })],
  ]);
  return { ...(await listen(address, pages, log)), onPass: metrics.onPass };
}
