import { present } from '../domain/errors.ts';
import type { JobEvent } from '../domain/events.ts';
import { apply, type Change } from '../domain/transition.ts';
import { kindOf } from '../steps/kinds.ts';
import type { InHand } from './hand.ts';
import type { Sight } from './sight.ts';

/** Stops each task that gives cause during the grace period, even a cause that would be gone by its end. */
export function spareDisturbed({ tasks, inGrace }: InHand, change: Change, sight: Sight, at: number): Change {
  const events = inGrace.flatMap((task): Extract<JobEvent, { type: 'finished' }>[] => {
    const { name, steps } = present(tasks.get(task));
    const [detail] = steps.flatMap((step) => kindOf(step).objection?.(step, sight) ?? []);
    return detail === undefined
      ? []
      : [{ type: 'finished', at, task, name, outcome: 'blocked', detail, stepsStarted: 0 }];
  });
  if (events.length === 0) return change;
  const { job } = change;
  const spared = [...(job.work.spared ?? []), ...events.map(({ task }) => task)];
  return apply({ ...change, job: { ...job, work: { ...job.work, spared } } }, ...events);
}
