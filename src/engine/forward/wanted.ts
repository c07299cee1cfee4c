import type { Layout } from '../../domain/cluster.ts';
import { type Job, runsOf } from '../../domain/job.ts';
import type { Forwarding, Lane } from '../../domain/migration.ts';
import type { Course } from '../../domain/records.ts';

/** Kafka forgets a position after `offsets.retention.minutes`, which is a week unless someone has lowered it. */
const REFRESH_MS = 600_000;

/** What the job wants copied just now. A paused one's lanes stand still, which keeps their positions from expiring. */
export function copyingOf(job: Job): Forwarding | undefined {
  const plan = runsOf(job).find(({ forwarding }) => forwarding?.copy)?.forwarding;
  if (job.state === 'paused') return plan && { ...plan, copy: [] };
  return job.state === 'running' ? plan : undefined;
}

/** The offset at which a lane must stop, if there is one. */
export const boundOf = ({ copy }: Forwarding, partition: number): bigint | undefined =>
  Array.isArray(copy) ? BigInt(copy[partition] ?? 0) : undefined;

export function mayPass(plan: Forwarding, partition: number, position: bigint): boolean {
  const bound = boundOf(plan, partition);
  return bound === undefined || position < bound;
}

export const needsRefresh = ({ committedAt = 0 }: Lane, now: number): boolean => now - committedAt >= REFRESH_MS;

/** Whether a lane needs a stint even with nothing to copy. */
export const needsCare = (lane: Lane | undefined, now: number): boolean =>
  !lane || lane.trouble !== undefined || needsRefresh(lane, now);

/** The side whose name no longer leads to the topic that was planned for. */
export const strayed = ({ source, target }: Course, { topics }: Layout) =>
  [source, target].find(({ topic, id }) => topics.get(topic)?.id !== id);
