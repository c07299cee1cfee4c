import * as z from 'zod';
import { numbersOf, partitionKey } from '../domain/cluster.ts';
import { type Evidence, readingsOf, whatIsUnknown } from '../domain/usage.ts';
import { count } from '../domain/wording.ts';
import { heldBy, type StepKind, send, type Write } from './step.ts';

/** A consumer that picks its own partitions is no member of its group. It shows only by committing, by default every 5 s. */
export const COMMITS_SHOW_MS = 6000;

/** Moves a stopped group on one topic. `null` is no offset. */
export const SetOffsets = z.object({
  kind: z.literal('setOffsets'),
  group: z.string(),
  topic: z.string(),
  offsets: z.array(z.object({ partition: z.int(), from: z.string().nullable(), to: z.string().nullable() })),
  /** By then a group whose offsets are still `from` has shown that it is stopped. */
  notBefore: z.number(),
});
export type SetOffsets = z.infer<typeof SetOffsets>;

/** Kafka takes any offset, and leaves a consumer that meets a wrong one to guess. */
export function whyOutOfRange({ topic, offsets }: Pick<SetOffsets, 'topic' | 'offsets'>, { logs }: Evidence) {
  for (const { partition, to } of offsets) {
    const log = logs?.get(partitionKey({ topic, partition }));
    if (to === null || !log || (log.start <= BigInt(to) && BigInt(to) <= log.end)) continue;
    return `offset ${to} is outside partition ${partition}, which runs from ${log.start} to ${log.end}`;
  }
  return undefined;
}

export const setOffsets: StepKind<SetOffsets> = {
  check(step, run, turn) {
    const { group, topic, offsets } = step;
    const { readers, now } = turn;
    if (!readers?.ok) return heldBy(whatIsUnknown(turn, topic) ?? '');
    const known = readers.value.find(({ id }) => id === group);
    const reading = readingsOf(turn, topic).find((any) => any.group === group);
    const today = (partition: number) => reading?.offsets.get(partition)?.toString() ?? null;
    const due = offsets.filter(({ partition, to }) => today(partition) !== to);
    const readBackAt = z.number().optional().parse(run.memo);
    const watching = { state: 'waiting', awaits: { reason: 'a few seconds in which nothing else commits' } } as const;

    if (known?.members.length) {
      if (due.length === 0 || readBackAt !== undefined) return { state: 'done' };
      return { state: 'blocked', reason: `group ${group} has members now` };
    }
    if (due.length === 0) {
      const memo = readBackAt ?? now;
      return now - memo < COMMITS_SHOW_MS && !run.stopping ? { ...watching, memo } : { state: 'done' };
    }
    if (!known) return { state: 'conflict', reason: `group ${group} no longer exists` };
    if (readBackAt !== undefined || due.some(({ partition, from }) => today(partition) !== from)) {
      return { state: 'conflict', reason: `something else is committing for group ${group}. Stop it first` };
    }
    if (now < step.notBefore) return watching;

    const unknown = whatIsUnknown(turn, topic, numbersOf(due));
    if (unknown !== undefined) return heldBy(unknown);
    const reason = whyOutOfRange({ topic, offsets: due }, turn);
    if (reason !== undefined) return { state: 'blocked', reason };
    const writes = due.map(
      ({ partition, to }): Write => ({ kind: 'commit', item: { group, topic, partition, offset: to } }),
    );
    return send(writes, turn);
  },
  describe: ({ group, offsets }) => `move ${group} on ${count(offsets.length, 'partition')}`,
  needs: () => ({ readers: true, logs: true }),
  movesGroups: true,
};
