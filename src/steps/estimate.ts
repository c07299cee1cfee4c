import { chunk, sumBy } from 'es-toolkit';
import type { BrokerId } from '../domain/cluster.ts';
import type { Course } from '../domain/flight.ts';
import { raise } from '../domain/maps.ts';
import { nextStart, type Pacing } from '../domain/pacing.ts';
import { nextOpening } from '../domain/time.ts';
import { copyBytesOf, type Plan, reassignsOf, type Task } from './plan.ts';
import { coursesOf } from './reassign.ts';

/** Even an empty partition's move waits about this long for its new follower's first fetch. */
const LEAST_MOVE_MS = 500;

export type Estimate = { workMs: number; startsAt: number; endsAt: number };

/** Without a throttle the copying itself cannot be timed, and counts as nothing. */
export function estimate({ tasks, pacing }: Plan, now: number): Estimate {
  const { canary, batch, parallel, pauseMs, throttle } = pacing;
  const copyMs = (group: readonly Task[]) =>
    Math.max(LEAST_MOVE_MS, (1000 * busiestBytes(group)) / (throttle ?? Infinity));
  const batches = [tasks.slice(0, canary), ...chunk(tasks.slice(canary), batch)].filter(({ length }) => length > 0);

  const startsAt = nextStart(pacing, now);
  let endsAt = startsAt + (pacing.graceMs ?? 0);
  let workMs = 0;
  for (const [index, group] of batches.entries()) {
    const queuedMs = group.length > parallel ? sumBy(group, (task) => copyMs([task])) / parallel : 0;
    const ms = Math.max(copyMs(group), queuedMs);
    const restMs = index < batches.length - 1 && group.some((task) => copyBytesOf(task) > 0) ? pauseMs : 0;
    workMs += ms + restMs;
    endsAt = afterWorking(pacing, endsAt, ms) + restMs;
  }
  return { workMs, startsAt, endsAt };
}

export const effortOf = (task: Task): number => busiestBytes([task]);

type Totals = Map<BrokerId | undefined, number>;

/** What one new replica has yet to copy, of the partition's `bytes`. */
export type Lack = (course: Course, target: BrokerId, bytes: number) => number;

const everything: Lack = (_course, _target, bytes) => bytes;

/** The throttle applies to each broker and direction, so the busiest of those sets the pace. */
export function busiestBytes(tasks: readonly Task[], lack = everything): number {
  const received: Totals = new Map();
  const sent: Totals = new Map();

  for (const step of tasks.flatMap(reassignsOf)) {
    for (const course of coursesOf(step)) {
      const sender = course.from.find((broker) => !step.down?.includes(broker));
      for (const target of course.added) {
        const bytes = lack(course, target, step.bytes[course.partition] ?? 0);
        raise(received, target, bytes);
        raise(sent, sender, bytes);
      }
    }
  }
  return Math.max(0, ...received.values(), ...sent.values());
}

/** When `ms` of work that may begin at `from` is over, given that it stops while the change window is closed. */
export function afterWorking(pacing: Pacing, from: number, ms: number): number {
  let at = nextStart(pacing, from);
  let left = ms;
  // Beyond a few years of openings the exact date tells nobody anything.
  for (let openings = 0; pacing.window && openings < 1000; openings++) {
    const { end } = nextOpening(pacing.window, at);
    if (at + left <= end) break;
    left -= end - at;
    at = nextStart(pacing, end);
  }
  return at + left;
}
