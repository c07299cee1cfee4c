import { sumBy } from 'es-toolkit';
import * as z from 'zod';
import { ascending, numbersOf, partitionsIn, Replicas } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import { type Course, courseOf, type Flight, measure } from '../domain/flight.ts';
import type { Run } from '../domain/job.ts';
import { moveEnds, replicasOf, type Seen, sameOrder } from '../domain/seen.ts';
import { agree, count, list, partitionsNamed, replicaList } from '../domain/wording.ts';
import { dispatch } from './dispatch.ts';
import { type Position, positionOf } from './position.ts';
import { canFinish, NO_SAFE_REVERT, revert } from './revert.ts';
import type { StepKind } from './step.ts';

/** Each list is indexed by partition and covers the whole topic, so a change to any partition is noticed. */
export const Reassign = z.object({
  kind: z.literal('reassign'),
  topic: z.string(),
  from: z.array(Replicas),
  to: z.array(Replicas),
  bytes: z.array(z.number()),
  /** Those of `from` that were down when it was planned, and so send nothing. */
  down: Replicas.optional(),
});
export type Reassign = z.infer<typeof Reassign>;

/** The partitions that have arrived. One that leaves again was moved by someone else, and is not fought over. */
const Landed = z.array(z.int()).default([]);

const courseIn = ({ topic, from, to }: Reassign, partition: number): Course =>
  courseOf(topic, partition, present(from[partition]), present(to[partition]));

/** A step never changes, and every check, total and view of a plan asks for its courses. */
const knownCourses = new WeakMap<Reassign, readonly Course[]>();

export function coursesOf(step: Reassign): readonly Course[] {
  const known = knownCourses.get(step);
  if (known) return known;
  const courses: Course[] = [];
  step.from.forEach((from, partition) => {
    if (!sameOrder(from, present(step.to[partition]))) courses.push(courseIn(step, partition));
  });
  knownCourses.set(step, courses);
  return courses;
}

export const bytesToCopy = (step: Reassign, course: Course): number =>
  (step.bytes[course.partition] ?? 0) * course.added.length;

export const reassign: StepKind<Reassign> = {
  check(step, run, turn) {
    const { seen, now } = turn;
    const reason = drift(step, run, seen);
    if (reason !== undefined) return { state: 'conflict', reason };

    const courses = coursesOf(step);
    const arrived = new Set(Landed.parse(run.memo));
    for (const course of courses) if (positionOf(course, seen) === 'to') arrived.add(course.partition);
    const left = courses.filter(({ partition }) => !arrived.has(partition));
    if (left.length === 0) return { state: 'done' };

    const flights = run.flights.filter(({ partition }) => !arrived.has(partition)).map((f) => measure(f, seen, now));
    const share = (flight: Flight) => 1 - flight.gapBytes / (flight.bytes * flight.added.length) || 0;
    const copiedBytes =
      sumBy(courses, (course) => (arrived.has(course.partition) ? bytesToCopy(step, course) : 0)) +
      sumBy(flights, (flight) => share(flight) * bytesToCopy(step, flight));
    return dispatch(step.topic, left, { state: 'waiting', memo: [...arrived], flights, copiedBytes }, run, turn);
  },

  stop(step, run, { seen, now }) {
    const { unsettled, kept, writes } = revert(run.flights, seen, now, run.sent?.at ?? 0);
    const flights = [...unsettled, ...kept];
    // A move that cannot go back is safest finished, and stays under its throttle until then.
    if (unsettled.length > 0 || kept.some((flight) => canFinish(flight, seen))) {
      const awaits = kept.length > 0 ? { reason: `finishing ${notReverted(kept)}`, alert: 'kept' as const } : undefined;
      return { state: 'waiting', flights, writes, awaits };
    }
    const courses = coursesOf(step);
    const at = (positions: Position[], verb: string) => {
      const partitions = courses
        .filter((course) => positions.includes(positionOf(course, seen)))
        .map((c) => c.partition);
      return partitions.length > 0
        ? [`${partitionsNamed(partitions, 20)} ${agree(partitions, 'is', 'are')} ${verb}`]
        : [];
    };
    const left = kept.length > 0 ? [`left moving: ${notReverted(kept)}`] : [];
    const note = [
      ...at(['to', 'syncing'], 'new'),
      ...at(['from'], 'as before'),
      ...at(['shuffled', 'foreign', 'elsewhere'], 'as someone else arranged'),
      ...left,
    ].join('; ');
    return {
      state: 'done',
      note,
      stillMoving: kept,
      asBefore: courses.every((course) => positionOf(course, seen) === 'from'),
    };
  },

  describe(step) {
    const courses = coursesOf(step);
    const factor = (lists: Replicas[]) => list(ascending(lists.map(({ length }) => length)));
    if (courses.some(({ from, to }) => from.length !== to.length)) {
      return `replicas ${factor(step.from)} → ${factor(step.to)}`;
    }
    const copies = sumBy(courses, (course) => course.added.length);
    return copies > 0 ? `move ${count(copies, 'replica')}` : `reorder ${count(courses.length, 'partition')}`;
  },

  needs: () => ({ moves: true }),
  onlyPlaces: (step) => coursesOf(step).every(({ from, to }) => from.length === to.length),
  receivers: (step) => coursesOf(step).flatMap(({ added }) => added),

  inverse(step, seen) {
    const from = replicasOf(seen, step.topic);
    return { ...step, from, to: from.map((today, partition) => step.from[partition] ?? today) };
  },
};

function notReverted(kept: readonly Flight[]): string {
  const partitions = partitionsNamed(numbersOf(kept));
  return `${partitions}, not reverted because ${kept[0]?.refused ?? NO_SAFE_REVERT}`;
}

/** The first way in which the topic differs from what the plan, and our own writes, would explain. */
function drift(step: Reassign, run: Run, seen: Seen): string | undefined {
  const partitions = partitionsIn(seen, step.topic);
  if (partitions.length !== step.from.length) {
    return `it has ${count(partitions.length, 'partition')} now, and the plan was made for ${step.from.length}`;
  }
  const landed = new Set(Landed.parse(run.memo));
  const flights = new Map(run.flights.map((flight) => [flight.partition, flight]));
  for (const partition of step.from.keys()) {
    const course = courseIn(step, partition);
    const position = positionOf(course, seen);
    const flight = flights.get(partition);
    const move = seen.moves.get(step.topic)?.get(partition);
    if (move && !(flight && position === 'moving')) {
      return `another reassignment is moving partition ${partition} to ${replicaList(moveEnds(move).to)}`;
    }
    if (flight?.listed && (position === 'from' || position === 'shuffled')) {
      return `someone cancelled the move of partition ${partition}`;
    }
    const explained = ['moving', 'syncing', 'to', landed.has(partition) ? 'to' : 'from'].includes(position);
    if (!explained) {
      const expected = replicaList(landed.has(partition) ? course.to : course.from);
      return `partition ${partition} is on ${replicaList(partitions[partition]?.replicas ?? [])} now, not ${expected} as the plan expects`;
    }
  }
  return undefined;
}
