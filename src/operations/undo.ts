import { present, Refusal } from '../domain/errors.ts';
import { eventsOf } from '../domain/events.ts';
import { blocker, type Finding, warning } from '../domain/findings.ts';
import { hasEnded } from '../domain/job.ts';
import { type Seen, sameOrder } from '../domain/seen.ts';
import { kindOf, type Step } from '../steps/kinds.ts';
import { reassignsOf, type Task, whyIrreversible } from '../steps/plan.ts';
import { coursesOf, type Reassign } from '../steps/reassign.ts';
import { change } from './command.ts';
import { job } from './fields.ts';
import { checkNotMoving, leastPossible, planMoves } from './moves.ts';
import { observe } from './observe.ts';
import { checkExclusions, isWanted } from './select.ts';
import { surveyOf } from './survey.ts';

export const undo = change({
  name: 'undo',
  summary: 'plans the way back to how things were before a job',
  example: '42',
  fields: { job },

  async gather(args, terms, { kafka, history }) {
    const past = await history();
    const [job, plan, events] = await Promise.all([past.job(args.job), past.plan(args.job), past.events(args.job)]);
    if (!hasEnded(job)) throw new Refusal(`Job ${job.id} has not ended. Cancel it first, or let it finish.`);
    const started = eventsOf(events, 'finished')
      .filter(({ stepsStarted }) => stepsStarted > 0)
      .map(({ task, stepsStarted }) => {
        const whole = present(plan.tasks[task]);
        return { ...whole, steps: whole.steps.slice(0, stepsStarted) };
      });
    if (started.length === 0) throw new Refusal(`Job ${job.id} changed nothing, so there is nothing to undo.`);
    checkExclusions(
      plan.tasks.map(({ name }) => name),
      terms,
    );

    const tasks = started.filter(({ name }) => isWanted(name, terms));
    const topics = tasks.flatMap((task) => task.topics.map(({ name }) => name));
    const [seen, rights] = await Promise.all([observe(kafka, { focus: () => topics }), kafka.clusterRights()]);
    return { seen, rights, job, tasks };
  },

  plan(facts, _args, terms) {
    const { seen, job } = facts;
    const findings: Finding[] = [];
    const layouts = new Map<string, Reassign>();
    const others: Task[] = [];
    const unchanged: string[] = [];
    for (const task of facts.tasks) {
      const obstacles = checkStillThere(seen, task);
      findings.push(...obstacles);
      if (obstacles.length > 0) continue;

      const [layout] = reassignsOf(task).flatMap((step) => inverseOf(step, seen) as Reassign[]);
      const steps = task.steps.filter(({ kind }) => kind !== 'reassign').flatMap((step) => inverseOf(step, seen));
      if (layout && coursesOf(layout).length > 0) {
        layouts.set(task.name, layout);
        findings.push(...checkChangedSince(task, layout));
      } else if (steps.length > 0) others.push({ ...task, steps: steps.reverse() });
      else unchanged.push(task.name);
    }

    const planned = planMoves(
      facts,
      surveyOf(seen, terms.pacing.maxDisk),
      terms,
      [...layouts.keys()],
      findings,
      (topics) => topics.map((topic) => present(layouts.get(topic))),
    );
    const lasting = whyIrreversible(facts.tasks.flatMap(({ steps }) => steps));
    return {
      ...planned,
      title: `Undo job ${job.id}: ${job.title}`,
      tasks: [...planned.tasks, ...others],
      findings: [
        ...planned.findings,
        ...lasting.map((why) => warning('lasting', undefined, `Not everything can come back. ${why}`)),
      ],
      unchanged,
      least: leastPossible(planned.tasks),
    };
  },
});

const inverseOf = (step: Step, seen: Seen): Step[] => [kindOf(step).inverse?.(step, seen) ?? []].flat();

const checkStillThere = (seen: Seen, task: Task): Finding[] =>
  task.topics.flatMap(({ name, id }) =>
    seen.topics.get(name)?.id === id
      ? checkNotMoving(seen, name)
      : blocker('gone', task.name, 'the topic that the job changed has since been deleted.'),
  );

function checkChangedSince(task: Task, inverse: Reassign): Finding[] {
  const known = (partition: number) => reassignsOf(task).flatMap(({ from, to }) => [from[partition], to[partition]]);
  const changed = coursesOf(inverse).some(
    ({ partition, from }) => !known(partition).some((list) => list && sameOrder(list, from)),
  );
  return changed
    ? [warning('changed-since', task.name, 'it has been changed again since that job, and that is undone too.')]
    : [];
}
