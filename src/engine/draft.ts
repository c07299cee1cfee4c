import { sumBy } from 'es-toolkit';
import { blockedSubjects } from '../domain/findings.ts';
import { FORMAT, type Job, NO_WORK } from '../domain/job.ts';
import { type Actor, type Policy } from '../domain/policy.ts';
import { type Planned } from '../operations/planning/planning.ts';
import { effortOf, estimate } from '../steps/estimate.ts';
import {
  confirmationOf,
  copiesOf,
  copyBytesOf,
  destroys,
  hashOf,
  isFinal,
  migrationOf,
  receiversOf,
  verbOf,
  whyIrreversible,
} from '../steps/plan.ts';

/** A new job's record, with the totals that let a pass and a card do without its plan. */
export function draftOf({ clusterId, plan, reason }: Planned, policy: Policy, requester: Actor, now: number) {
  const { title, pacing, tasks, vacates } = plan;
  const migration = migrationOf(tasks);
  return {
    format: FORMAT,
    version: 0,
    state: 'draft',
    cluster: policy.name,
    clusterId,
    title,
    reason,
    planHash: hashOf(plan),
    confirm: destroys(tasks) ? confirmationOf(tasks, policy.name) : undefined,
    lasting: whyIrreversible(tasks.flatMap(({ steps }) => steps)).length > 0 || undefined,
    final: isFinal(tasks) || undefined,
    verb: verbOf(tasks),
    pacing,
    totals: {
      tasks: tasks.length,
      unchanged: plan.unchanged.length,
      blocked: blockedSubjects(plan.findings).size,
      copies: sumBy(tasks, copiesOf),
      receivers: receiversOf(tasks),
      copyBytes: migration?.forward ? migration.bytes : sumBy(tasks, copyBytesOf),
      effort: migration?.forward ? migration.bytes : sumBy(tasks, effortOf),
      copyMs: migration
        ? (migration.bytes * 1000) / (pacing.throttle ?? Infinity)
        : estimate({ ...plan, pacing: { ...pacing, pauseMs: 0 } }, now).workMs,
    },
    vacates,
    migration: migration && { source: migration.source.topic, target: migration.target.topic },
    requester,
    askedAt: now,
    expiresAt: now + policy.planExpiryMs,
    throttle: pacing.throttle,
    skips: [],
    tally: { done: 0, failed: 0, blocked: 0, skipped: 0, cancelled: 0 },
    failuresInRow: 0,
    changed: false,
    alerts: [],
    work: NO_WORK,
  } satisfies Omit<Job, 'id' | 'operation' | 'words'>;
}
