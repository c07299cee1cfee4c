import { partition, sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type BLOCKERS, blocker, type Finding, warning } from '../../domain/findings.ts';
import { namesOf } from '../../domain/names.ts';
import { ALL } from '../../domain/pacing.ts';
import { DAY_MS } from '../../domain/spans.ts';
import { bytes, clip, count, duration, list, named } from '../../domain/wording.ts';
import { positionOf } from '../../steps/delete-topic.ts';
import type { Task } from '../../steps/plan.ts';
import { change } from '../command.ts';
import { grace, topics, unused } from '../grammar/fields.ts';
import { FOR_COPIES } from '../grammar/options.ts';
import { checkKnown, checkNotMoving, checkTopicRight, checkUnprotected, checkUnread } from '../planning/checks.ts';
import { sortOut } from '../planning/draft.ts';
import {
  type Activity,
  activityTable,
  gatherActivity,
  isUnusedSince,
  WHAT_IS_UNSEEN,
  wasWrittenSince,
} from '../reading/activity.ts';
import { unseenWarnings } from '../reading/evidence.ts';
import { gatherTopics } from '../reading/facts.ts';
import { protectedLeftOut } from '../reading/select.ts';

const RECENT_MS = 30 * DAY_MS;

export const deleteTopics = change({
  name: 'delete',
  summary: 'deletes topics that the evidence shows unused',
  example: 'old-orders',
  fields: { topics, unused, grace },
  defaults: { canary: 0, batch: ALL, parallel: ALL },
  ignores: FOR_COPIES,

  async gather(args, terms, sources) {
    const facts = await gatherTopics(sources.kafka, args.topics, terms, { movesOptional: true });
    const [activity, allowed] = await Promise.all([gatherActivity(sources, facts), sources.kafka.allowsDeletion()]);
    return { ...facts, ...activity, allowed };
  },

  plan({ seen, activities, autoCreates, allowed }, args, terms) {
    const { now, policy } = terms;
    const since = args.unused === undefined ? undefined : now - args.unused;
    const [chosen, busy] = partition(activities, (activity) => since === undefined || isUnusedSince(activity, since));
    const forbidden =
      'this cluster does not let anyone delete topics: delete.topic.enable is false on its controllers.';
    const findings = chosen.flatMap((activity) => {
      const { topic } = activity;
      const [obstacle] = [
        ...(allowed ? [] : [blocker('forbidden', topic, forbidden)]),
        ...checkUnprotected(policy, topic),
        ...checkTopicRight(seen, topic, 'delete'),
        ...checkKnown(topic, activity.unknown),
        ...checkNotMoving(seen, topic),
      ];
      return obstacle ? [obstacle] : checkUse(activity, autoCreates, now);
    });
    const tasks = chosen.map((activity) => deletion(activity, present(seen.topics.get(activity.topic)).id));
    const { going, rows } = sortOut({ tasks, findings, table: activityTable(chosen, policy.zone) }, terms);
    const size = activities.some(({ unsized }) => unsized)
      ? 'an unknown amount'
      : bytes(sumBy(going, (task) => task.bytes));
    const total = `Deletes ${list(namesOf(going))}: ${size} in all.`;
    return {
      title: `Delete ${clip(args.topics.join(' '), 80)}${args.unused === undefined ? '' : `, if unused for ${duration(args.unused)}`}`,
      findings: [
        ...findings,
        ...unseenWarnings(seen, seen.focus),
        ...protectedLeftOut(args.topics, seen.topics.keys(), terms),
      ],
      table: rows,
      notes: [
        ...(going.length > 0 ? [total] : []),
        ...(busy.length > 0 ? [`Left out, being in use: ${count(busy.length, 'topic')}.`] : []),
        autoCreates
          ? 'This cluster creates topics on first use, so any client that still names one will bring it back, empty.'
          : 'This cluster does not create topics on first use.',
        WHAT_IS_UNSEEN,
      ],
      tasks,
    };
  },
});

function checkUse(activity: Activity, autoCreates: boolean, now: number): Finding[] {
  const { topic, groups, lastWrite, emptied, compacted } = activity;
  const live = groups.filter((reading) => reading.live).map(({ group }) => group);
  const writing = activity.now !== 'quiet';
  if (autoCreates && (writing || live.length > 0)) {
    const user = writing ? 'a producer' : named('group', live);
    const message = `it is in use by ${user}, which would create it again at once. Stop that first.`;
    return [blocker('comes-back', topic, message)];
  }
  const recent = wasWrittenSince(activity, now - RECENT_MS);
  const when = (condition: boolean, code: keyof typeof BLOCKERS, message: string) =>
    condition ? [blocker(code, topic, message)] : [];
  const behind = groups.flatMap(({ group, lag }) => (lag > 0 ? { group, unread: lag } : []));
  return [
    ...when(recent, 'recent-writes', `it has been written to in the last ${duration(RECENT_MS)}.`),
    ...(writing
      ? [warning('live-writes', topic, 'a producer is using it, and any further write stops its deletion.')]
      : []),
    ...when(
      lastWrite === 'unknown' || (emptied && !recent),
      'emptied',
      `${lastWrite === 'unknown' ? 'it' : 'one of its partitions'} was written to once, and no record is left to say when.`,
    ),
    ...when(live.length > 0, 'live-readers', `it is being read by ${named('group', live)}.`),
    ...checkUnread(topic, behind),
    ...when(
      compacted && lastWrite !== 'never',
      'compacted',
      'it is compacted, so it may hold state that is read only when an application starts.',
    ),
  ];
}

/** The task gives no id, since the topic's going is this step's success rather than its failure. */
const deletion = ({ topic, bytes: size, logs, groups }: Activity, id: string): Task => ({
  name: topic,
  topics: [{ name: topic, partitions: logs.length }],
  bytes: size,
  steps: [
    {
      kind: 'deleteTopic',
      topic,
      id,
      ends: logs.map(({ end }) => String(end)),
      readers: groups.map((reading) => ({ group: reading.group, live: reading.live, position: positionOf(reading) })),
    },
  ],
});
