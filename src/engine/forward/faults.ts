import { Denied, messageOf } from '../../domain/errors.ts';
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
  if (!(error instanceof Denied) || lacksRight(error)) return undefined;
  return `${error.message}. Check the settings of ${target.topic} against the records of ${source.topic}`;
}

/** A right can be granted again, which is no reason to lose a migration of days. */
const lacksRight = (error: unknown) => error instanceof Denied && error.code?.endsWith('_AUTHORIZATION_FAILED');

function troubleOf(error: unknown, { source, target }: Course): string {
  if (!lacksRight(error)) return messageOf(error);
  return `${messageOf(error)}. Steward needs Read on ${source.topic}, Write on ${target.topic}, Read on group ${ownGroup(target.id)} and Write on the transactional ids that start with that name`;
}

/** What a lane's record should say about an error. */
export function verdictOn(error: unknown, course: Course, partition: number, lane: Lane | undefined) {
  const cause = causeOf(error, course, lane);
  if (cause === undefined) return { trouble: troubleOf(error, course) };
  const again = `Delete ${course.target.topic} if nobody uses it, and start the shrink again.`;
  return { trouble: undefined, fault: `Forwarding of partition ${partition} stopped: ${cause}. ${again}` };
}
