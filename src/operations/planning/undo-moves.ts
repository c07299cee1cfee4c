import { present } from '../../domain/errors.ts';
import { type Finding, warning } from '../../domain/findings.ts';
import { type Seen, sameOrder } from '../../domain/seen.ts';
import { kindOf, type Step } from '../../steps/kinds.ts';
import { reassignsOf, type Task } from '../../steps/plan.ts';
import { coursesOf, type Reassign } from '../../steps/reassign.ts';
import type { Terms } from '../command.ts';
import type { MoveFacts } from '../reading/facts.ts';
import { checkNotMoving } from './checks.ts';
import { type Draft, leastPossible } from './draft.ts';
import { planMoves } from './moves.ts';
import { surveyOf } from './survey.ts';

/** From today's layout and throttles back to those that the tasks found. */
export function planMovesBack(facts: MoveFacts, tasks: readonly Task[], terms: Terms): Omit<Draft, 'title'> {
  const { seen } = facts;
  const findings: Finding[] = [];
  const layouts = new Map<string, Reassign>();
  const others: Task[] = [];
  const unchanged: string[] = [];
  for (const task of tasks) {
    const obstacles = task.topics.flatMap(({ name }) => checkNotMoving(seen, name));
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
  return { ...planned, tasks: [...planned.tasks, ...others], unchanged, least: leastPossible(planned.tasks) };
}

const inverseOf = (step: Step, seen: Seen): Step[] => [kindOf(step).inverse?.(step, seen) ?? []].flat();

function checkChangedSince(task: Task, inverse: Reassign): Finding[] {
  const known = (partition: number) => reassignsOf(task).flatMap(({ from, to }) => [from[partition], to[partition]]);
  const changed = coursesOf(inverse).some(
    ({ partition, from }) => !known(partition).some((list) => list && sameOrder(list, from)),
  );
  return changed
    ? [warning('changed-since', task.name, 'it has been changed again since that job, and that is undone too.')]
    : [];
}
