import { sum, uniq } from 'es-toolkit';
import { Refusal } from '../domain/errors.ts';
import { byName, didYouMean, matches, matchesAny } from '../domain/names.ts';
import { replicasOf } from '../domain/seen.ts';
import { bar, line, type View } from '../domain/view.ts';
import { bytes, count, duration, list } from '../domain/wording.ts';
import { activityTable, gatherActivity, isUnusedSince, WHAT_IS_UNSEEN } from './activity.ts';
import { type Looking, look } from './command.ts';
import { cluster, optional, topics as patterns, unused } from './fields.ts';
import { gatherTopics } from './moves.ts';
import { observe } from './observe.ts';

const BAR_WIDTH = 10;

export const topics = look({
  name: 'topics',
  summary: 'lists topics, or those that nobody uses',
  example: 'biz-* unused=30d',
  fields: { topics: optional(patterns), unused, cluster },
  report: (args, looking) =>
    args.unused === undefined
      ? listTopics(args.topics, looking)
      : listUnused(args.topics ?? ['*'], args.unused, looking),
});

async function listTopics(wanted: readonly string[] | undefined, looking: Looking): Promise<View> {
  const { kafka, policy } = await looking.cluster();
  const seen = await observe(kafka, { focus: () => [] });
  const names = [...seen.topics.keys()];
  const idle = wanted?.find((pattern) => !names.some((name) => matches(pattern, name)));
  if (idle !== undefined) throw new Refusal(`No topic matches "${idle}".${didYouMean(idle, names)}`);

  const data = names
    .filter((name) => !wanted || matchesAny(wanted, name))
    .sort(byName)
    .map((name) => {
      const lists = replicasOf(seen, name);
      const replicas = uniq(lists.map(({ length }) => length)).sort((a, b) => a - b);
      return { name, partitions: lists.length, replicas, bytes: sum(seen.sizes.get(name) ?? []) };
    });
  const largest = data.reduce((most, topic) => Math.max(most, topic.bytes), 0);
  const rows = data.map((topic) => [
    topic.name,
    `${topic.partitions}`,
    list(topic.replicas),
    `${bar(topic.bytes / largest, BAR_WIDTH)} ${bytes(topic.bytes)}`,
  ]);
  return {
    title: `${count(data.length, 'topic')} · ${policy.name}`,
    parts: [
      rows.length > 0
        ? { table: [['Topic', 'partitions', 'replicas', 'size of one copy'], ...rows] }
        : line('There are none yet.'),
    ],
    data,
  };
}

async function listUnused(wanted: readonly string[], unusedMs: number, looking: Looking): Promise<View> {
  const { kafka, policy } = await looking.cluster();
  const facts = await gatherTopics(kafka, wanted, { policy }, { movesOptional: true });
  const { activities } = await gatherActivity({ kafka, wait: looking.wait }, facts);
  const unknown = activities.filter((activity) => activity.unknown !== undefined);
  const found = activities.filter(
    (activity) => activity.unknown === undefined && isUnusedSince(activity, looking.now - unusedMs),
  );
  const exact = unusedMs % 86_400_000 === 0 ? `${unusedMs / 86_400_000}d` : `${unusedMs / 1000}s`;
  return {
    title: `${found.length} of ${count(activities.length, 'topic')} unused for ${duration(unusedMs)} · ${policy.name}`,
    parts: [
      ...unknown
        .slice(0, 1)
        .map((first) =>
          line(`Not judged: ${list(unknown.map(({ topic }) => topic))}. Of ${first.topic}, ${first.unknown ?? ''}.`),
        ),
      line(WHAT_IS_UNSEEN),
      ...(found.length > 0 ? [{ table: activityTable(found, policy.zone) }] : []),
    ],
    // Hundreds of names would not fit in a button, and the plan should rest on fresh evidence anyway.
    actions:
      found.length > 0
        ? [{ label: 'Plan their deletion', words: `delete ${wanted.join()} unused=${exact} cluster=${policy.name}` }]
        : [],
    data: found.map(({ topic, bytes: size, compacted, lastWrite, groups }) => ({
      name: topic,
      bytes: size,
      compacted,
      lastWrite: typeof lastWrite === 'number' ? new Date(lastWrite).toISOString() : lastWrite,
      groups: groups.map(({ group, lag }) => ({ group, lag })),
    })),
  };
}
