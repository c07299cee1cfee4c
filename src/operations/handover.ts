import { sumBy } from 'es-toolkit';
import { present, Refusal } from '../domain/errors.ts';
import { isOpen } from '../domain/job.ts';
import { higher, type Log, lower, recordsBetween } from '../domain/log.ts';
import { type Checkpoint, type Forwarding, feeds } from '../domain/migration.ts';
import { logsOf, readingsOf, whatIsUnknown } from '../domain/usage.ts';
import { count } from '../domain/wording.ts';
import { Memo } from '../steps/migrate/memo.ts';
import { checkKnown } from './checks.ts';
import type { Sources, Terms } from './command.ts';
import type { Draft } from './draft.ts';
import { gatherTopics } from './facts.ts';
import { gatherGroup, planGroupMoves } from './group-moves.ts';
import { observeLogs, partitionsOf } from './observe.ts';

type Course = Pick<Forwarding, 'partitioner' | 'target'>;

/** One old partition: its log, its checkpoints in order, and the group's offset on it. */
export type Origin = { log: Log; checkpoints: readonly Checkpoint[]; committed: bigint | undefined };

/**
 * Where a group resumes in each new partition: at the earliest copy that it may not have read. `ends` bound what had been
 * copied, and must have been read before the old logs were, so that "nothing is unread" covers every copy below them.
 */
export function resumeAt(course: Course, ends: readonly bigint[], origins: readonly Origin[]): bigint[] {
  const offsets = [...ends];
  for (const { log, checkpoints, committed = 0n } of origins) {
    const passed = checkpoints.findLast(({ readTo }, at) => at === 0 || BigInt(readTo) <= committed);
    // Markers and aborted records may lie between a caught-up group and the end.
    const caughtUp =
      committed >= log.stable ||
      (passed && BigInt(passed.readTo) <= committed && BigInt(passed.position) >= log.stable);
    if (caughtUp) continue;
    for (const fed of feeds(course, log.partition))
      offsets[fed] = lower(present(offsets[fed]), BigInt(passed?.targets[fed] ?? 0));
  }
  return offsets;
}

/** Plans `offsets <group> <new topic> to=job:<id>`. */
export async function gatherHandover(
  sources: Sources,
  terms: Terms,
  id: number,
  group: string,
  topics: readonly string[],
) {
  const { kafka } = sources;
  const past = await sources.history();
  const running = async () => {
    const job = await past.job(id);
    const [run] = isOpen(job) ? job.work.runs : [];
    if (!run?.forwarding) throw new Refusal(`Job ${id} is not a shrink that is under way.`);
    return { clusterId: job.clusterId, plan: run.forwarding, memo: Memo.parse(run.memo) };
  };
  const { plan, clusterId } = await running();
  const [old, fresh] = [plan.source.topic, plan.target.topic];
  if (topics.join() !== fresh) throw new Refusal(`Job ${id} fills ${fresh}, so name just that topic.`);
  const facts = await gatherTopics(kafka, [old, fresh], { policy: terms.policy }, { movesOptional: true });
  const { seen } = facts;
  if (seen.clusterId !== clusterId || seen.topics.get(fresh)?.id !== plan.target.id)
    throw new Refusal(`This ${fresh} is not the one that job ${id} made.`);

  const targetLogs = await observeLogs(kafka, partitionsOf(seen, [fresh]));
  const found = await gatherGroup(sources, facts, group, [old, fresh]);
  const checkpoints = await Promise.all(
    partitionsOf(seen, [old]).map(({ partition }) => past.checkpoints(id, partition)),
  );
  if (checkpoints.some(({ length }) => length === 0)) {
    throw new Refusal(
      `Job ${id} has not forwarded ${old}, so it cannot map offsets. Move the group to a time instead.`,
    );
  }
  // Read last: whatever producers have written to the new topic since the cut-over is unread.
  const { cutover } = (await running()).memo;
  return { ...found, plan, checkpoints, cutover, before: logsOf({ seen, logs: targetLogs }, fresh) };
}

export function planHandover(facts: Awaited<ReturnType<typeof gatherHandover>>, now: number): Omit<Draft, 'title'> {
  const { plan, group, checkpoints, cutover, before } = facts;
  const [old, topic] = [plan.source.topic, plan.target.topic];
  const reading = readingsOf(facts, old).find((any) => any.group === group.id);
  if (!reading) throw new Refusal(`Group ${group.id} has no offsets on ${old}, so there is nothing to carry over.`);
  const unknown =
    whatIsUnknown(facts, old) ??
    whatIsUnknown(facts, topic) ??
    (before.length < plan.target.partitions ? 'a leader did not answer' : undefined);
  if (unknown !== undefined) return { findings: checkKnown(topic, unknown), tasks: [] };

  const ends = before.map(({ partition, stable }) =>
    lower(stable, BigInt(cutover ? (cutover.target[partition] ?? 0) : stable)),
  );
  const origins = logsOf(facts, old).map((log) => ({
    log,
    checkpoints: present(checkpoints[log.partition]),
    committed: reading.offsets.get(log.partition),
  }));
  const logs = logsOf(facts, topic);
  const resumed = resumeAt(plan, ends, origins);
  const offsets = resumed.map((offset, partition) => ({
    partition,
    to: String(higher(offset, present(logs[partition]).start)),
  }));
  const planned = planGroupMoves(facts, [{ topic, offsets }], now);

  const ahead = sumBy(offsets, ({ partition, to }) =>
    recordsBetween(present(logs[partition]), BigInt(to), ends[partition]),
  );
  const owed = sumBy(origins, ({ log, checkpoints: own, committed = 0n }) =>
    Number(BigInt(present(own.at(-1)).readTo) - higher(committed, lower(log.start, BigInt(present(own[0]).position)))),
  );
  const caughtUp =
    resumed.every((offset, partition) => offset === ends[partition]) &&
    owed <= 0 &&
    origins.every(({ log, checkpoints: own }) => BigInt(present(own.at(-1)).position) >= log.stable);
  const again = caughtUp ? 'none' : `about ${count(Math.max(0, ahead - owed), 'record')}`;
  const expired = resumed.some((offset, partition) => offset < present(logs[partition]).start);
  return {
    ...planned,
    findings: planned.findings.filter(({ code }) => code !== 'no-offset'),
    table: planned.table.map((row) => row.slice(0, -1)),
    notes: [
      `Group ${group.id} skips nothing that it has not read in ${old}${expired ? `, apart from what retention has already removed from ${topic}` : ''}, and reads ${again} again.`,
    ],
  };
}
