import { isEqual } from 'es-toolkit';
import { numbersOf, partitionKey, topicsIn } from '../../domain/cluster.ts';
import { present, Refusal } from '../../domain/errors.ts';
import { blocker, type Finding, warning } from '../../domain/findings.ts';
import { type Log, recordsBetween } from '../../domain/log.ts';
import { didYouMean } from '../../domain/names.ts';
import type { Reader } from '../../domain/seen.ts';
import { type Evidence, readingsOf, whatIsUnknown } from '../../domain/usage.ts';
import { clip, count, figure, partitionsNamed } from '../../domain/wording.ts';
import type { Task } from '../../steps/plan.ts';
import { COMMITS_SHOW_MS, type SetOffsets, whyOutOfRange } from '../../steps/set-offsets.ts';
import type { Sources } from '../command.ts';
import { SAMPLE_MS } from '../reading/activity.ts';
import { gatherEvidence } from '../reading/evidence.ts';
import type { MoveFacts } from '../reading/facts.ts';
import { checkGroupRight, checkKnown, checkTopicRight } from './checks.ts';
import { type Draft, taskFor, untouched } from './draft.ts';

export type GroupFacts = Evidence & { group: Reader; committing: boolean };

/** Where a group should stand on one topic. `findings` are those that the command has already made. */
export type Destination = { topic: string; offsets: { partition: number; to: string | null }[]; findings?: Finding[] };

/** Kafka would make a misspelt group rather than refuse it. */
export async function gatherGroup({ kafka, wait }: Sources, facts: MoveFacts, id: string, topics: readonly string[]) {
  const earlier = (await kafka.committed([id])).get(id) ?? [];
  const evidence = await gatherEvidence(kafka, facts, topics, wait(SAMPLE_MS));
  const { readers } = evidence;
  if (!readers.ok) throw new Refusal(`Groups cannot be read: ${readers.failure.message}`);
  const group = readers.value.find((known) => known.id === id);
  if (!group) {
    const ids = readers.value.map((known) => known.id);
    throw new Refusal(`There is no group "${clip(id, 80)}".${didYouMean(id, ids)}`);
  }
  if (group.protocol === 'share') throw new Refusal(`${id} is a share group, which Steward cannot move.`);
  const later = (await kafka.committed([id])).get(id) ?? [];
  const asSet = (offsets: typeof later) => new Set(offsets.map((at) => `${partitionKey(at)} ${at.offset}`));
  return { ...evidence, group, committing: !isEqual(asSet(earlier), asSet(later)) };
}

export function planGroupMoves(facts: GroupFacts, destinations: readonly Destination[], now: number) {
  const { seen, group } = facts;
  const findings: Finding[] = [];
  const tasks: Task[] = [];
  const table = [['Topic', 'partition', 'now', 'then', 'effect']];
  const total = { skipped: 0, again: 0 };
  for (const destination of destinations) {
    const { topic, offsets: wanted } = destination;
    const today = readingsOf(facts, topic).find((reading) => reading.group === group.id)?.offsets;
    const offsets = wanted
      .map(({ partition, to }) => ({ partition, from: today?.get(partition)?.toString() ?? null, to }))
      .filter(({ from, to }) => from !== to);
    const obstacle = obstacleTo(facts, destination, offsets);
    if (obstacle) findings.push(obstacle);
    if (obstacle || offsets.length === 0) continue;

    const fresh = offsets.filter(({ from }) => from === null).map(({ partition }) => partition);
    if (fresh.length > 0)
      findings.push(warning('no-offset', topic, `the group has no offset on ${partitionsNamed(fresh)} yet.`));
    tasks.push(
      taskFor(seen, topic, [{ kind: 'setOffsets', group: group.id, topic, offsets, notBefore: now + COMMITS_SHOW_MS }]),
    );
    for (const move of offsets) {
      const log = present(facts.logs?.get(partitionKey({ topic, ...move })));
      const { skipped = 0, again = 0, effect } = effectOf(move, log);
      total.skipped += skipped;
      total.again += again;
      table.push([topic, `${move.partition}`, move.from ?? 'none', move.to ?? 'none', effect]);
    }
  }
  const unchanged = untouched(topicsIn(destinations), { tasks, findings });
  const effect = `skips ${count(total.skipped, 'record')} and reads ${figure(total.again)} again`;
  const notes = tasks.length > 0 ? [`In all, group ${group.id} ${effect}.`] : [];
  return { findings, tasks, table, notes, unchanged } satisfies Partial<Draft>;
}

/** `offsets` are those that would change. */
function obstacleTo(facts: GroupFacts, destination: Destination, offsets: SetOffsets['offsets']): Finding | undefined {
  const { topic, findings = [] } = destination;
  const outside = whyOutOfRange({ topic, offsets }, facts);
  return [
    ...checkStopped(facts, topic),
    ...findings,
    ...checkTopicRight(facts.seen, topic, 'read'),
    ...offsets.flatMap(({ to }) => checkGroupRight(facts.group, topic, to === null ? 'delete' : 'read')),
    ...checkKnown(topic, whatIsUnknown(facts, topic, numbersOf(destination.offsets))),
    ...(outside === undefined ? [] : [blocker('out-of-range', topic, `${outside}.`)]),
  ][0];
}

function checkStopped({ group, committing }: GroupFacts, topic: string): Finding[] {
  if (group.members.length === 0 && !committing) return [];
  const sign =
    group.members.length > 0
      ? `has ${count(group.members.length, 'member')}`
      : 'has no members, but its offsets are changing';
  return [blocker('live-group', topic, `group ${group.id} ${sign}. Stop its consumers first.`)];
}

function effectOf({ from, to }: SetOffsets['offsets'][number], log: Log) {
  if (to === null) return { effect: 'starts where its auto.offset.reset says' };
  const [before, after] = [from === null ? log.start : BigInt(from), BigInt(to)];
  const [skipped, again] = [recordsBetween(log, before, after), recordsBetween(log, after, before)];
  const effect = after >= before ? `skips ${count(skipped, 'record')}` : `reads ${count(again, 'record')} again`;
  return { skipped, again, effect };
}
