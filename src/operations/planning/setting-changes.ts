import { mapValues, pick, pickBy, sumBy } from 'es-toolkit';
import { partitionsIn, type Settings, topicsIn } from '../../domain/cluster.ts';
import { type Finding, warning } from '../../domain/findings.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import type { Log } from '../../domain/log.ts';
import { ownValue, type Seen, topicResource, topicSettings } from '../../domain/seen.ts';
import {
  effective,
  limitOf,
  RETENTION_KEYS,
  sameValue,
  showValue,
  type Values,
  whyErases,
} from '../../domain/settings.ts';
import { HOUR_MS } from '../../domain/spans.ts';
import { type Evidence, logsOf } from '../../domain/usage.ts';
import { count, partitionsNamed } from '../../domain/wording.ts';
import type { Configure } from '../../steps/configure.ts';
import { recordsIn } from '../../steps/erasure.ts';
import { checkMinIsr } from '../../steps/min-isr.ts';
import type { Task } from '../../steps/plan.ts';
import { ANY_RECORD, firstKept, whyReachIsUnknown } from '../../steps/retention.ts';
import type { Terms } from '../command.ts';
import { gatherEvidence, planErasure } from '../reading/evidence.ts';
import type { MoveFacts } from '../reading/facts.ts';
import { observeBrokerSettings } from '../reading/observe.ts';
import { locateExpiries } from '../reading/point.ts';
import { checkAccepted, checkKnown, checkTopicRight, checkUnprotected } from './checks.ts';
import { sortOut, taskFor, untouched } from './draft.ts';

type Change = { topic: string; settings: Settings; to: Values; erases: ReturnType<typeof erasureBy> };

function erasureBy(settings: Settings, to: Values) {
  const erases = whyErases(settings, to);
  const after = (key: string) => effective(settings, to, key) ?? '0';
  const keeps = erases?.reach === 'any' ? ANY_RECORD : { ms: after('retention.ms'), bytes: after('retention.bytes') };
  return erases && { ...erases, keeps };
}

/** `facts` must hold every setting of the topics. Records and groups are read only for changes that delete. */
export async function gatherSettings(
  kafka: KafkaReader,
  facts: MoveFacts,
  wanted: ReadonlyMap<string, Values>,
  now: number,
) {
  const beneath = await defaultRetention(kafka, facts.seen);
  const changes = [...wanted].flatMap(([topic, values]): Change[] => {
    const read = topicSettings(facts.seen, topic);
    if (!read) return [];
    const retention = read['retention.ms'];
    const settings = retention ? { ...read, 'retention.ms': { beneath, ...retention } } : read;
    const to = pickBy(values, (value, key) => !sameValue(ownValue(settings, key), value)) as Values;
    return Object.keys(to).length > 0 ? [{ topic, settings, to, erases: erasureBy(settings, to) }] : [];
  });
  const rejections = await kafka.wouldConfigure(
    changes.map(({ topic, to }) => ({ resource: topicResource(topic), settings: to })),
  );
  const refused = new Map(rejections.map(({ item, failure }) => [item.resource.name, failure]));
  const erasing = changes.flatMap(({ topic, erases }) =>
    erases && !refused.has(topic) ? { topic, ageMs: limitOf(erases.keeps.ms) } : [],
  );
  const evidence: Evidence = erasing.length > 0 ? await gatherEvidence(kafka, facts, topicsIn(erasing)) : facts;
  const expiries = await locateExpiries(kafka, evidence, erasing, now);
  return { ...facts, ...evidence, expiries, topics: [...wanted.keys()], changes, refused };
}

/** Kafka does not show what a topic's own `retention.ms` hides, when the brokers give theirs in another unit. */
async function defaultRetention(kafka: KafkaReader, seen: Seen): Promise<string | undefined> {
  const units = { 'log.retention.minutes': 60_000, 'log.retention.hours': HOUR_MS };
  const answers = await observeBrokerSettings(kafka, seen, Object.keys(units));
  const limits = answers.flatMap((answer) =>
    Object.entries(units)
      .flatMap(([key, ms]) => (answer.ok && answer.value[key] ? limitOf(answer.value[key].value) * ms : []))
      .slice(0, 1),
  );
  if (limits.length === 0) return undefined;
  const shortest = Math.min(...limits);
  return shortest === Infinity ? '-1' : String(shortest);
}

type Facts = Awaited<ReturnType<typeof gatherSettings>>;

export function planSettings(facts: Facts, terms: Terms) {
  const { seen, topics, changes } = facts;
  const findings = topics.flatMap((topic) =>
    topicSettings(seen, topic) ? [] : checkKnown(topic, 'its settings cannot be read'),
  );
  const tasks: Task[] = [];
  const table = [['Topic', 'setting', 'now', 'then']];
  for (const change of changes) {
    const { topic, settings, to } = change;
    const [obstacle] = [
      ...checkUnprotected(terms.policy, topic),
      ...checkTopicRight(seen, topic, 'alterConfigs'),
      ...checkAccepted(topic, facts.refused.get(topic)),
      ...checkKnown(topic, change.erases && whyReachIsUnknown(facts, topic, change.erases.keeps)),
    ];
    if (obstacle) {
      findings.push(obstacle);
      continue;
    }
    const { erases, findings: losses = [] } = planLosses(facts, change);
    findings.push(...checkMinIsr(seen, topic, settings, to), ...uncleanWarnings(seen, change), ...losses);
    const step = stepFor(change, erases);
    tasks.push(taskFor(seen, topic, [step]));
    table.push(...rowsOf(change, step));
  }
  const { going, rows } = sortOut({ findings, tasks, table }, terms);
  const losses = going.flatMap(({ steps }) =>
    steps.flatMap((step) => (step.kind === 'configure' && step.erases) || []),
  );
  const total = sumBy(losses, ({ cuts }) => recordsIn(cuts));

  const notes = losses.length > 1 ? [`In all, up to ${count(total, 'record')} can go as soon as this applies.`] : [];
  return { findings, tasks, table: rows, notes, unchanged: untouched(topics, { tasks, findings }) };
}

function stepFor({ topic, settings, to }: Change, erases: Configure['erases']): Configure {
  const from = mapValues(to, (_, key) => ownValue(settings, key));
  const touchesRetention = RETENTION_KEYS.some((key) => key in to);
  const assumes = touchesRetention ? mapValues(pick(settings, RETENTION_KEYS), ({ value }) => value) : undefined;
  return { kind: 'configure', resource: topicResource(topic), from, to, assumes, erases };
}

const rowsOf = ({ topic, settings, to }: Change, { from }: Configure) =>
  Object.keys(to).map((key) => [
    topic,
    key,
    shown(key, from[key], settings[key]?.value),
    shown(key, to[key], effective(settings, to, key)),
  ]);

const shown = (key: string, own: string | null | undefined, value: string | undefined) =>
  [own === null ? ['default'] : [], value === undefined ? [] : showValue(key, value)].flat().join(': ');

function uncleanWarnings(seen: Seen, { topic, settings, to }: Change): Finding[] {
  const key = 'unclean.leader.election.enable';
  if (!(key in to) || !sameValue(effective(settings, to, key), 'true')) return [];
  const offline = partitionsIn(seen, topic).flatMap(({ leader }, at) => (leader === undefined ? at : []));
  const now = offline.length > 0 ? ` That can happen at once in ${partitionsNamed(offline)}.` : '';
  const message = `a replica that is behind may become the leader, and lose acknowledged records.${now}`;
  return [warning('unclean', topic, message)];
}

/** Kafka deletes whole segments, in its own time, so this is the most that can go now. */
function planLosses(facts: Facts, { topic, erases }: Change): { erases?: Configure['erases']; findings?: Finding[] } {
  if (!erases) return {};
  const { why, reach, keeps } = erases;
  const cutOf = (log: Log) => (reach === 'any' ? undefined : firstKept(facts, keeps, log)) ?? log.stable;
  const { erasure, findings } = planErasure(facts, topic, logsOf(facts, topic), cutOf);
  const amount = `up to ${count(recordsIn(erasure.cuts), 'record')} can go as soon as this applies.`;
  return { erases: { why, keeps, ...erasure }, findings: [warning('deletes-data', topic, amount), ...findings] };
}
