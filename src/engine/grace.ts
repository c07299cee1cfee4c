import { present } from '../domain/errors.ts';
import type { JobEvent } from '../domain/events.ts';
import { withWork } from '../domain/job.ts';
import { apply, type Change } from '../domain/transition.ts';
import { kindOf } from '../steps/kinds.ts';
import type { InHand } from './hand.ts';
import type { Sight } from './sight.ts';

/** Stops each task that is skipped or gives cause during the grace period, even a cause that would be gone by its end. */
export function spareDisturbed({ tasks, inGrace }: InHand, change: Change, sight: Sight, at: number): Change {
  const skips = new Set(change.job.skips);
  const events = inGrace.flatMap((task): Extract<JobEvent, { type: 'finished' }>[] => {
    const { name, steps } = present(tasks.get(task));
    const ending = { type: 'finished', at, task, name, stepsStarted: 0 } as const;
    if (skips.has(name)) return [{ ...ending, outcome: 'skipped', detail: 'skipped on request' }];
    const [detail] = steps.flatMap((step) => kindOf(step).objection?.(step, sight) ?? []);
    return detail === undefined ? [] : [{ ...ending, outcome: 'blocked', detail }];
  });
  if (events.length === 0) return change;
  const { job } = change;
  const spared = [...(job.work.spared ?? []), ...events.map(({ task }) => task)];
  return apply({ ...change, job: withWork(job, { spared }) }, ...events);
}
