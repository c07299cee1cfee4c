import { capitalize } from 'es-toolkit';
import { type EventOf, eventsOf, type JobEvent } from '../domain/events.ts';
import { blocks } from '../domain/findings.ts';
import type { Job } from '../domain/job.ts';
import { line, type Part, type View } from '../domain/view.ts';
import { count, list } from '../domain/wording.ts';
import type { Plan } from '../steps/plan.ts';
import { jobData } from './common.ts';
import { findingLines } from './findings.ts';
import { followUps } from './job-actions.ts';
import { outcome } from './outcome.ts';

const LABELS = { done: 'Done', failed: 'Failed', blocked: 'Blocked', skipped: 'Skipped', cancelled: 'Stopped' };

export const resultLine = ({ name, outcome: how, detail }: EventOf<'finished'>): Part =>
  line({ strong: LABELS[how] }, ` ${name}${detail ? `: ${detail}` : ''}.`);

/** What changed, and everything that did not, with its reason. */
export function summary(job: Job, plan: Plan, events: readonly JobEvent[], most = 20): View {
  const results = eventsOf(events, 'finished');
  const notable = results.filter(({ outcome: how, detail }) => how !== 'done' || detail);
  const changed = results.filter(({ outcome: how }) => how === 'done').map(({ name }) => name);
  const reached = new Set(results.map(({ task }) => task));
  const unreached = plan.tasks.filter((_, task) => !reached.has(task)).map(({ name }) => name);
  const { notes = [] } = job;
  const started = job.startedAt !== undefined;
  return {
    parts: [
      ...outcome(job),
      ...(changed.length > 0 ? [line(`${capitalize(job.verb ?? 'change')}d: ${list(changed, most)}`)] : []),
      ...notable.slice(0, most).map(resultLine),
      ...(notable.length > most
        ? [
            line(
              `And ${count(notable.length - most, 'more topic')}: see `,
              { command: `status ${job.id}` },
              ' in a terminal.',
            ),
          ]
        : []),
      ...(started ? findingLines(plan.findings.filter(blocks), most) : []),
      ...(started && unreached.length > 0 ? [line(`Not started: ${list(unreached, most)}`)] : []),
      ...notes.map((note) => line(note)),
    ],
    actions: followUps(job),
    data: {
      ...jobData(job),
      topics: [
        ...results.map(({ name, outcome: how, detail }) => ({ name, outcome: how, detail })),
        ...unreached.map((name) => ({ name, outcome: 'not started' })),
      ],
      unchanged: plan.unchanged,
      findings: plan.findings,
      notes,
    },
  };
}
