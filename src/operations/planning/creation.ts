import { range } from 'es-toolkit';
import type { Replicas } from '../../domain/cluster.ts';
import { DEEDS_KEPT_MS } from '../../domain/deed.ts';
import { blocker, type Finding, warning } from '../../domain/findings.ts';
import { courseOf } from '../../domain/flight.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import type { Policy } from '../../domain/policy.ts';
import { replicasOf, type Seen } from '../../domain/seen.ts';
import { showTime } from '../../domain/time.ts';
import { count } from '../../domain/wording.ts';
import { placeReplicas } from '../../placement/place.ts';
import type { CreateTopic } from '../../steps/create-topic.ts';
import { checkDisks } from '../../steps/disk-checks.ts';
import { checkEnoughReplicas, minIsrIn } from '../../steps/min-isr.ts';
import type { Sources, Terms } from '../command.ts';
import { observeBrokerSettings } from '../reading/observe.ts';
import { checkAccepted, checkUnprotected } from './checks.ts';
import type { Draft } from './draft.ts';
import { deadBrokerWarnings, rackWarnings } from './move-warnings.ts';
import { checkRacks, piecesBesides, type Survey, surveyOf } from './survey.ts';

export type Shape = {
  topic: string;
  partitions: number;
  replicas: number;
  settings: CreateTopic['settings'];
  /** What each partition is about to be filled with. */
  sizes?: readonly number[];
};

/** Kafka is asked about the very request that it would get, so the placement comes before that read. */
export async function planCreation(
  sources: Sources,
  seen: Seen,
  shape: Shape,
  terms: Terms,
): Promise<Pick<Draft, 'findings' | 'tasks'>> {
  const { topic, partitions, replicas, settings: values } = shape;
  const survey = surveyOf(seen, terms.pacing.maxDisk);
  const obstacle = obstacleTo(seen, survey, shape, terms.policy);
  if (obstacle) return { findings: [obstacle], tasks: [] };

  const pieces = range(partitions).map((partition) => ({
    topic,
    partition,
    replicas: [],
    isr: [],
    bytes: shape.sizes?.[partition] ?? 0,
    wanted: replicas,
  }));
  const assignment = placeReplicas(survey.sites, piecesBesides(survey, []), pieces);
  const step: CreateTopic = { kind: 'createTopic', topic, assignment, settings: values };
  const [[rejection], least, deleted] = await Promise.all([
    sources.kafka.wouldCreate([step]),
    values['min.insync.replicas'] ?? inheritedMinIsr(sources.kafka, seen),
    checkNotDeleted(sources, seen, topic, terms),
  ]);
  const asMove = { kind: 'reassign' as const, topic, from: assignment.map(() => []), to: assignment, bytes: [] };
  return {
    findings: [
      ...deleted,
      ...checkAccepted(topic, rejection?.failure),
      ...checkEnoughReplicas(topic, replicas, Number(least) || 1),
      ...checkFilling(seen, topic, assignment, shape.sizes ?? [], terms.pacing.maxDisk),
      ...checkRacks(seen, [topic]),
      ...deadBrokerWarnings(survey.sites),
      ...rackWarnings(seen, survey.sites, [asMove]),
    ],
    tasks: [{ name: topic, topics: [{ name: topic, partitions }], bytes: 0, steps: [step] }],
  };
}

function obstacleTo(seen: Seen, survey: Survey, { topic, replicas }: Shape, policy: Policy): Finding | undefined {
  const open = survey.sites.filter(({ state }) => state === 'open').length;
  const taken = `it exists already, with ${count(replicasOf(seen, topic).length, 'partition')}. scale and config can change it.`;
  const tooFew = `${count(replicas, 'replica')} need as many live, uncordoned brokers, and the cluster has ${open}.`;
  const [obstacle] = [
    ...checkUnprotected(policy, topic),
    ...(seen.topics.has(topic) ? [blocker('exists', topic, taken)] : []),
    ...(replicas > open ? [blocker('too-few-brokers', topic, tooFew)] : []),
  ];
  return obstacle;
}

function checkFilling(
  seen: Seen,
  topic: string,
  assignment: readonly Replicas[],
  sizes: readonly number[],
  maxDisk: number,
): Finding[] {
  if (!sizes.some((size) => size > 0)) return [];
  const courses = assignment.map((replicas, partition) => courseOf(topic, partition, [], replicas));
  const filled = { ...seen, sizes: new Map([[topic, sizes]]) };
  return checkDisks({ topic, courses, seen: filled, maxDisk, throttled: false, incoming: new Map() });
}

const inheritedMinIsr = async (kafka: KafkaReader, seen: Seen): Promise<number> =>
  Math.max(...(await observeBrokerSettings(kafka, seen, ['min.insync.replicas'])).map(minIsrIn));

async function checkNotDeleted(
  { history, dryRun }: Sources,
  { clusterId }: Seen,
  topic: string,
  { now, pacing }: Terms,
): Promise<Finding[]> {
  if (dryRun)
    return [warning('not-checked', undefined, 'A dry run does not look up whether the name was deleted lately.')];
  const past = await history();
  const [deeds, vanished] = await Promise.all([past.deeds(clusterId, now - DEEDS_KEPT_MS), past.vanished(clusterId)]);
  const deletions = [
    ...deeds.flatMap(({ kind, item, at }) => (kind === 'deleteTopic' ? { ...item, at } : [])),
    ...vanished,
  ];
  const last = deletions.findLast((deletion) => deletion.topic === topic && now - deletion.at < DEEDS_KEPT_MS);
  if (!last) return [];
  const message = `a topic of that name was deleted on ${showTime(last.at, pacing.zone)}. For 7 days its clients may still hold positions in the old log, and would skip or repeat records in a new one. Choose another name; for fewer partitions, use shrink.`;
  return [blocker('recently-deleted', topic, message)];
}
