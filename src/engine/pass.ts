import { isEqual, partition } from 'es-toolkit';
import { alertEvents } from '../alerts/stuck.ts';
import { Denied, present, Refusal, Unreachable } from '../domain/errors.ts';
import { type Job, withWork } from '../domain/job.ts';
import type { Kafka } from '../domain/kafka.ts';
import { namesOf } from '../domain/names.ts';
import { offsetsOn, type Snapshot, snapshotOf } from '../domain/snapshot.ts';
import type { LedgerEntry } from '../domain/throttle.ts';
import { apply, type Change } from '../domain/transition.ts';
import { attempt, observe, observeReaders } from '../operations/observe.ts';
import { needsMoves, risksOffsets } from '../steps/plan.ts';
import { isProgressNews } from '../views/thread.ts';
import { type Decision, decide } from './decide.ts';
import { faultAlerts, faultOf, type Hand, JobFault } from './fault.ts';
import { stepOf, takeInHand } from './hand.ts';
import { keepLedger } from './kept-ledger.ts';
import { reopen } from './ledger.ts';
import { logChange, logWrites } from './logging.ts';
import { type NextLook, nextLook, SLOW_LOOK_MS } from './next-look.ts';
import type { Books, Log, Store } from './ports.ts';
import { type Health, look, type Sight } from './sight.ts';
import { deedsOf, markRefused, markRestored, stillHolds, writeAll } from './write.ts';

/** A decision older than this is not acted on: its worker may have been frozen and replaced, or its checks outdated. */
const DECISION_LASTS_MS = 2000;
/** After a look that took longer than this, what its moves rest on is read again. */
const FRESH_LOOK_MS = 500;
const BLIND_ALERT_MS = 10_000;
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

/** Loads, looks, decides, saves its intent, and only then writes. It can be killed between any two of those. */
export function createPass(deps: Reconciling): (epoch: number) => Promise<NextLook | 'fenced'> {
  const { clusterId, kafka, store, now, log } = deps;
  let health: Health | undefined;
  const { save, ledgerAt } = keepLedger(store, clusterId);

  return async (epoch) => {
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
    const hands = await Promise.all(jobs.map((job) => load(deps, job)));

    const lookedAt = now();
    let seenAt: number;
    let sight: Sight;
    let decision: Decision;
    let snapshots: Map<number, Snapshot>;
    try {
      const sound = hands.filter(({ fault }) => !fault);
      sight = await look(kafka, sound, ledger, health, now());
      if (sight.seen.clusterId !== clusterId)
        throw new Refusal(`The brokers now belong to cluster ${sight.seen.clusterId}.`);
      health = sight.health;
      seenAt = now();
      ({ decision, snapshots } = await decideAroundFaults(deps, hands, { ledger, abandoned }, sight));
    } catch (error) {
      if (error instanceof Unreachable || error instanceof Denied) await noteBlindness(deps, epoch, jobs, error);
      throw error;
    }

    if (now() - lookedAt > FRESH_LOOK_MS && !(await stillHolds(kafka, decision, sight.seen))) return AT_ONCE;
    // Only moves have just been checked again. A deletion rests on the look alone.
    const checkedAt = decision.writes.some(({ write }) => write.kind === 'deleteTopic' || write.kind === 'truncate')
      ? seenAt
      : now();
    const changes = decision.changes.filter(({ job }, index) => !isSame(job, present(jobs[index])));
    const books = { ledger: decision.throttles.ledger, abandoned: decision.abandoned };
    const writes = decision.writes.length + decision.throttles.writes.length > 0;
    if (writes || changes.length > 0 || !isSame(books, { ledger, abandoned })) {
      const outcome = await save({
        clusterId,
        epoch,
        changes,
        shelved: decision.shelved,
        deeds: deedsOf(decision, now()),
        snapshots,
        ...books,
        ledger: { before: ledger, after: books.ledger },
      });
      if (outcome !== 'saved') return outcome === 'fenced' ? outcome : AT_ONCE;
      for (const change of changes) logChange(log, change);
      // News of progress can wait for the timer.
      if (changes.some(({ events }) => !events.every(isProgressNews))) deps.onEvents();
    }
    deps.onPass?.(
      clusterId,
      jobs,
      decision.changes.map(({ job }) => job),
    );
    if (!writes) return nextLook(decision, now());
    if (now() - checkedAt > DECISION_LASTS_MS) return AT_ONCE;

    const written = await writeAll(kafka, decision);
    logWrites(log, decision, written);
    const refusals = changes
      .filter(({ job }) => written.refused.some((refused) => refused.job === job.id))
      .map(({ job }) => ({ job: markRefused({ ...job, version: job.version + 1 }, written, now()), events: [] }));
    const after = markRestored(books.ledger, written, now());
    if ((await save({ clusterId, epoch, changes: refusals, ledger: { before: books.ledger, after } })) !== 'fenced') {
      return written.restored.size > 0 ? AT_ONCE : nextLook(decision, now());
    }
    await ownUp(deps, decision);
    return 'fenced';
  };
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
): Promise<{ decision: Decision; snapshots: Map<number, Snapshot> }> {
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

async function takeSnapshots(
  { kafka, store, now }: Reconciling,
  changes: readonly Change[],
  ledger: readonly LedgerEntry[],
  known: Sight['readers'],
) {
  const snapshots = new Map<number, Snapshot>();
  for (const { job } of changes.filter(({ events }) => events.some(({ type }) => type === 'started'))) {
    const { tasks } = await store.plan(job.id).catch((error: unknown) => {
      throw faultOf(job, error);
    });
    const topics = tasks.flatMap((task) => namesOf(task.topics));

    const [seen, readers] = await Promise.all([
      observe(kafka, { topics, everySetting: true, movesOptional: !needsMoves(tasks) }),
      risksOffsets(tasks) ? (known ?? attempt(() => observeReaders(kafka))) : undefined,
    ]);
    snapshots.set(job.id, {
      ...snapshotOf(seen, topics, ledger, now()),
      groups: readers?.ok ? offsetsOn(readers.value, topics) : undefined,
    });
  }
  return snapshots;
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

async function noteBlindness(deps: Reconciling, epoch: number, jobs: readonly Job[], error: Error): Promise<void> {
  const now = deps.now();
  const alert = {
    key: 'blind',
    message: `Steward cannot see the cluster. ${error.message} Moves already sent carry on.`,
    topics: [],
    offers: [],
  };
  const changes = jobs
    .filter(({ state, work }) => state !== 'paused' && work.waiting?.for !== 'time')
    .map((job) => {
      const { blindSince = now } = job.work;
      const alerts = now - blindSince < BLIND_ALERT_MS ? job.alerts : [...job.alerts, alert];
      return apply({ job: withWork(job, { blindSince }), events: [] }, ...alertEvents(job.alerts, alerts, now));
    });
  await deps.store.savePass({ clusterId: deps.clusterId, epoch, changes });
}
