import type { Job } from '../domain/job.ts';
import type { Change } from '../domain/transition.ts';
import type { Decision } from './decide.ts';
import type { Log } from './ports.ts';
import type { Written } from './write.ts';

const about = ({ id, cluster, operation }: Job) => ({ job: id, cluster, operation });

export function logChange(log: Log, { job, events }: Change): void {
  for (const { type, at, by, ...details } of events) {
    const { name: topic, ...rest } = { name: undefined, ...details };
    log.info({ ...about(job), actor: by, plan: job.planHash, topic, ...rest }, type);
  }
}

export function logWrites(log: Log, { changes, throttles, writes }: Decision, { refused }: Written): void {
  const jobs = new Map(changes.map(({ job }) => [job.id, about(job)]));
  for (const { entry, value, restores } of throttles.writes) {
    const fields = { job: entry.job, ...jobs.get(entry.job), [entry.resource.type]: entry.resource.name };
    log.info({ ...fields, key: entry.key, value }, restores ? 'restore throttle' : 'set throttle');
  }
  for (const { job, write } of writes) log.info({ ...jobs.get(job), ...write.item }, write.kind);
  for (const { job, write, failure } of refused)
    log.warn({ ...jobs.get(job), ...write.item, failure }, `${write.kind} refused`);
}
