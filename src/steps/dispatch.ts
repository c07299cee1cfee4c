import { inSyncOn } from '../domain/cluster.ts';
import { blocks, isPassing, waive } from '../domain/findings.ts';
import { type Course, type Flight, launch } from '../domain/flight.ts';
import type { Run } from '../domain/job.ts';
import { type Seen, without } from '../domain/seen.ts';
import { checkMoves, deadDependencies } from './move-checks.ts';
import { positionOf } from './position.ts';
import { type Turn, type Verdict, type Waiting, WRITE_LINGERS_MS } from './step.ts';
import { Load, nextWave } from './wave.ts';

/** A wave that will copy for longer than this waits for its partitions' traffic to be measured. */
const WORTH_MEASURING_SECONDS = 5;

/** Picks a topic's next wave if none is out, and sends whatever Kafka has not yet taken, checking everything afresh. */
export function dispatch(
  topic: string,
  left: Course[],
  waiting: Waiting & { flights: Flight[] },
  run: Run,
  turn: Turn,
): Verdict {
  const { seen, pacing, throttle } = turn;
  const isUnmoved = (course: Course) => positionOf(course, seen) === 'from';
  const unmoved = left.filter(isUnmoved);
  const starting = waiting.flights.length === 0;
  const flights = starting ? pickWave(unmoved.length > 0 ? unmoved : left, turn) : waiting.flights;
  const unsent = flights.filter(isUnmoved);
  // What holds a topic up is kept current even out of turn, or its alert would come and go.
  if (unsent.length === 0 && !(starting && (run.held ?? run.awaits))) return { ...waiting, flights };

  // A wave that was picked and never sent has not begun, and gives up its place. One that was sent may yet show.
  const inDoubt = turn.now - (run.sent?.at ?? -Infinity) < WRITE_LINGERS_MS;
  const withheld = { ...waiting, flights: waiting.flights.filter((flight) => inDoubt || !isUnmoved(flight)) };
  const moves = { topic, courses: unmoved, seen, maxDisk: pacing.maxDisk, throttled: throttle !== null };
  const blockers = waive(checkMoves({ ...moves, incoming: turn.load.incoming }), pacing.accept).filter(blocks);
  const lasting = blockers.find((finding) => !isPassing(finding));
  if (lasting) return { state: 'blocked', reason: lasting.message };
  if (blockers[0])
    return { ...withheld, held: { reason: blockers[0].message, brokers: deadDependencies(unmoved, seen) } };
  if (unsent.length === flights.length && turn.sick !== undefined && !unmoved.some((course) => repairs(course, seen))) {
    return { ...withheld, awaits: { reason: turn.sick, alert: 'sick' } };
  }
  if (!turn.may.write) return withheld;

  const long = throttle !== null && Load.of(flights).heaviestBytes > throttle * WORTH_MEASURING_SECONDS;
  if (long && flights.some(({ inbound }) => inbound === undefined)) return { ...waiting, flights };
  const writes = unsent.map(({ partition, to }) => ({
    kind: 'reassign' as const,
    item: { topic, partition, replicas: to },
  }));
  return { ...waiting, flights, writes };
}

function pickWave(courses: readonly Course[], { may, load, throttle, seen, now }: Turn): Flight[] {
  const allowed = courses.some((course) => course.added.length > 0) ? may.copy : may.move;
  if (!allowed) return [];
  // The partitions that are nearest to losing their last copy go first.
  const candidates = courses
    .map((course) => launch(course, seen, now))
    .sort((a, b) => a.sources.length - b.sources.length);
  return nextWave(candidates, load, throttle);
}

/** Whether it gets rid of a replica that is dead or behind. */
const repairs = (course: Course, seen: Seen): boolean =>
  without(without(course.from, course.to), inSyncOn(seen, course)).length > 0;
