import { union } from 'es-toolkit';
import type { Checkpoint, Forwarding, Lane } from '../../domain/migration.ts';
import type { Copier, Written } from '../../domain/records.ts';
import { Replaced, verdictOn } from './faults.ts';
import type { Forwarder, Stint } from './ports.ts';
import { checkTopics, commitNote, laneAt, locate, type Note, noteOf, unstarted } from './position.ts';
import { boundOf, copyingOf, mayPass, needsCare, needsRefresh } from './wanted.ts';

const STINT_MS = 3000;
/** Readers of the new topic wait for an open transaction, and a group that moves reads whole transactions again. */
const TRANSACTION = { ms: 500, bytes: 16 * 1024 * 1024 };
const LEAST_FETCH_BYTES = 16 * 1024;

type Held = Awaited<ReturnType<typeof hold>>;
type Turn = { deps: Forwarder; stint: Stint; plan: Forwarding; held: Held; copier: Copier };

/** What the job wants of this lane now, and how many bytes it may copy. */
async function orders(deps: Forwarder, { job: id }: Stint) {
  const job = await deps.store.job(id);
  const plan = copyingOf(job);
  if (!plan || !(await deps.isAttended(job))) return undefined;
  return { plan, allowance: job.throttle === null ? Infinity : await deps.store.allowance(id) };
}

/** Claims a lane's record, and keeps track of what has been saved. */
async function hold({ store }: Forwarder, stint: Stint, plan: Forwarding) {
  const { claim, lane, serial } = await store.claimLane(stint);
  const held = {
    lane: lane ?? unstarted(plan, stint.partition),
    serial,
    async save(next: Lane, before?: Checkpoint): Promise<void> {
      const moved = held.lane.committedAt !== undefined && next.latest.position !== held.lane.latest.position;
      const save = { lane: next, serial: held.serial + Number(moved), before: moved ? before : undefined };
      if (!(await store.saveLane(claim, save))) throw new Replaced();
      held.lane = next;
      held.serial = save.serial;
    },
  };
  return held;
}

/** Copies one lane for a few seconds. Returns whether it could have gone on. */
export async function runStint(deps: Forwarder, stint: Stint, stop: AbortSignal): Promise<boolean> {
  const wanted = await orders(deps, stint);
  if (!wanted) return false;
  const { plan, allowance } = wanted;
  const held = await hold(deps, stint, plan);
  if (held.lane.fault !== undefined || (allowance <= 0 && !needsCare(held.lane, deps.now()))) return false;
  try {
    await checkTopics(deps.kafka, plan);
    const records = await deps.records();
    return await records.copying(plan, stint.partition, (copier) =>
      work({ deps, stint, plan, held, copier }, allowance, stop),
    );
  } catch (error) {
    if (error instanceof Replaced) return false;
    const verdict = verdictOn(error, plan, stint.partition, held.lane);
    if (verdict.fault !== undefined || verdict.trouble !== held.lane.trouble)
      deps.log.warn({ ...stint, err: error }, 'a stint failed');
    await held.save({ ...held.lane, ...verdict }).catch((reason: unknown) => {
      if (!(reason instanceof Replaced)) throw reason;
    });
    return false;
  }
}

async function work(turn: Turn, allowance: number, stop: AbortSignal): Promise<boolean> {
  const { deps, plan, held, copier } = turn;
  const deadline = performance.now() + STINT_MS;
  const isNew = held.lane.committedAt === undefined;
  const located = await locate(deps, plan, copier, held.lane);
  // Always saved, since a stint that has been replaced must find that out before it writes.
  await held.save({ ...located, producers: union(located.producers, [copier.producer]) });
  // Every lane gets its record before any gets a long turn.
  if (isNew) return true;

  let left = allowance;
  do left = await transact(turn, left);
  while (left > 0 && performance.now() < deadline && !stop.aborted);
  if (needsRefresh(held.lane, deps.now())) await commit(turn, noteOf(held.lane));
  if (held.lane.trouble !== undefined) await held.save({ ...held.lane, trouble: undefined });
  return left > 0;
}

/** One transaction, if there is anything for it. Returns how many more bytes may be copied, or 0 if none are wanted. */
async function transact(turn: Turn, allowance: number): Promise<number> {
  const { deps, stint, held, copier } = turn;
  const deadline = performance.now() + TRANSACTION.ms;
  const note = noteOf(held.lane);
  let left = mayPass(turn.plan, stint.partition, BigInt(note.position)) ? allowance : 0;
  while (left > 0 && performance.now() < deadline && note.bytes - held.lane.bytes < TRANSACTION.bytes) {
    const from = BigInt(note.position);
    const load = await copier.fetch(from, Math.max(Math.ceil(left), LEAST_FETCH_BYTES));
    // Asked after the fetch, so that nothing written after the cut-over can slip through.
    const wanted = await orders(deps, stint);
    left = wanted && mayPass(wanted.plan, stint.partition, from) ? wanted.allowance : 0;
    if (!wanted || left <= 0) break;
    const { position, readTo = note.readTo, records, bytes } = await load.write(boundOf(wanted.plan, stint.partition));
    Object.assign(note, {
      position: String(position),
      readTo: String(readTo),
      records: note.records + records,
      bytes: note.bytes + bytes,
    });
    if (left < Infinity && bytes > 0) await deps.store.spend(stint.job, bytes, Number(position - from));
    left = position < load.stable ? left - bytes : 0;
  }
  if (note.position !== held.lane.latest.position) await commit(turn, note);
  return Math.max(left, 0);
}

const shifted = ({ targets }: Checkpoint, written: Written, edge: 'start' | 'end') => ({
  ...targets,
  ...Object.fromEntries([...written].map(([partition, span]) => [partition, String(span[edge])])),
});

async function commit({ deps, plan, held, copier }: Turn, note: Note): Promise<void> {
  await checkTopics(deps.kafka, plan);
  const written = await commitNote(copier, note);
  const { latest } = held.lane;
  const lane = laneAt(
    { ...held.lane, trouble: undefined, committedAt: deps.now() },
    note,
    shifted(latest, written, 'end'),
  );
  // Other lanes may have written much since the last checkpoint, and a group that resumes there need not read that again.
  await held.save(lane, { ...latest, targets: shifted(latest, written, 'start') });
}
