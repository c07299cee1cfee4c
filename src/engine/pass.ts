import { isEqual, partition } from 'es-toolkit';
import { isExpected, present, Refusal } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import type { Kafka } from '../domain/kafka.ts';
import type { Snapshot } from '../domain/snapshot.ts';
import type { Change } from '../domain/transition.ts';
import { isProgressNews } from '../views/thread.ts';
import { noteBlindness } from './blindness.ts';
import { type Decision, decide } from './decide.ts';
import { faultAlerts, faultOf, type Hand, JobFault } from './fault.ts';
import { stepOf, takeInHand } from './hand.ts';
import type { Health } from './health.ts';
import { keepLedger } from './kept-ledger.ts';
import { reopen } from './ledger.ts';
import { logChange, logWrites } from './logging.ts';
import { type NextLook, nextLook, SLOW_LOOK_MS } from './next-look.ts';
import type { Books, Log, PassSave, Store } from './ports.ts';
import { look, type Sight } from './sight.ts';
import { takeSnapshots } from './snapshots.ts';
import { deedsOf, markRefused, markRestored, stillHolds, writeAll } from './write.ts';

/** A decision older than this is not acted on: its worker may have been frozen and replaced, or its checks outdated. */
const DECISION_LASTS_MS = 2000;
/** After a look that took longer than this, what its moves rest on is read again. */
const FRESH_LOOK_MS = 500;
const AT_ONCE: NextLook = { inMs: 0, landing: [] };

export type Reconciling = {
  clusterId: string;
  kafka: Kafka;
  store: Store;
  now: () => number;
  log: Log;
  isAttended: (job: Job) => Promise<boolean>;
  /** Called when there is something new for Slack. */
  onEvents: () => void;
  /** Called when a pass has saved what it decided, or had nothing to decide. */
  onPass?: (clusterId: string, before: readonly Job[], after: readonly Job[]) => void;
};

type Pass = {
  deps: Reconciling;
  /** What one pass leaves for the next. */
  memory: { health?: Health };
  save(what: Omit<PassSave, 'clusterId' | 'epoch'> & { ledger: object }): ReturnType<Store['savePass']>;
};

type Intent = { decision: Decision; snapshots: Map<number, Snapshot> };

/** Loads, looks, decides, saves its intent, and only then writes. It can be killed between any two of those. */
export function createPass(deps: Reconciling): (epoch: number) => Promise<NextLook | 'fenced'> {
  const { clusterId, kafka, store, now } = deps;
  const { save, ledgerAt } = keepLedger(store, clusterId);
  const memory: Pass['memory'] = {};

  return async (epoch) => {
    const pass: Pass = { deps, memory, save: (what) => save({ clusterId, epoch, ...what }) };
    const [open, ledger, abandoned] = await Promise.all([
      store.open(clusterId),
      ledgerAt(epoch),
      store.abandoned(clusterId),
    ]);
    if (!ledger) return 'fenced';
    const jobs = partition(open, ({ pacing }) => pacing.urgent === true).flat();
    if (jobs.length === 0 && ledger.length === 0) {
      deps.onPass?.(clusterId, [], []);
      return { inMs: SLOW_LOOK_MS, landing: [] };
    }

    const books = { ledger, abandoned };
    const hands = await Promise.all(jobs.map((job) => load(deps, job)));
    const lookedAt = now();
    const { seen, seenAt, ...intent } = await lookAndDecide(pass, hands, books).catch(async (error: unknown) => {
      if (isExpected(error)) await noteBlindness(deps, epoch, jobs, error);
      throw error;
    });
    const { decision } = intent;
    if (now() - lookedAt > FRESH_LOOK_MS && !(await stillHolds(kafka, decision, seen))) return AT_ONCE;
    // Only moves have just been checked again. A deletion rests on the look alone.
    const checkedAt = mayDelete(decision) ? seenAt : now();

    const changes = decision.changes.filter(({ job }, index) => !isSame(job, present(jobs[index])));
    const outcome = await saveIntent(pass, intent, changes, books);
    if (outcome !== 'saved') return outcome === 'fenced' ? outcome : AT_ONCE;
    const advanced = decision.changes.map(({ job }) => job);
    deps.onPass?.(clusterId, jobs, advanced);

    if (!hasWrites(decision)) return nextLook(decision, now());
    return now() - checkedAt > DECISION_LASTS_MS ? AT_ONCE : carryOut(pass, decision, changes);
  };
}

const hasWrites = ({ writes, throttles }: Decision) => writes.length + throttles.writes.length > 0;

/** A setting can delete records too. */
const mayDelete = ({ writes }: Decision) =>
  writes.some(({ write }) => ['deleteTopic', 'truncate', 'configure'].includes(write.kind));

async function lookAndDecide({ deps, memory }: Pass, hands: readonly Hand[], books: Books) {
  const sound = hands.filter(({ fault }) => !fault);
  const sight = await look(deps.kafka, sound, books.ledger, memory.health, deps.now());
  const { seen } = sight;
  if (seen.clusterId !== deps.clusterId) throw new Refusal(`The brokers now belong to cluster ${seen.clusterId}.`);
  memory.health = sight.health;
  const seenAt = deps.now();
  return { seen, seenAt, ...(await decideAroundFaults(deps, hands, books, sight)) };
}

/** A pass that has nothing to change or to write saves nothing. */
async function saveIntent(pass: Pass, { decision, snapshots }: Intent, changes: readonly Change[], before: Books) {
  const { log, now, onEvents } = pass.deps;
  const { throttles, abandoned, shelved } = decision;
  if (!hasWrites(decision) && changes.length === 0 && isSame({ ledger: throttles.ledger, abandoned }, before))
    return 'saved';

  const ledger = { before: before.ledger, after: throttles.ledger };
  const outcome = await pass.save({ changes, shelved, deeds: deedsOf(decision, now()), snapshots, abandoned, ledger });
  if (outcome !== 'saved') return outcome;
  for (const change of changes) logChange(log, change);
  // News of progress can wait for the timer.
  if (changes.some(({ events }) => !events.every(isProgressNews))) onEvents();
  return outcome;
}

/** Writes to Kafka, and saves what it refused and which throttles are back. `changes` have just been saved. */
async function carryOut(pass: Pass, decision: Decision, changes: readonly Change[]): Promise<NextLook | 'fenced'> {
  const { kafka, log, now } = pass.deps;
  const written = await writeAll(kafka, decision);
  logWrites(log, decision, written);
  const refusals = changes
    .filter(({ job }) => written.refused.some((refused) => refused.job === job.id))
    .map(({ job }) => ({ job: markRefused({ ...job, version: job.version + 1 }, written, now()), events: [] }));
  const before = decision.throttles.ledger;
  const ledger = { before, after: markRestored(before, written, now()) };
  if ((await pass.save({ changes: refusals, ledger })) === 'fenced') {
    await ownUp(pass.deps, decision);
    return 'fenced';
  }
  return written.restored.size > 0 ? AT_ONCE : nextLook(decision, now());
}

/** As Redis would hold them, where an absent field and an undefined one are alike. */
const isSame = (a: unknown, b: unknown) => isEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));

async function load({ store, isAttended, now }: Reconciling, job: Job): Promise<Hand> {
  const attended = await isAttended(job);
  try {
    const hand = await takeInHand(store, job, attended, now());
    for (const run of hand.job.work.runs) stepOf(hand, run);
    return hand;
  } catch (error) {
    return { job, tasks: new Map(), attended, inGrace: [], fault: faultOf(job, error) };
  }
}

/** Decides again without each job that fails. */
async function decideAroundFaults(
  deps: Reconciling,
  hands: readonly Hand[],
  books: Books,
  sight: Sight,
): Promise<Intent> {
  try {
    const decision = decide(hands, books, sight, deps.now());
    const snapshots = await takeSnapshots(deps, decision.changes, books.ledger, sight.readers);
    for (const { job, fault } of hands) {
      if (fault && faultAlerts(job).length === 0) deps.log.error({ job: job.id, err: fault.cause }, 'job cannot go on');
    }
    return { decision, snapshots };
  } catch (fault) {
    if (!(fault instanceof JobFault)) throw fault;
    const marked = hands.map((hand) => (hand.job.id === fault.job ? { ...hand, fault } : hand));
    return decideAroundFaults(deps, marked, books, sight);
  }
}

/** A worker that was replaced while it wrote takes the cluster back for one save, so that its throttles are undone. */
async function ownUp({ store, clusterId }: Reconciling, { throttles }: Decision): Promise<void> {
  const imposed = throttles.writes.filter(({ restores }) => !restores).map(({ entry }) => entry);
  if (imposed.length === 0) return;
  for (let saved = 'fenced'; saved === 'fenced'; ) {
    const epoch = await store.newEpoch(clusterId);
    const before = await store.ledger(clusterId);
    saved = await store.savePass({ clusterId, epoch, ledger: { before, after: reopen(before, imposed) } });
  }
}
