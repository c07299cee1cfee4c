import { Denied } from '../../domain/errors.ts';
import { type Lane, ownGroup } from '../../domain/migration.ts';
import { type Course, OutOfRange } from '../../domain/records.ts';

/** Its message completes "Forwarding of partition 3 stopped:". */
export class Fault extends Error {}

/** Another stint has claimed the lane. */
export class Replaced extends Error {}

function causeOf(error: unknown, { source, target }: Course, lane: Lane | undefined): string | undefined {
  if (error instanceof Fault) return error.message;
  if (error instanceof OutOfRange) {
    return `offset ${lane?.latest.position} is no longer in ${source.topic}, so retention or a purge has removed records that were not yet copied. Raise its retention or the throttle`;
  }
  if (!(error instanceof Denied)) return undefined;
  const remedy = error.message.includes('AUTHORIZATION_FAILED')
    ? `Steward needs Read on ${source.topic}, Write on ${target.topic}, Read on group ${ownGroup(target.id)} and Write on the transactional ids that start with that name`
    : `Check the settings of ${target.topic} against the records of ${source.topic}`;
  return `${error.message}. ${remedy}`;
}

/** What a lane's record should say about an error. */
export function verdictOn(error: unknown, course: Course, partition: number, lane: Lane | undefined) {
  const cause = causeOf(error, course, lane);
  if (cause === undefined) return { trouble: error instanceof Error ? error.message : String(error) };
  const again = `Delete ${course.target.topic} if nobody uses it, and start the shrink again.`;
  return { trouble: undefined, fault: `Forwarding of partition ${partition} stopped: ${cause}. ${again}` };
}
