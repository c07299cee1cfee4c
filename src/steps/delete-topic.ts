import * as z from 'zod';
import { type Evidence, logsOf, type Reading, readingsOf, whatIsUnknown } from '../domain/usage.ts';
import { count } from '../domain/wording.ts';
import { heldBy, type StepKind, send } from './step.ts';

/** Deletes one topic by its id, provided that nobody has written to it or taken to reading it since the plan. */
export const DeleteTopic = z.object({
  kind: z.literal('deleteTopic'),
  topic: z.string(),
  id: z.string(),
  /** By partition. */
  ends: z.array(z.string()),
  readers: z.array(z.object({ group: z.string(), live: z.boolean(), position: z.string() })),
});
export type DeleteTopic = z.infer<typeof DeleteTopic>;

export const positionOf = ({ offsets }: Reading): string => String([...offsets.values()].reduce((a, b) => a + b, 0n));

function objection({ topic, id, ends, readers }: DeleteTopic, evidence: Evidence): string | undefined {
  const today = evidence.seen.topics.get(topic);
  if (today?.id !== id) return undefined;
  if (today.partitions.length > ends.length) return 'it has gained partitions since the plan was made';
  if (logsOf(evidence, topic).some(({ partition, end }) => end > BigInt(ends[partition] ?? 0))) {
    return 'it has been written to since the plan was made';
  }
  const planned = new Map(readers.map((reader) => [reader.group, reader]));
  const newcomer = readingsOf(evidence, topic).find((reading) => {
    const known = planned.get(reading.group);
    return !known || (!known.live && (reading.live || known.position !== positionOf(reading)));
  });
  return newcomer && `group ${newcomer.group} has read it since the plan was made`;
}

export const deleteTopic: StepKind<DeleteTopic> = {
  check(step, run, turn) {
    const { topic, id } = step;
    const today = turn.seen.topics.get(topic);
    if (today?.id !== id && run.stepsStarted > run.step) {
      return { state: 'done', note: today && 'a new topic already has its name, and was left alone' };
    }
    if (today?.id !== id) {
      return {
        state: 'conflict',
        reason: today ? 'someone else deleted it and created it again' : 'someone else deleted it',
      };
    }
    const reason = objection(step, turn);
    if (reason !== undefined) return { state: 'blocked', reason };
    const unknown = whatIsUnknown(turn, topic);
    return unknown === undefined ? send([{ kind: 'deleteTopic', item: { topic, id } }], turn) : heldBy(unknown);
  },
  objection,
  describe: ({ ends }) => `delete ${count(ends.length, 'partition')}`,
  needs: () => ({ readers: true, logs: true }),
  irreversible: () => "A deleted topic's records and its groups' offsets are gone for good.",
  destroys: () => true,
  verb: 'delete',
};
