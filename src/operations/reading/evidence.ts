import { Denied } from '../../domain/errors.ts';
import { type Finding, warning } from '../../domain/findings.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import type { Log } from '../../domain/log.ts';
import { type Seen, whyUnsized } from '../../domain/seen.ts';
import type { Evidence } from '../../domain/usage.ts';
import { cutsIn, type Erasure, groupsBehind } from '../../steps/erasure.ts';
import { checkUnread } from '../planning/checks.ts';
import type { MoveFacts } from './facts.ts';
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

/** What cutting each log at that offset would let go, and who would miss it. */
export function planErasure(evidence: Evidence, topic: string, logs: readonly Log[], cutOf: (log: Log) => bigint) {
  const cuts = cutsIn(logs, cutOf);
  const behind = groupsBehind(evidence, topic, cuts);
  const erasure: Erasure = { cuts, behind: behind.map(({ group }) => group) };
  return { erasure, findings: checkUnread(topic, behind) };
}
