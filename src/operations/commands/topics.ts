import { sum, sumBy } from 'es-toolkit';
import { ascending, partitionsIn } from '../../domain/cluster.ts';
import { Refusal } from '../../domain/errors.ts';
import { byName, didYouMean, matches, matchesAny } from '../../domain/names.ts';
import { replicasOf, type Seen, without } from '../../domain/seen.ts';
import { DAY_MS } from '../../domain/spans.ts';
import { line, type View } from '../../domain/view.ts';
import { bytes, count, duration, list } from '../../domain/wording.ts';
import { dotted } from '../../views/common.ts';
import { barsFor, shortName, tableOf, unreadLines } from '../../views/look.ts';
import { type Looking, look } from '../command.ts';
import { cluster, optional, topics as patterns, unused } from '../grammar/fields.ts';
import { activityTable, gatherActivity, isUnusedSince, WHAT_IS_UNSEEN } from '../reading/activity.ts';
import { gatherTopics } from '../reading/facts.ts';
import { glance, lookAt, silentDisks } from '../reading/glance.ts';

const MOST_IN_SLACK = 40;

export const topics = look({
  name: 'topics',
  summary: 'lists topics, or those that nobody uses',
  example: 'biz-* unused=30d',
  fields: { topics: optional(patterns), unused, cluster },
  report: (args, looking) =>
    args.unused === undefined ? listTopics(args, looking) : listUnused(args.topics ?? ['*'], args.unused, looking),
});

async function listTopics(args: { topics?: string[]; cluster: string | undefined }, looking: Looking): Promise<View> {
  const { topics: wanted } = args;
  const { kafka, audience } = await lookAt(args, looking);
  const { seen, unread } = await glance(kafka, { noSettings: true });
  const names = [...seen.topics.keys()];
  const idle = wanted?.find((pattern) => !names.some((name) => matches(pattern, name)));
  if (idle !== undefined) throw new Refusal(`No topic matches "${idle}".${didYouMean(idle, names)}`);

  const data = names
    .filter((name) => !wanted || matchesAny(wanted, name))
    .sort(byName)
    .map((name) => rowOf(seen, name));
  const barOf = barsFor(data.map((topic) => topic.bytes));
  const partitions = sumBy(data, (topic) => topic.partitions);
  const totals = `${count(partitions, 'partition')} · ${bytes(sumBy(data, (topic) => topic.bytes))} in one copy`;
  return {
    title: `${count(data.length, 'topic')} · ${audience.cluster}`,
    parts: [
      line(data.length > 0 ? totals : 'There are none yet.'),
      ...unreadLines([...unread, ...silentDisks(seen)]),
      ...tableOf(audience, data, {
        heading: ['Topic', 'partitions', 'replicas', 'size of one copy', ''],
        row: (topic) => [
          audience.terminal ? topic.name : shortName(topic.name, 60),
          `${topic.partitions}`,
          list(topic.replicas),
          `${barOf(topic.bytes)} ${bytes(topic.bytes)}`,
          dotted(
            topic.offline > 0 && `${topic.offline} offline`,
            topic.outOfSync > 0 && `${topic.outOfSync} out of sync`,
            topic.moving > 0 && `${topic.moving} moving`,
          ),
        ],
        gravity: (topic) => [topic.offline, topic.outOfSync, topic.bytes],
        kept: 'worst or largest topics',
        most: audience.terminal ? Infinity : MOST_IN_SLACK,
      }),
    ],
    data,
  };
}

function rowOf(seen: Seen, name: string) {
  const lists = replicasOf(seen, name);
  const states = partitionsIn(seen, name);
  return {
    name,
    partitions: lists.length,
    replicas: ascending(lists.map(({ length }) => length)),
    bytes: sum(seen.sizes.get(name) ?? []),
    offline: states.filter(({ leader }) => leader === undefined).length,
    outOfSync: states.filter(({ leader, isr }, at) => leader !== undefined && without(lists[at] ?? [], isr).length > 0)
      .length,
    moving: seen.moves.get(name)?.size ?? 0,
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
  const exact = unusedMs % DAY_MS === 0 ? `${unusedMs / DAY_MS}d` : `${unusedMs / 1000}s`;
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
