import { Refusal } from '../../domain/errors.ts';
import { eventsOf } from '../../domain/events.ts';
import { blockedSubjects } from '../../domain/findings.ts';
import { hasEnded } from '../../domain/job.ts';
import { namesOf } from '../../domain/names.ts';
import type { Rerun } from '../command.ts';
import { job } from '../grammar/fields.ts';

export const retry: Rerun = {
  type: 'rerun',
  name: 'retry',
  summary: 'plans again for what a job left undone: failed, blocked or never reached',
  example: '42',
  fields: { job },

  async topics(earlier, history) {
    const { id, skips } = earlier;
    if (!hasEnded(earlier)) throw new Refusal(`Job ${id} has not ended yet.`);
    const [plan, events] = await Promise.all([history.plan(id), history.events(id)]);
    const done = eventsOf(events, 'finished').flatMap(({ name, outcome }) => (outcome === 'done' ? name : []));
    const settled = new Set([...done, ...skips]);
    const undone = namesOf(plan.tasks).filter((name) => !settled.has(name));
    // A blocked partition brings its topic back, even if the rest of that was done.
    const blocked = [...blockedSubjects(plan.findings)].map((subject) => subject.replace(/:\d+$/, ''));
    if (undone.length + blocked.length === 0) throw new Refusal(`Nothing in job ${id} failed or was blocked.`);
    return [...undone, ...blocked];
  },
};
