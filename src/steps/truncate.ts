import * as z from 'zod';
import { numbersOf, partitionKey } from '../domain/cluster.ts';
import { whatIsUnknown } from '../domain/usage.ts';
import { count } from '../domain/wording.ts';
import { Erasure, newlyBehind, recordsIn } from './erasure.ts';
import { heldBy, type StepKind, send, type Write } from './step.ts';

/** Deletes the records before offsets that the plan fixed, so whatever was written since is safe. */
export const Truncate = Erasure.extend({ kind: z.literal('truncate'), topic: z.string() });
export type Truncate = z.infer<typeof Truncate>;

export const truncate: StepKind<Truncate> = {
  check(step, _run, turn) {
    const { topic, cuts } = step;
    const logOf = (partition: number) => turn.logs?.get(partitionKey({ topic, partition }));
    const due = cuts.filter(({ partition, to }) => (logOf(partition)?.start ?? -1n) < BigInt(to));
    if (due.length === 0) return { state: 'done' };
    const unknown = whatIsUnknown(turn, topic, numbersOf(due));
    if (unknown !== undefined) return heldBy(unknown);

    const shrunk = due.find(({ partition, to }) => (logOf(partition)?.stable ?? 0n) < BigInt(to));
    if (shrunk) return { state: 'conflict', reason: `partition ${shrunk.partition} now ends before the cut` };
    const reason = newlyBehind(turn, topic, step);
    if (reason !== undefined) return { state: 'blocked', reason };
    const writes = due.map(
      ({ partition, to }): Write => ({ kind: 'truncate', item: { topic, partition, offset: to } }),
    );
    return send(writes, turn);
  },
  objection: (step, evidence) => newlyBehind(evidence, step.topic, step),
  describe: ({ cuts }) => `purge ${count(recordsIn(cuts), 'record')}`,
  needs: () => ({ readers: true, logs: true }),
  irreversible: () => 'Purged records are gone for good.',
  destroys: () => true,
  verb: 'purge',
};
