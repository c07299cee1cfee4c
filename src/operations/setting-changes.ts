import { groupBy, mapValues, pickBy } from 'es-toolkit';
import { partitionKey, type Settings } from '../domain/cluster.ts';
import { blocker, type Finding, warning } from '../domain/findings.ts';
import type { Failure, KafkaReader } from '../domain/kafka.ts';
import { higher, type Log } from '../domain/log.ts';
import {
  brokerResource,
  ownValue,
  partitionBytes,
  replicasOf,
  type Seen,
  settingsOf,
  topicResource,
} from '../domain/seen.ts';
import { effective, limitOf, sameValue, showValue, type Values, whyErases } from '../domain/settings.ts';
import { logsOf, whatIsUnknown } from '../domain/usage.ts';
import { count, partitionsNamed } from '../domain/wording.ts';
import type { Configure } from '../steps/configure.ts';
import { recordsIn } from '../steps/erasure.ts';
import type { Task } from '../steps/plan.ts';
import type { Terms } from './command.ts';
import { checkKnown, checkTopicRight, checkUnprotected, gatherEvidence, planErasure } from './evidence.ts';
import { type MoveFacts, taskFor, untouched } from './moves.ts';
import { locate, located } from './point.ts';

type Change = { topic: string; settings: Settings; to: Values; erases: ReturnType<typeof whyErases> };

/** `facts` must hold every setting of the topics. Records and groups are read only for changes that delete. */
export async function gatherSettings(
  kafka: KafkaReader,
  facts: MoveFacts,
  wanted: ReadonlyMap<string, Values>,
  now: number,
) {
  const beneath = await defaultRetention(kafka, facts.seen);
  const changes = [...wanted].flatMap(([topic, values]): Change[] => {
    const read = settingsOf(facts.seen, topicResource(topic));
    if (!read) return [];
    const retention = read['retention.ms'];
    const settings = retention ? { ...read, 'retention.ms': { beneath, ...retention } } : read;
    const to = pickBy(values, (value, key) => !sameValue(ownValue(settings, key), value)) as Values;
    return Object.keys(to).length > 0 ? [{ topic, settings, to, erases: whyErases(settings, to) }] : [];
  });
  const rejections = await kafka.wouldConfigure(
    changes.map(({ topic, to }) => ({ resource: topicResource(topic), settings: to })),
  );
  const refused = new Map(rejections.map(({ item, failure }) => [item.resource.name, failure]));
  const erasing = changes.filter(({ topic, erases }) => erases !== undefined && !refused.has(topic));
  const known = { ...facts, topics: [...wanted.keys()], changes, refused };
  if (erasing.length === 0) return { ...known, expired: new Map<string, bigint>() };

  const evidence = await gatherEvidence(
    kafka,
    facts,
    erasing.map(({ topic }) => topic),
  );
  const byAge = groupBy(erasing, ({ settings, to }) => limitOf(effective(settings, to, 'retention.ms')));
  const cuts = Object.entries(byAge).map(([ageMs, same]) => {
    const logs = new Map(same.flatMap(({ topic }) => logsOf(evidence, topic)).map((log) => [partitionKey(log), log]));
    return locate(kafka, logs, Number(ageMs) > now ? { edge: 'start' } : { time: now - Number(ageMs) });
  });
  const expired = new Map((await Promise.all(cuts)).flatMap((offsets) => [...offsets]));
  return { ...evidence, ...known, logs: located(evidence.logs, expired), expired };
}

/** Kafka does not show what a topic's own `retention.ms` hides, when the brokers give theirs in another unit. */
async function defaultRetention(kafka: KafkaReader, { brokers }: Seen): Promise<string | undefined> {
  const units = { 'log.retention.minutes': 60_000, 'log.retention.hours': 3_600_000 };
  const answers = await kafka.settings(
    brokers.map(({ id }) => brokerResource(id)),
    Object.keys(units),
  );
  const limits = answers.flatMap((answer) =>
    Object.entries(units)
      .flatMap(([key, ms]) => (answer.ok && answer.value[key] ? limitOf(answer.value[key].value) * ms : []))
      .slice(0, 1),
  );
  const shortest = Math.min(...limits);
  return limits.length === 0 ? undefined : shortest === Infinity ? '-1' : String(shortest);
}

type Facts = Awaited<ReturnType<typeof gatherSettings>>;

export function planSettings(facts: Facts, { policy }: Terms) {
  const { seen, topics, changes } = facts;
  const findings = topics.flatMap((topic) =>
    settingsOf(seen, topicResource(topic)) ? [] : checkKnown(topic, 'its settings cannot be read'),
  );
  const tasks: Task[] = [];
  const table = [['Topic', 'setting', 'now', 'then']];
  for (const change of changes) {
    const { topic, settings, to } = change;
    const [obstacle] = [
      ...checkUnprotected(policy, topic),
      ...checkTopicRight(seen, topic, 'alterConfigs'),
      ...checkAccepted(topic, facts.refused.get(topic)),
      ...(change.erases === undefined ? [] : checkKnown(topic, whatIsUnknown(facts, topic))),
    ];
    if (obstacle) {
      findings.push(obstacle);
      continue;
    }
    const { erases, findings: losses = [] } = planLosses(facts, change);
    findings.push(...checkMinIsr(seen, change), ...losses);
    const from = mapValues(to, (_, key) => ownValue(settings, key));
    tasks.push(taskFor(seen, topic, [{ kind: 'configure', resource: topicResource(topic), from, to, erases }]));
    for (const key of Object.keys(to)) {
      table.push([
        topic,
        key,
        shown(key, from[key], settings[key]?.value),
        shown(key, to[key], effective(settings, to, key)),
      ]);
    }
  }
  return { findings, tasks, table, unchanged: untouched(topics, { tasks, findings }) };
}

const shown = (key: string, own: string | null | undefined, value: string | undefined) =>
  [own === null ? ['default'] : [], value === undefined ? [] : showValue(key, value)].flat().join(': ');

export function checkAccepted(topic: string, failure: Failure | undefined): Finding[] {
  if (!failure) return [];
  const code = failure.code.endsWith('AUTHORIZATION_FAILED')
    ? 'permission'
    : failure.transient
      ? 'no-evidence'
      : 'forbidden';
  return [blocker(code, topic, `Kafka would refuse it: ${failure.message}`)];
}

export function checkEnoughReplicas(topic: string, replicas: number, least: number): Finding[] {
  if (replicas > least || (replicas === 1 && least === 1)) return [];
  if (replicas === least) {
    const message = `min.insync.replicas of ${least} equals its replica count, so one broker's restart will stop acks=all writes.`;
    return [warning('min-isr-equal', topic, message)];
  }
  return [blocker('min-isr', topic, `min.insync.replicas of ${least} is above its ${count(replicas, 'replica')}.`)];
}

function checkMinIsr(seen: Seen, { topic, settings, to }: Change): Finding[] {
  if (!('min.insync.replicas' in to)) return [];
  const least = Number(effective(settings, to, 'min.insync.replicas') ?? 1);
  const fewest = Math.min(
    ...[...replicasOf(seen, topic), ...replicasOf(seen, topic, 'to')].map(({ length }) => length),
  );
  const thin =
    seen.topics.get(topic)?.partitions.flatMap(({ isr }, partition) => (isr.length < least ? partition : [])) ?? [];
  const message = `with fewer than ${least} replicas in sync, ${partitionsNamed(thin)} would stop taking acks=all writes.`;
  const stops = fewest >= least && thin.length > 0 && least > Number(settings['min.insync.replicas']?.value);
  return [...checkEnoughReplicas(topic, fewest, least), ...(stops ? [blocker('lagging', topic, message)] : [])];
}

/** Kafka deletes whole segments, in its own time, so this is the most that can go now. */
function planLosses(
  facts: Facts,
  { topic, settings, to, erases }: Change,
): { erases?: Configure['erases']; findings?: Finding[] } {
  if (!erases) return {};
  const after = (key: string) => effective(settings, to, key);
  const cutOf = (log: Log) => {
    if (erases.reach === 'any') return log.stable;
    const excess = 1 - limitOf(after('retention.bytes')) / partitionBytes(facts.seen, topic, log.partition);
    const oversize = BigInt(excess > 0 ? Math.ceil(Number(log.end - log.start) * excess) : 0);
    return higher(facts.expired.get(partitionKey(log)) ?? log.start, log.start + oversize);
  };
  const { erasure, findings } = planErasure(facts, topic, logsOf(facts, topic), cutOf);
  const amount = warning(
    'deletes-data',
    topic,
    `up to ${count(recordsIn(erasure.cuts), 'record')} can go as soon as this applies.`,
  );
  return { erases: { why: erases.why, ...erasure }, findings: [amount, ...findings] };
}
