import { partition } from 'es-toolkit';
import type { Right } from '../domain/cluster.ts';
import { Denied } from '../domain/errors.ts';
import { blockedSubjects, blocker, type Finding, waive, warning } from '../domain/findings.ts';
import type { KafkaReader } from '../domain/kafka.ts';
import type { Log } from '../domain/log.ts';
import { isProtected, type Policy } from '../domain/policy.ts';
import { type Reader, type Seen, whyUnsized } from '../domain/seen.ts';
import type { Evidence } from '../domain/usage.ts';
import { count, list } from '../domain/wording.ts';
import { cutsIn, type Erasure, groupsBehind } from '../steps/erasure.ts';
import type { Draft, Terms } from './command.ts';
import type { MoveFacts } from './moves.ts';
import { attempt, observeLogs, observeReaders, partitionsOf } from './observe.ts';

/** The logs are read last, and not before `pause` is over. */
export async function gatherEvidence(
  kafka: KafkaReader,
  { seen, rights, rightsUnknown }: MoveFacts,
  topics: readonly string[],
  pause?: Promise<unknown>,
): Promise<Evidence & Required<Pick<Evidence, 'logs' | 'readers'>>> {
  const listed = attempt(() => {
    if (rights.has('describe')) return observeReaders(kafka);
    throw new Denied(rightsUnknown ?? "without Describe on the cluster, Kafka hides groups from Steward's account");
  });
  const [readers] = await Promise.all([listed, pause]);
  return { seen, readers, logs: await observeLogs(kafka, partitionsOf(seen, topics)) };
}

export const checkKnown = (topic: string, unknown: string | undefined): Finding[] =>
  unknown === undefined ? [] : [blocker('no-evidence', topic, `${unknown}. Put that right, and ask again.`)];

export const checkUnprotected = (policy: Policy, topic: string): Finding[] =>
  isProtected(policy, topic)
    ? [blocker('protected', topic, 'a protected topic can gain replicas or move, and no more.')]
    : [];

export function checkTopicRight(seen: Seen, topic: string, right: Right): Finding[] {
  if (seen.topics.get(topic)?.rights.has(right)) return [];
  return [lacking(topic, right, 'this topic')];
}

export const checkGroupRight = ({ id, rights }: Reader, topic: string, right: Right): Finding[] =>
  rights?.has(right) === false ? [lacking(topic, right, `group ${id}`)] : [];

function lacking(topic: string, right: Right, resource: string): Finding {
  const name = right.replace(/^./, (first) => first.toUpperCase());
  return blocker('permission', topic, `Steward's account lacks ${name} on ${resource}. Grant it, and ask again.`);
}

/** What the card would otherwise seem to vouch for, though no check of a deletion rests on it. */
export function unseenWarnings(seen: Seen, topics: readonly string[]): Finding[] {
  const unsized = topics.map((topic) => whyUnsized(seen, topic)).find(Boolean);
  return [
    ...(seen.movesUnknown
      ? [warning('not-checked', undefined, `Running moves cannot be seen. ${seen.movesUnknown}`)]
      : []),
    ...(unsized ? [warning('not-checked', undefined, `Sizes cannot be read, and count as nothing: ${unsized}`)] : []),
  ];
}

export function checkUnread(topic: string, groups: readonly { group: string; unread: number }[]): Finding[] {
  const each = groups.map(({ group, unread }) => `${count(unread, 'record')} unread by ${group}`);
  return each.length > 0 ? [blocker('unread', topic, `that would lose ${list(each)}. Let them catch up first.`)] : [];
}

/** What cutting each log at that offset would let go, and who would miss it. */
export function planErasure(evidence: Evidence, topic: string, logs: readonly Log[], cutOf: (log: Log) => bigint) {
  const cuts = cutsIn(logs, cutOf);
  const behind = groupsBehind(evidence, topic, cuts);
  const erasure: Erasure = { cuts, behind: behind.map(({ group }) => group) };
  return { erasure, findings: checkUnread(topic, behind) };
}

/**
 * A card shows only its table's first rows, so those of the tasks that will run go first, and the rest are marked. A row
 * that names no topic belongs to the one above it.
 */
export function sortOut(
  { tasks, findings, table = [] }: Pick<Draft, 'tasks' | 'findings' | 'table'>,
  { pacing }: Terms,
) {
  const blocked = blockedSubjects(waive(findings, pacing.accept));
  let owner = '';
  const [out, kept] = partition(table.slice(1), ([topic = '']) => blocked.has((owner = topic === '' ? owner : topic)));
  const marked = out.map(([topic = '', ...cells]) => [topic && `${topic} (blocked)`, ...cells]);
  return { going: tasks.filter(({ name }) => !blocked.has(name)), rows: [...table.slice(0, 1), ...kept, ...marked] };
}
