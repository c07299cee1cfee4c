import { uniq } from 'es-toolkit';
import type { Replicas } from '../../domain/cluster.ts';
import { blocker, type Finding } from '../../domain/findings.ts';
import type { Answer } from '../../domain/kafka.ts';
import { isProtected, type Policy } from '../../domain/policy.ts';
import { type Reader, reads, replicasOf, type Seen, topicSettings } from '../../domain/seen.ts';
import { hasPolicy } from '../../domain/settings.ts';
import { list, named, percent } from '../../domain/wording.ts';
import type { Step } from '../../steps/kinds.ts';
import type { Task } from '../../steps/plan.ts';
import { checkGroupRight, checkTopicRight, checkUnprotected } from './checks.ts';

type Readers = Answer<readonly Reader[]> | undefined;

const READERS_PATIENCE_MS = 30 * 60_000;
/** The topics of a foreign-key join are in lower case if the join has a name, and otherwise in capitals with a number. */
const STREAMS_TOPIC =
  /-(changelog|repartition|subscription-(registration|response)-topic|SUBSCRIPTION-(REGISTRATION|RESPONSE)-\d+-topic)$/;

export const isStreamsTopic = (topic: string): boolean => STREAMS_TOPIC.test(topic);

export function growthSteps(topic: string, from: Replicas[], added: Replicas[]): Step[] {
  if (added.length === 0) return [];
  const count = from.length + added.length;
  return [
    { kind: 'addPartitions', topic, from, added },
    { kind: 'awaitReaders', topic, first: from.length, count, patienceMs: READERS_PATIENCE_MS },
  ];
}

export function checkGrowth(
  { seen, readers }: { seen: Seen; readers: Readers },
  policy: Policy,
  topic: string,
): Finding[] {
  const only = (code: Parameters<typeof blocker>[0], message: string) => [blocker(code, topic, message)];
  const settings = topicSettings(seen, topic);
  if (isProtected(policy, topic)) return checkUnprotected(policy, topic);
  if (!seen.topics.get(topic)?.rights.has('alter')) {
    return only('permission', "adding partitions needs Alter on this topic. Grant it to Steward's account.");
  }
  if (!settings) return only('no-evidence', 'its settings cannot be read, so it may be compacted. Try again.');
  if (!readers?.ok)
    return only('no-evidence', `its groups cannot be read (${readers?.failure.message ?? ''}). Try again.`);
  if (uniq(replicasOf(seen, topic).map(({ length }) => length)).length > 1) {
    return only('uneven-replicas', 'its partitions differ in replica count. Scale its replicas first.');
  }

  // Stopped groups will be given offsets on the new partitions, and by then there is no way back.
  const [denied] = readers.value
    .filter((group) => group.members.length === 0 && group.protocol !== 'share' && reads(group, topic))
    .flatMap((group) => [...checkGroupRight(group, topic, 'read'), ...checkTopicRight(seen, topic, 'read')]);
  if (denied) return [denied];

  const compacted = hasPolicy(settings['cleanup.policy']?.value, 'compact');
  const stranded = 'it is compacted: a key that changes partition leaves its old value behind for ever.';
  return [...(compacted ? only('compacted', stranded) : []), ...checkStreams(seen, readers.value, topic)];
}

/** A Streams application ties its inputs and its own topics to one partition count, and stops when they differ. */
export function checkStreams(seen: Seen, readers: readonly Reader[], topic: string): Finding[] {
  if (STREAMS_TOPIC.test(topic)) {
    const message = "it looks like a Kafka Streams topic, whose partition count must match its application's inputs.";
    return [blocker('streams', topic, message)];
  }
  const ownsTopics = ({ id }: Reader) =>
    [...seen.topics.keys()].some((name) => name.startsWith(`${id}-`) && STREAMS_TOPIC.test(name));
  const applications = readers.filter(
    (group) => reads(group, topic) && (group.protocol === 'streams' || ownsTopics(group)),
  );
  const message = `Kafka Streams reads it (${list(applications.map(({ id }) => id))}), and stops when its joined inputs and state differ in partition count.`;
  return applications.length > 0 ? [blocker('streams', topic, message)] : [];
}

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

/** Under hash-and-modulo a key stays put only if both counts leave it the same remainder. */
export const shareOfKeysMoved = (from: number, to: number): number => 1 - greatestDivisor(from, to) / to;

export function growthNotes(tasks: readonly Task[], readers: Readers): string[] {
  const growing = tasks.flatMap(({ steps }) => steps.filter((step) => step.kind === 'awaitReaders'));
  if (growing.length === 0 || !readers?.ok) return [];
  const shares = growing.map(({ first, count }) => shareOfKeysMoved(first, count));
  const share = uniq([Math.min(...shares), Math.max(...shares)].map(percent)).join(' to ');
  const groups = readers.value.filter((group) => growing.some(({ topic }) => reads(group, topic))).map(({ id }) => id);
  return [
    `${share} of keys will change partition, so a key's new records can be read before its older ones.`,
    groups.length === 0
      ? 'No group reads the topics that grow. Readers that never commit cannot be seen.'
      : `Read by ${named('group', groups, 12)}. A live group that starts from latest can skip records that reach a new partition before it does; stopped groups are given offset 0 there.`,
  ];
}
