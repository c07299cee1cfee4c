import { partitionKey } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { blocker, type Finding, warning } from '../../domain/findings.ts';
import { type Log, type Logs, lower } from '../../domain/log.ts';
import { ALL } from '../../domain/pacing.ts';
import type { Policy } from '../../domain/policy.ts';
import { type Seen, topicSettings } from '../../domain/seen.ts';
import { hasPolicy } from '../../domain/settings.ts';
import { type Evidence, whatIsUnknown } from '../../domain/usage.ts';
import { clip, count, figure, partitionsNamed } from '../../domain/wording.ts';
import { recordsIn } from '../../steps/erasure.ts';
import { Truncate } from '../../steps/truncate.ts';
import { change } from '../command.ts';
import { grace, only, phrase, topics } from '../grammar/fields.ts';
import { FOR_COPIES } from '../grammar/options.ts';
import { checkKnown, checkTopicRight, checkUnprotected } from '../planning/checks.ts';
import { sortOut, taskFor, untouched } from '../planning/draft.ts';
import { gatherEvidence, planErasure } from '../reading/evidence.ts';
import { gatherTopics } from '../reading/facts.ts';
import { choosePartitions, locate, located, readPoint, showPoint } from '../reading/point.ts';
import { protectedLeftOut } from '../reading/select.ts';

export const purge = change({
  name: 'purge',
  summary: 'deletes old records, in all partitions or only some',
  example: 'orders before=7d',
  fields: {
    topics,
    before: phrase('<time, age, offset or all>', 'the first record to keep: 2026-01-31 22:00, 7d or 1500; or all'),
    only,
    grace,
  },
  defaults: { canary: 0, batch: ALL, parallel: ALL },
  ignores: FOR_COPIES,

  async gather(args, terms, { kafka }) {
    const point = readPoint('before', args.before, { all: 'end' }, terms);
    const facts = await gatherTopics(kafka, args.topics, terms, { movesOptional: true });
    const evidence = await gatherEvidence(kafka, facts, facts.seen.focus);
    const offsets = await locate(kafka, evidence.logs, point);
    return { ...evidence, ...facts, logs: located(evidence.logs, offsets), point, offsets };
  },

  plan(facts, args, terms) {
    const { seen, point } = facts;

    const planned = seen.focus.map((topic) => planTopic(facts, topic, args.only, terms.policy));
    const findings = [
      ...protectedLeftOut(args.topics, seen.topics.keys(), terms),
      ...planned.flatMap((each) => each.findings),
    ];
    const cutting = planned.flatMap(({ step }) => (step && step.cuts.length > 0 ? step : []));
    const tasks = cutting.map((step) => taskFor(seen, step.topic, [step]));
    const table = [['Topic', 'partition', 'records that go', 'first kept offset'], ...cutting.flatMap(rowsOf)];

    const { going, rows } = sortOut({ tasks, findings, table }, terms);
    const total = recordsIn(
      going.flatMap(({ steps }) => steps.flatMap((step) => (step.kind === 'truncate' ? step.cuts : []))),
    );
    const where = args.only ? ` in ${partitionsNamed(args.only)}` : '';
    const what = 'edge' in point ? ' of all records' : ` before ${showPoint(point, terms.pacing.zone)}`;
    const byTime = 'time' in point ? ' A record that is older, but follows a newer one, stays.' : '';
    return {
      title: `Purge ${clip(args.topics.join(' '), 50)}${what}${where}`,
      findings,
      tasks,
      table: rows,
      unchanged: untouched(seen.focus, { tasks, findings }),
      notes: [
        ...(total > 0 ? [`In all, ${count(total, 'record goes', 'records go')}.`] : []),
        `These offsets are fixed, so anything written from now on stays.${byTime} Readers that never commit cannot be seen.`,
      ],
    };
  },
});

/** `offsets` are the first to keep, by `partitionKey`. */
type Facts = Evidence & { logs: Logs; offsets: ReadonlyMap<string, bigint> };

function planTopic(
  facts: Facts,
  topic: string,
  wanted: readonly number[] | undefined,
  policy: Policy,
): { findings: Finding[]; step?: Truncate } {
  const { seen } = facts;
  const askedOf = (log: Log) => present(facts.offsets.get(partitionKey(log)));
  const chosen = choosePartitions(seen, topic, wanted);
  const logs = chosen.partitions.flatMap((partition) => facts.logs.get(partitionKey({ topic, partition })) ?? []);
  const [obstacle] = [
    ...checkUnprotected(policy, topic),
    ...checkPolicy(seen, topic),
    ...checkTopicRight(seen, topic, 'delete'),
    ...chosen.findings,
    ...checkKnown(topic, whatIsUnknown(facts, topic, chosen.partitions)),
    ...checkWithin(logs, askedOf),
  ];
  if (obstacle) return { findings: [obstacle] };
  const { erasure, findings } = planErasure(facts, topic, logs, (log) => lower(askedOf(log), log.stable));
  return {
    findings: [...findings, ...transactionWarnings(topic, logs, askedOf)],
    step: { kind: 'truncate', topic, ...erasure },
  };
}

const rowsOf = ({ topic, cuts }: Truncate) =>
  cuts.map((cut) => [topic, `${cut.partition}`, figure(recordsIn([cut])), cut.to]);

function checkPolicy(seen: Seen, topic: string): Finding[] {
  const policy = topicSettings(seen, topic)?.['cleanup.policy']?.value;
  if (policy === undefined) return checkKnown(topic, 'its settings cannot be read');
  const message =
    'Kafka cannot purge a topic whose cleanup.policy is only compact, and Steward never changes the policy to get around that. A tombstone removes one key.';
  return hasPolicy(policy, 'compact') && !hasPolicy(policy, 'delete') ? [blocker('compact-only', topic, message)] : [];
}

/** A mistyped offset must not come to mean everything. */
function checkWithin(logs: readonly Log[], askedOf: (log: Log) => bigint): Finding[] {
  const short = logs.find((log) => askedOf(log) > log.end);
  if (!short) return [];
  const message = `partition ${short.partition} ends at offset ${short.end}. Choose partitions with only=, or say before=all.`;
  return [blocker('out-of-range', short.topic, message)];
}

function transactionWarnings(topic: string, logs: readonly Log[], askedOf: (log: Log) => bigint): Finding[] {
  const open = logs
    .filter((log) => log.stable < log.end && askedOf(log) >= log.stable)
    .map(({ partition }) => partition);
  const message = `in ${partitionsNamed(open)} the cut stops where an open transaction starts.`;
  return open.length > 0 ? [warning('open-transaction', topic, message)] : [];
}
