import { sumBy } from 'es-toolkit';
import { present, Refusal } from '../../domain/errors.ts';
import { isOpen } from '../../domain/job.ts';
import { higher, type Log, lower, recordsBetween } from '../../domain/log.ts';
import { type Checkpoint, type Forwarding, feeds } from '../../domain/migration.ts';
import { logsOf, readingsOf, whatIsUnknown } from '../../domain/usage.ts';
import { count } from '../../domain/wording.ts';
import { Memo } from '../../steps/migrate/memo.ts';
import type { Sources, Terms } from '../command.ts';
import { checkKnown } from '../planning/checks.ts';
import type { Draft } from '../planning/draft.ts';
import { gatherGroup, planGroupMoves } from '../planning/group-moves.ts';
import { gatherTopics } from '../reading/facts.ts';
import { observeLogs, partitionsOf } from '../reading/observe.ts';

type Course = Pick<Forwarding, 'partitioner' | 'target'>;

/** A group's offset on one old partition, and the last checkpoint that it has read up to, or failing that the first. */
type Trail = { committed: bigint; first: Checkpoint; passed: Checkpoint; latest: Checkpoint };

function trailOf(checkpoints: readonly Checkpoint[], committed: bigint): Trail | undefined {
  const [first, latest] = [checkpoints[0], checkpoints.at(-1)];
  const passed = checkpoints.findLast(({ readTo }) => BigInt(readTo) <= committed);
  return first && latest && { committed, first, passed: passed ?? first, latest };
}

/**
 * Where a group resumes in each new partition: at the earliest copy that it may not have read. `ends` bound what had been
 * copied, and must have been read before the old logs were, so that "nothing is unread" covers every copy below them.
 */
function resumeAt(course: Course, ends: readonly bigint[], origins: readonly (Trail & { log: Log })[]): bigint[] {
  const offsets = [...ends];
  for (const { log, passed, committed } of origins) {
    // Markers and aborted records may lie between a caught-up group and the end.
    const caughtUp =
      committed >= log.stable || (BigInt(passed.readTo) <= committed && BigInt(passed.position) >= log.stable);
    if (caughtUp) continue;
    for (const fed of feeds(course, log.partition))
      offsets[fed] = lower(present(offsets[fed]), BigInt(passed.targets[fed] ?? 0));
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
  const reading = readingsOf(found, old).find((any) => any.group === found.group.id);
  if (!reading) throw new Refusal(`Group ${group} has no offsets on ${old}, so there is nothing to carry over.`);
  // One partition at a time, since all of a large topic's checkpoints would not fit in memory.
  const trails: Trail[] = [];
  for (const { partition } of partitionsOf(seen, [old])) {
    const trail = trailOf(await past.checkpoints(id, partition), reading.offsets.get(partition) ?? 0n);
    if (!trail)
      throw new Refusal(
        `Job ${id} has not forwarded ${old}, so it cannot map offsets. Move the group to a time instead.`,
      );
    trails.push(trail);
  }
  // Read last: whatever producers have written to the new topic since the cut-over is unread.
  const { cutover } = (await running()).memo;
  return { ...found, plan, trails, cutover, before: logsOf({ seen, logs: targetLogs }, fresh) };
}

export function planHandover(facts: Awaited<ReturnType<typeof gatherHandover>>, now: number): Omit<Draft, 'title'> {
  const { plan, group, trails, cutover, before } = facts;
  const [old, topic] = [plan.source.topic, plan.target.topic];
  const unknown =
    whatIsUnknown(facts, old) ??
    whatIsUnknown(facts, topic) ??
    (before.length < plan.target.partitions ? 'a leader did not answer' : undefined);
  if (unknown !== undefined) return { findings: checkKnown(topic, unknown), tasks: [] };

  const ends = before.map(({ partition, stable }) =>
    lower(stable, BigInt(cutover ? (cutover.target[partition] ?? 0) : stable)),
  );
  const origins = logsOf(facts, old).map((log) => ({ ...present(trails[log.partition]), log }));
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
  const owed = sumBy(origins, ({ log, first, latest, committed }) =>
    Number(BigInt(latest.readTo) - higher(committed, lower(log.start, BigInt(first.position)))),
  );
  const caughtUp =
    resumed.every((offset, partition) => offset === ends[partition]) &&
    owed <= 0 &&
    origins.every(({ log, latest }) => BigInt(latest.position) >= log.stable);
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
