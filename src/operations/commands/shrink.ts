import { compact, sum } from 'es-toolkit';
import { present, Refusal } from '../../domain/errors.ts';
import type { Finding } from '../../domain/findings.ts';
import { LIMITS } from '../../domain/limits.ts';
import { replicasOf, type Seen, topicSettings } from '../../domain/seen.ts';
import { hasPolicy, limitOf, showValue } from '../../domain/settings.ts';
import { logsOf, whatIsUnknown } from '../../domain/usage.ts';
import { agree, bytes, clip, count, duration, list, rate } from '../../domain/wording.ts';
import type { Migrate } from '../../steps/migrate/memo.ts';
import { change, type Terms } from '../command.ts';
import {
  duration as durationField,
  newTopic,
  optional,
  positional,
  rate as rateField,
  toggle,
  whole,
} from '../grammar/fields.ts';
import { FOR_MANY_TOPICS } from '../grammar/options.ts';
import { detectPartitioner, loadsAfter, sampleKeys } from '../migration/key-sample.ts';
import { checkKeys, keyNote, loadTable, readerFindings } from '../migration/shrink-checks.ts';
import { settingsForCopy } from '../migration/shrink-settings.ts';
import { checkGranted, checkKnown, checkTopicRight, checkUnprotected } from '../planning/checks.ts';
import { planCreation } from '../planning/creation.ts';
import { checkStreams, isStreamsTopic } from '../planning/growth.ts';
import { gatherEvidence } from '../reading/evidence.ts';
import { gatherTopics } from '../reading/facts.ts';
import { attempt } from '../reading/observe.ts';

/** Every checkpoint holds an offset for each pair of partitions, and every pass reads the latest. */
const MOST_ROUTES = 20_000;

export const shrink = change({
  name: 'shrink',
  summary: 'migrates to a new topic with fewer partitions',
  example: 'orders partitions=8',
  fields: {
    topic: positional({ ...newTopic, help: 'the topic to leave' }),
    partitions: whole("the new topic's partition count", 1, LIMITS.partitionsInTopic),
    to: optional({ ...newTopic, form: '<name>', help: "the new topic's name; the old one with -v2 unless given" }),
    soak: optional(
      durationField('how long both topics run side by side before readers move; two business days unless given'),
    ),
    forward: optional(toggle('off', 'copy nothing, for applications that fill the new topic themselves')),
    throttle: optional(rateField("the whole copy's rate, on top of the topic's own traffic, or off")),
  },
  ignores: [...FOR_MANY_TOPICS, 'until'],

  async gather(args, terms, sources) {
    const { topic, partitions, forward = true } = args;
    if (terms.pacing.until !== undefined)
      throw new Refusal('A shrink runs for days, and until= would leave it half done.');
    const facts = await gatherTopics(sources.kafka, [topic], terms, { everySetting: true, movesOptional: true });
    const { seen } = facts;
    const before = present(seen.sizes.get(topic));
    refuseUnfit(topic, before.length, partitions, forward);
    const target = args.to ?? nextName(seen, topic);
    const evidence = await gatherEvidence(sources.kafka, facts, [topic]);
    const old = topicSettings(seen, topic);
    const [obstacle] = [
      ...checkUnprotected(terms.policy, topic),
      ...checkTopicRight(seen, topic, 'read'),
      ...checkKnown(topic, old ? whatIsUnknown(evidence, topic) : 'its settings cannot be read'),
    ];
    if (obstacle || !old) return { seen, target, obstacles: compact([obstacle]) };
    const sample = await attempt(async () => sampleKeys(await sources.records(), logsOf(evidence, topic)));
    if (!sample.ok)
      return { seen, target, obstacles: checkKnown(topic, `its records cannot be read (${sample.failure.message})`) };

    const partitioner = detectPartitioner(sample.value.newest, before.length);
    const after = loadsAfter(sample.value.newest, before, partitions, partitioner);
    const copy = settingsForCopy(old, before.length, partitions, forward);
    const replicas = Math.max(...replicasOf(seen, topic, 'to').map(({ length }) => length));
    const shape = { topic: target, partitions, replicas, settings: copy.settings, sizes: after };
    const [creation, lacked] = await Promise.all([
      planCreation(sources, seen, shape, terms),
      forward ? sources.records().then((records) => records.rightsLacking(target)) : [],
    ]);
    return {
      seen,
      target,
      found: {
        evidence,
        old,
        copy,
        creation,
        lacked,
        layouts: { topic, sample: sample.value, partitioner, before, after },
      },
    };
  },

  plan({ seen, target, obstacles = [], found }, args, terms) {
    const { topic, partitions, forward = true, soak: soakMs } = args;
    const title = `Shrink ${clip(topic, 35)} to ${count(partitions, 'partition')}, as ${clip(target, 35)}`;
    if (!found) return { title, findings: obstacles, tasks: [] };
    const { evidence, old, copy, creation, lacked, layouts } = found;
    const policy = old['cleanup.policy']?.value;
    const source = { topic, id: present(seen.topics.get(topic)).id, partitions: layouts.before.length };
    const step: Migrate = {
      kind: 'migrate',
      source,
      target: { topic: target, partitions },
      partitioner: source.partitions % partitions === 0 ? undefined : layouts.partitioner,
      forward,
      bytes: sum(layouts.before),
      compacted: hasPolicy(policy, 'compact'),
      retentionMs: hasPolicy(policy, 'delete')
        ? Math.min(limitOf(old['retention.ms']?.value), Number.MAX_SAFE_INTEGER)
        : null,
      soakMs,
      heldBack: copy.heldBack,
    };
    const readers = readerFindings(evidence, topic, partitions);
    return {
      title,
      findings: [
        ...creation.findings.map((finding) => aboutSource(finding, topic)),
        ...checkGranted(topic, lacked),
        // Applications that fill the new topic place their keys themselves.
        ...checkKeys(layouts).filter(
          ({ code }) => forward || !['partitioner', 'mixed-keys', 'not-a-divisor'].includes(code),
        ),
        ...checkStreams(seen, evidence.readers.ok ? evidence.readers.value : [], topic),
        ...readers.findings,
      ],
      table: loadTable(layouts),
      notes: [
        course(step, terms),
        ...settingsNote(step, copy.scaled),
        keyNote(layouts),
        readers.note + isolation(step),
        ...cautions(step),
      ],
      tasks: creation.tasks.map(({ steps }) => ({
        name: topic,
        topics: [{ name: topic, id: source.id, partitions: source.partitions }, { name: target }],
        bytes: step.bytes,
        steps: [...steps, step],
      })),
    };
  },
});

function refuseUnfit(topic: string, from: number, to: number, forward: boolean): void {
  if (to >= from)
    throw new Refusal(`${topic} has ${count(from, 'partition')}, so ask for fewer. scale adds partitions.`);
  if (forward && from % to !== 0 && from * to > MOST_ROUTES) {
    throw new Refusal(
      `${to} does not divide ${from}, so each old partition would feed each new one. That is ${count(from * to, 'pair')}, and the limit is ${count(MOST_ROUTES, 'pair')}. Ask for a divisor.`,
    );
  }
  if (isStreamsTopic(topic)) {
    throw new Refusal(
      `${topic} is one of Kafka Streams' own topics, which its application names and sizes. Shrink that application's inputs, and reset it.`,
    );
  }
}

/** `orders` becomes `orders-v2`, and `orders-v2` becomes `orders-v3`. */
function nextName({ topics }: Seen, topic: string): string {
  const [, stem = topic, last = '1'] = /^(.+)-v(\d{1,6})$/.exec(topic) ?? [];
  let version = Number(last) + 1;
  while (topics.has(`${stem}-v${version}`)) version++;
  return `${stem}-v${version}`;
}

/** The task is the old topic's, so whatever stands in the new one's way must block that. */
function aboutSource(finding: Finding, topic: string): Finding {
  const { subject, code, message } = finding;
  if (subject === undefined) return finding;
  const why =
    code === 'exists' ? `${subject} exists already. Give another name as to=.` : `as to ${subject}, ${message}`;
  return { ...finding, subject: topic, message: why };
}

function course({ forward, bytes: size, soakMs, target }: Migrate, { pacing }: Terms): string {
  const { throttle } = pacing;
  const pace =
    throttle === null ? 'unthrottled' : `in about ${duration((size * 1000) / throttle)} at ${rate(throttle)}`;
  const fill = forward ? `copies ${bytes(size)} ${pace}, follows new writes` : 'copies nothing';
  return `Steps: creates ${target.topic} with the same replicas and settings, ${fill}, verifies, and soaks for ${soakOf(soakMs)}. Then readers move, then producers. Steward never deletes the old topic by itself.`;
}

function settingsNote({ heldBack }: Migrate, scaled: readonly (readonly [string, string])[]): string[] {
  const held = Object.keys(heldBack);
  const changes = [
    ...scaled.map(([key, value]) => `${key} grows to ${showValue(key, value)}.`),
    ...(held.length > 0 ? [`${list(held)} ${agree(held, 'is', 'are')} relaxed until cut-over.`] : []),
  ];
  return changes.length > 0 ? [`Settings: ${changes.join(' ')}`] : [];
}

function soakOf(ms: number | undefined): string {
  if (ms === undefined) return 'two business days';
  return ms === 0 ? 'no time at all' : duration(ms);
}

const isolation = ({ forward }: Migrate) =>
  forward ? ' Without isolation.level=read_committed, a reader can see a record twice.' : '';

const cautions = ({ source, target, forward }: Migrate): string[] => [
  ...(forward ? ['Producers: all must stop for a moment at cut-over.'] : []),
  `Also: state that is routed by partition number will break. ${target.topic} needs the ACLs that ${source.topic} has, and with a schema registry the subjects ${target.topic}-key and ${target.topic}-value.`,
];
