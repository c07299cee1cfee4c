// The blockers that many changes share. Each check returns nothing, or what stands in one topic's way.

import { upperFirst } from 'es-toolkit';
import type { Right } from '../../domain/cluster.ts';
import { blocker, type Finding } from '../../domain/findings.ts';
import type { Failure } from '../../domain/kafka.ts';
import { isProtected, type Policy } from '../../domain/policy.ts';
import type { Reader, Seen } from '../../domain/seen.ts';
import { count, list, partitionsNamed } from '../../domain/wording.ts';

export const checkKnown = (topic: string, unknown: string | undefined): Finding[] =>
  unknown === undefined ? [] : [blocker('no-evidence', topic, `${unknown}. Put that right, and ask again.`)];

export const checkUnprotected = (policy: Policy, topic: string): Finding[] =>
  isProtected(policy, topic)
    ? [blocker('protected', topic, 'a protected topic can gain replicas or move, and no more.')]
    : [];

export const checkTopicRight = (seen: Seen, topic: string, right: Right): Finding[] =>
  lacking(topic, seen.topics.get(topic)?.rights.has(right) ? [] : [right], 'this topic');

export const checkGroupRight = ({ id, rights }: Reader, topic: string, right: Right): Finding[] =>
  lacking(topic, rights?.has(right) === false ? [right] : [], `group ${id}`);

export function checkClusterRights(rights: ReadonlySet<Right>, subject: string, needed: readonly Right[]): Finding[] {
  const missing = needed.filter((right) => !rights.has(right));
  return lacking(subject, missing, 'the cluster');
}

const lacking = (subject: string, missing: readonly Right[], resource: string): Finding[] =>
  checkGranted(subject, missing.length > 0 ? [`${list(missing.map(upperFirst))} on ${resource}`] : []);

/** Each of `missing` names rights and what they are on. */
export const checkGranted = (subject: string, missing: readonly string[]): Finding[] =>
  missing.length > 0
    ? [blocker('permission', subject, `Steward's account lacks ${list(missing)}. Grant it, and ask again.`)]
    : [];

export function checkUnread(topic: string, groups: readonly { group: string; unread: number }[]): Finding[] {
  const each = groups.map(({ group, unread }) => `${count(unread, 'record')} unread by ${group}`);
  return each.length > 0 ? [blocker('unread', topic, `that would lose ${list(each)}. Let them catch up first.`)] : [];
}

export function checkNotMoving(seen: Seen, topic: string): Finding[] {
  const partitions = [...(seen.moves.get(topic)?.keys() ?? [])].sort((a, b) => a - b);
  const message = `another reassignment is moving ${partitionsNamed(partitions)}. Retry when it ends.`;
  return partitions.length > 0 ? [blocker('moving', topic, message)] : [];
}

export function checkAccepted(topic: string, failure: Failure | undefined): Finding[] {
  if (!failure) return [];
  const message = `Kafka would refuse it: ${failure.message}`;
  if (failure.code.endsWith('AUTHORIZATION_FAILED')) return [blocker('permission', topic, message)];
  return [blocker(failure.transient ? 'no-evidence' : 'forbidden', topic, message)];
}
