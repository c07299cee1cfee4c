import { alertEvents } from '../alerts/stuck.ts';
import { type Job, withWork } from '../domain/job.ts';
import { apply } from '../domain/transition.ts';
import type { Reconciling } from './pass.ts';

const BLIND_ALERT_MS = 10_000;

/** Notes that Kafka cannot be read, and raises an alert once that has lasted. */
export async function noteBlindness(
  deps: Reconciling,
  epoch: number,
  jobs: readonly Job[],
  error: Error,
): Promise<void> {
  const now = deps.now();
  const alert = {
    key: 'blind',
    message: `Steward cannot see the cluster. ${error.message} Moves already sent carry on.`,
    topics: [],
    offers: [],
  };
  const changes = jobs
    .filter(({ state, work }) => state !== 'paused' && (work.waiting?.until ?? 0) <= now)
    .map((job) => {
      const { blindSince = now } = job.work;
      const alerts = now - blindSince < BLIND_ALERT_MS ? job.alerts : [...job.alerts, alert];
      return apply({ job: withWork(job, { blindSince }), events: [] }, ...alertEvents(job.alerts, alerts, now));
    });
  await deps.store.savePass({ clusterId: deps.clusterId, epoch, changes });
}
