import { difference, range, union } from 'es-toolkit';
import * as z from 'zod';
import { type Reader, reads } from '../domain/seen.ts';
import { readingsOf } from '../domain/usage.ts';
import { list, named, partitionsNamed } from '../domain/wording.ts';
import type { StepKind, Verdict, Write } from './step.ts';

/**
 * Sees that every group takes up a topic's new partitions, `first` to `count - 1`. A stopped group is given offset 0
 * on them, since one that starts from `latest` would skip whatever arrives before it returns.
 */
export const AwaitReaders = z.object({
  kind: z.literal('awaitReaders'),
  topic: z.string(),
  first: z.int(),
  count: z.int(),
  patienceMs: z.number(),
});
export type AwaitReaders = z.infer<typeof AwaitReaders>;

/** Since when it has waited, and the groups that it has seen running. */
const Memo = z.object({ since: z.number(), live: z.array(z.string()) });

export const awaitReaders: StepKind<AwaitReaders> = {
  check(step, run, turn) {
    const { readers, now } = turn;
    const earlier = Memo.parse(run.memo ?? { since: now, live: [] });
    const { since } = earlier;
    const live = readingsOf(turn, step.topic).flatMap((reading) => (reading.live ? reading.group : []));
    const memo = { since, live: union(earlier.live, live) };
    const overdue = now - since >= step.patienceMs;
    if (overdue && turn.answered('readers')) return { state: 'done', note: 'went on without waiting for its readers' };
    if (!readers) return { state: 'waiting', memo };

    const alert = overdue ? 'readers' : undefined;
    const waiting = (reason: string): Verdict => ({ state: 'waiting', memo, awaits: { reason, alert } });
    if (!readers.ok) return waiting(`its groups cannot be read (${readers.failure.message})`);
    const writes = readers.value.flatMap((group) => missingOffsets(step, group));
    if (writes.length > 0) return { state: 'waiting', memo, writes };

    const late = readers.value.flatMap((group) => {
      const partitions = unowned(step, group);
      return partitions.length > 0 ? `nobody in group ${group.id} owns ${partitionsNamed(partitions)}` : [];
    });
    if (late.length > 0) return waiting(list(late, 3));
    const stopped = difference(memo.live, live);
    return {
      state: 'done',
      note: stopped.length > 0 ? `${named('group', stopped)} stopped reading it meanwhile` : undefined,
    };
  },
  /** The partitions are there for good, so stopped groups get their offsets even if the job is paused or cancelled. */
  stop(step, _run, { readers }) {
    const writes = readers?.ok ? readers.value.flatMap((group) => missingOffsets(step, group)) : [];
    if (!readers || writes.length > 0) return { state: 'waiting', writes };
    return { state: 'done', note: readers.ok ? undefined : 'stopped groups may have no offsets on the new partitions' };
  },
  describe: () => 'wait for readers',
  needs: () => ({ readers: true }),
};

function unowned({ topic, first, count }: AwaitReaders, group: Reader): number[] {
  const { members } = group;
  // In mid-rebalance a classic member shows no subscription at all.
  if (!members.some((member) => member.has(topic) || (member.size === 0 && reads(group, topic)))) return [];
  const owned = new Set(members.flatMap((member) => member.get(topic) ?? []));
  return range(first, count).filter((partition) => !owned.has(partition));
}

function missingOffsets({ topic, first, count }: AwaitReaders, { id, protocol, members, committed }: Reader): Write[] {
  const known = new Set(committed.filter((offset) => offset.topic === topic).map(({ partition }) => partition));
  if (members.length > 0 || known.size === 0 || protocol === 'share') return [];
  return range(first, count)
    .filter((partition) => !known.has(partition))
    .map((partition) => ({ kind: 'commit', item: { group: id, topic, partition, offset: '0' } }));
}
