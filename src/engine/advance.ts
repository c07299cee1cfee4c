import { isEqual, partition, sumBy, uniq } from 'es-toolkit';
import { present } from '../domain/errors.ts';
import type { JobEvent } from '../domain/events.ts';
import type { Flight } from '../domain/flight.ts';
import { answeredAt, type Job, type Run, withWork } from '../domain/job.ts';
import { isLive, type Seen } from '../domain/seen.ts';
import { apply, type Change } from '../domain/transition.ts';
import { agree, count, duration, list, named } from '../domain/wording.ts';
import type { Turn, Write } from '../steps/step.ts';
import { Load } from '../steps/wave.ts';
import { blamed, isPastGrace, noteDown } from './down.ts';
import { type InHand, isPastUntil, mayBegin, topicsOf } from './hand.ts';
import { recordRun } from './record-run.ts';
import { advanceRun, fail, stop } from './run.ts';
import type { Sight } from './sight.ts';

/** What other jobs leave to this one. */
export type Leeway = { claimed: (topic: string) => boolean; mayCopy: boolean };

export type RunWrite = { job: number; task: number; write: Write };

/** Advances every task that a started job has in hand. */
export function advanceRuns(
  hand: InHand,
  sight: Sight,
  leeway: Leeway,
  now: number,
): Change & { writes: RunWrite[]; abandoned: Flight[] } {
  const job = withHealth(hand.job, sight, now);
  const { work, pacing } = job;
  const load = Load.of(work.runs.flatMap(({ flights }) => flights));

  const shared = { ...sight, ...turnOf(job, sight), now, load, copying: hand.copying };
  let change: Change = { job: withWork(job, { runs: [] }), events: [] };
  const writes: RunWrite[] = [];
  const abandoned: Flight[] = [];

  // Moves under way go first, so that a slot that one frees is used in the same pass.
  const [flying, grounded] = partition(work.runs, ({ flights }) => flights.length > 0);
  let slots = pacing.parallel - flying.length;
  for (const run of [...flying, ...grounded]) {
    slots += Number(run.flights.length > 0);
    for (const flight of run.flights) load.add(flight, -1);
    const write = hand.attended && mayBegin(change.job, now) && !topicsOf(hand, run.task).some(leeway.claimed);
    const move = write && slots > 0;
    const turn: Turn = { ...shared, may: { write, move, copy: move && leeway.mayCopy && sight.health !== undefined } };

    const task = present(hand.tasks.get(run.task));
    const advanced = advanceRun(withOrders(run, job, sight.seen, now), task, turn);
    const flights = advanced.ending ? [] : advanced.run.flights;
    if (advanced.ending && advanced.ending.as !== 'aside') abandoned.push(...advanced.run.flights);
    slots -= Number(flights.length > 0);
    for (const flight of flights) load.add(flight);
    writes.push(...advanced.writes.map((made) => ({ job: job.id, task: run.task, write: made })));
    change = recordRun(apply(change, ...newsOf(run, advanced.run, now)), advanced, task, now);
  }
  return { ...withReturned(change, sight.seen, now), writes, abandoned };
}

/** What every task of a job is told alike. */
const turnOf = (job: Job, sight: Sight) => ({
  pacing: job.pacing,
  throttle: job.throttle,
  paused: job.state === 'paused',
  sick: newlySick(job, sight),
  answered: (key: string) => answeredAt(job, key) !== undefined,
});

/** Notes since when each broker that matters has been down, and what ill health is no longer news. */
function withHealth(job: Job, { seen, health }: Sight, now: number): Job {
  const brokers = job.work.runs.flatMap((run) => blamed(run, seen));
  const noted = noteDown(job, brokers, seen, now);
  const excused = health && answeredAt(job, 'sick') !== undefined;
  return excused ? withWork(noted, { knownSick: health.sick }) : noted;
}

function newlySick({ work }: Job, { health }: Sight): string | undefined {
  const known = new Map(Object.entries(work.knownSick));
  const worse = Object.entries(health?.sick ?? {}).filter(([topic, sick]) => sick > (known.get(topic) ?? 0));
  if (worse.length === 0) return undefined;
  const partitions = sumBy(worse, ([topic, sick]) => sick - (known.get(topic) ?? 0));
  const topics = worse.map(([topic]) => topic);
  return `${count(partitions, 'partition')} of ${list(topics, 4)} went offline or below min.insync.replicas`;
}

/** Whatever people, the clock or a dead broker have decided for this task. */
function withOrders(run: Run, job: Job, seen: Seen, now: number): Run {
  const overridden = run.stopping?.as === 'aside' ? { ...run, stopping: undefined } : run;
  if (job.state === 'cancelling') return stop(overridden, 'cancelled', '', now);
  if (job.skips.includes(run.name)) return stop(overridden, 'skipped', 'skipped on request', now);
  if (isPastUntil(job, now) && run.flights.length === 0) return stop(run, 'cancelled', 'until= passed', now);

  const brokers = uniq(blamed(run, seen));
  if (brokers.some((broker) => isPastGrace(job, broker, now))) {
    const reason = `${named('broker', brokers)} ${agree(brokers, 'is', 'are')} still down`;
    return stop({ ...run, held: { reason, since: now, brokers } }, 'aside', reason, now);
  }
  const since = Math.max(run.held?.since ?? Infinity, answeredAt(job, 'held') ?? 0);
  if (!run.held || brokers.length > 0 || now - since < job.pacing.brokerGraceMs) return run;
  return fail(run, `after ${duration(now - run.held.since)}: ${run.held.reason}`, now);
}

function newsOf({ report: before }: Run, { report }: Run, at: number): JobEvent[] {
  const news = report?.stage !== before?.stage;
  return report && (news || !isEqual(report.groups, before?.groups)) ? [{ type: 'reported', at, report, news }] : [];
}

/** Takes back in hand what was set aside, once its brokers have returned or there is an order for it. */
function withReturned(change: Change, seen: Seen, now: number): Change {
  const { job } = change;
  const ordered = (run: Run) =>
    job.state === 'cancelling' || job.skips.includes(run.name) || (isPastUntil(job, now) && run.flights.length === 0);
  const [back, aside] = partition(
    job.work.aside,
    (run) => ordered(run) || (run.held?.brokers ?? []).every((broker) => isLive(seen, broker)),
  );
  const runs = [...job.work.runs, ...back.map((run) => ({ ...run, held: undefined }))];
  return { ...change, job: withWork(job, { runs, aside }) };
}
