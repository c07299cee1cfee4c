import type { Layout, Topic } from '../../domain/cluster.ts';
import type { Deed } from '../../domain/deed.ts';
import { type KnownTopic, REMEMBERED_MS } from '../../domain/watch.ts';
import { EVENT_MS } from './rule.ts';

type Known = ReadonlyMap<string, KnownTopic>;

/** The topics as they are now, with what has lately happened to each. `deeds` are by topic. */
export function followTopics(
  known: Known,
  { topics }: Layout,
  deeds: ReadonlyMap<string, readonly Deed[]>,
  clock: { lastAt: number; now: number },
): Known {
  const followed = new Map<string, KnownTopic>();
  for (const name of new Set([...known.keys(), ...topics.keys(), ...deeds.keys()])) {
    const [topic, own] = [topics.get(name), deeds.get(name) ?? []];
    const last = withDeletion(known.get(name), topic, own, clock.lastAt);
    const next = topic ? follow(last, topic, own, clock.now) : last && { ...last, goneAt: last.goneAt ?? clock.now };
    if (next && clock.now - (next.goneAt ?? clock.now) < REMEMBERED_MS) followed.set(name, next);
  }
  return followed;
}

/** A job may have deleted a topic that the watch never saw, and may have tried and failed. */
function withDeletion(last: KnownTopic | undefined, topic: Topic | undefined, deeds: readonly Deed[], lastAt: number) {
  const deed = deeds.findLast((each) => each.kind === 'deleteTopic');
  if (!deed || deed.item.id === topic?.id) return last;
  const isNews = !last || last.id === deed.item.id || deed.at > lastAt;
  const { topic: name, id } = deed.item;
  return isNews ? { name, id, partitions: last?.partitions ?? 0, goneAt: deed.at, deletedBy: deed.job } : last;
}

function follow(last: KnownTopic | undefined, topic: Topic, deeds: readonly Deed[], now: number): KnownTopic {
  const { name, id } = topic;
  const partitions = topic.partitions.length;
  if (last?.id !== id) {
    const deed = deeds.findLast(({ kind }) => kind === 'createTopic' || kind === 'deleteTopic');
    const createdAt = deed?.kind === 'createTopic' ? deed.at : undefined;
    // One deed explains one topic, and not its successor too.
    const ours = createdAt !== undefined && createdAt !== last?.createdAt;
    return {
      name,
      id,
      partitions,
      createdAt,
      reborn: last && !ours ? { at: now, deletedBy: last.deletedBy } : undefined,
    };
  }

  const recent = <Event extends { at: number }>(event?: Event) =>
    event && now - event.at < EVENT_MS ? event : undefined;
  const ours = deeds.some((deed) => deed.kind === 'addPartitions' && deed.item.count === partitions);
  const grown = partitions > last.partitions && !ours ? { at: now, from: last.partitions } : recent(last.grown);
  const { createdAt } = last;
  // Partitions never go away, so a lower count is a stale read.
  return { name, id, createdAt, partitions: Math.max(partitions, last.partitions), reborn: recent(last.reborn), grown };
}
