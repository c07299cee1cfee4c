import { withTimeout } from 'es-toolkit';
import { isOpen as isUnresolved } from '../alerts/watch/bulletins.ts';
import { isOpen, type Job } from '../domain/job.ts';
import type { Actor } from '../domain/policy.ts';
import type { View } from '../domain/view.ts';
import { homeCards } from '../views/home.ts';
import { type Directory, identify, seatsOf, waitsFor } from './authority.ts';
import type { Store } from './ports.ts';
import type { Planning } from './propose.ts';

/** A cluster's id is asked for only once, so this wait is for a cluster that has never answered. */
const PATIENCE_MS = 1500;

/** What one person should know of, across every cluster. It reads Redis, and not the clusters. */
export async function home(deps: Planning & { directory?: Directory }, actor: Actor): Promise<View[]> {
  const store = await deps.store();
  const policies = deps.clusters.map(({ policy }) => policy);
  const [person, jobs, clusters] = await Promise.all([
    identify(deps.directory, policies, actor),
    store.unfinished(),
    Promise.all(
      deps.clusters.map(async (cluster) => {
        const id = await withTimeout(() => cluster.id(), PATIENCE_MS).catch(() => undefined);
        return { id, policy: cluster.policy, alerts: id === undefined ? undefined : await alertsOn(store, id) };
      }),
    ),
  ]);

  const now = deps.now();
  const lists = { theirs: [] as Job[], asked: [] as Job[], running: [] as Job[] };
  for (const job of jobs) {
    const cluster = clusters.find(({ id, policy }) =>
      id === undefined ? policy.name === job.cluster : id === job.clusterId,
    );
    if (!cluster) continue;
    if (isOpen(job)) lists.running.push(job);
    if (job.state !== 'proposed' || job.expiresAt <= now) continue;
    if (waitsFor(person, cluster.policy, await seatsOf(store, cluster.policy, job), job)) lists.theirs.push(job);
    else if (job.requester === actor) lists.asked.push(job);
  }
  return homeCards({
    ...lists,
    doubt: person.doubt,
    now,
    bulletins: clusters.flatMap(({ alerts }) => alerts?.bulletins ?? []).sort((a, b) => b.changedAt - a.changedAt),
    foreign: clusters.flatMap(
      ({ alerts, policy }) => alerts?.foreign.map((alert) => ({ cluster: policy.name, alert })) ?? [],
    ),
    unread: clusters.flatMap(({ alerts, policy }) =>
      alerts ? [] : `the alerts of ${policy.name}, which does not answer`,
    ),
  });
}

async function alertsOn(store: Store, clusterId: string) {
  const [memory, snoozes, moves] = await Promise.all([
    store.memory(clusterId),
    store.snoozes(clusterId),
    store.watch(clusterId),
  ]);
  return {
    bulletins: [...memory.bulletins.values()]
      .filter(({ entries }) => entries.some(isUnresolved))
      .map((bulletin) => ({ ...bulletin, snooze: snoozes.find(({ alert }) => alert === bulletin.number) })),
    foreign: moves?.alerts ?? [],
  };
}
