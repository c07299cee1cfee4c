import { difference, sumBy } from 'es-toolkit';
import * as z from 'zod';
import { partitionKey } from '../domain/cluster.ts';
import type { Log } from '../domain/log.ts';
import { type Evidence, readingsOf, unreadIn } from '../domain/usage.ts';
import { named } from '../domain/wording.ts';

/** The records that a step lets go: in each partition, from the log's start as the plan saw it up to the cut. */
export const Erasure = z.object({
  cuts: z.array(z.object({ partition: z.int(), from: z.string(), to: z.string() })),
  /** The groups that the approver knew had not read them. */
  behind: z.array(z.string()),
});
export type Erasure = z.infer<typeof Erasure>;

export const cutsIn = (logs: readonly Log[], cutOf: (log: Log) => bigint): Erasure['cuts'] =>
  logs.flatMap((log) => {
    const to = cutOf(log);
    return to > log.start ? { partition: log.partition, from: String(log.start), to: String(to) } : [];
  });

export const recordsIn = (cuts: Erasure['cuts']): number =>
  sumBy(cuts, ({ from, to }) => Number(BigInt(to) - BigInt(from)));

/** The groups that have yet to read some of those records, and how many. */
export const groupsBehind = (evidence: Evidence, topic: string, cuts: Erasure['cuts']) =>
  readingsOf(evidence, topic)
    .map((reading) => ({
      group: reading.group,
      unread: sumBy(cuts, ({ partition, to }) => {
        const log = evidence.logs?.get(partitionKey({ topic, partition }));
        return log ? unreadIn(reading, log, BigInt(to)) : 0;
      }),
    }))
    .filter(({ unread }) => unread > 0);

export function newlyBehind(evidence: Evidence, topic: string, { cuts, behind }: Erasure): string | undefined {
  const today = groupsBehind(evidence, topic, cuts).map(({ group }) => group);
  const groups = difference(today, behind);
  return groups.length > 0
    ? `since the plan was made, ${named('group', groups)} came to need those records`
    : undefined;
}
