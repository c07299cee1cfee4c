import { sumBy, upperFirst } from 'es-toolkit';
import { namesOf } from '../domain/names.ts';
import { ALL } from '../domain/pacing.ts';
import { showTime } from '../domain/time.ts';
import { line, type Part } from '../domain/view.ts';
import { bytes, count, duration, list, rate } from '../domain/wording.ts';
import type { Estimate } from '../steps/estimate.ts';
import { copiesOf, copyBytesOf, type Plan } from '../steps/plan.ts';
import { dotted } from './common.ts';

type Unit = NonNullable<Plan['least']>['unit'];

const shown = (unit: Unit, amount: number) => (unit === 'bytes' ? bytes(amount) : count(Math.ceil(amount), 'replica'));

export function cost({ tasks, least, pacing: { throttle, parallel } }: Plan, { workMs }: Estimate): string {
  const copied = { bytes: sumBy(tasks, copyBytesOf), replicas: sumBy(tasks, copiesOf) };
  if (copied.replicas === 0) return 'Copies nothing';
  const size = copied.bytes > 0 ? ` (${bytes(copied.bytes)})` : '';
  const byCount = least?.unit === 'replicas' || copied.bytes === 0;
  const amount = byCount ? shown('replicas', copied.replicas) + size : bytes(copied.bytes);
  // A size that is not known counts as nothing.
  const proviso = copied.bytes > 0 ? '' : ', if they are empty';
  return dotted(
    `Copies ${amount}${bound(least, copied)}`,
    throttle === null ? 'unthrottled' : `about ${duration(workMs)} at ${rate(throttle)} per broker${proviso}`,
    tasks.length > 1 && atATime(parallel),
  );
}

function bound(least: Plan['least'], copied: Record<Unit, number>): string {
  if (!least) return '';
  if (Math.ceil(least.amount) >= copied[least.unit]) return ', the least possible';
  return `; no plan can do with less than ${shown(least.unit, least.amount)}`;
}

function atATime(parallel: number): string {
  if (parallel === ALL) return 'all topics at once';
  return parallel === 1 ? 'one topic at a time' : `${parallel} topics at a time`;
}

export function schedule({ tasks, pacing }: Plan, { startsAt, endsAt }: Estimate, now: number): Part[] {
  const { canary, batch, pauseMs, until, window, zone } = pacing;
  const later = tasks.length - canary;
  const batches = dotted(
    canary > 0 && later > 0 && `Canary: ${list(namesOf(tasks.slice(0, canary)), 3)}`,
    later > batch && `${canary > 0 ? 'then batches' : 'Batches'} of ${batch}`,
    pauseMs > 0 && (later > batch || (canary > 0 && later > 0)) && `${duration(pauseMs)} between batches`,
  );
  const times = dotted(
    startsAt > now && `Starts ${showTime(startsAt, zone)}`,
    window && `runs only from ${window.opens} to ${window.closes}`,
    (startsAt > now || window !== undefined) && `ends about ${showTime(endsAt, zone)}`,
    until !== undefined &&
      `no new wave after ${showTime(until, zone)}${endsAt > until ? ', so it will probably not finish' : ''}`,
  );
  return [batches, times].filter(Boolean).map((text) => line(upperFirst(text)));
}
