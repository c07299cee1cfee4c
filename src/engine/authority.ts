import { isExpected, Refusal } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import { type Actor, atTerminal, type Policy } from '../domain/policy.ts';
import { isGroup, mayApprove, mayBreakGlass, membersIn, type Person, type Seat, seatsFor } from '../domain/roles.ts';
import type { History } from '../operations/ports.ts';
import { ownedTopics } from '../steps/plan.ts';

/** Slack's user groups. A terminal has none. */
export type Directory = { groupsOf(user: Actor): Promise<string[]> };

/** If the groups cannot be read, the person is in none, so only a role that names them still holds. */
export async function identify(
  directory: Directory | undefined,
  policies: readonly Policy[],
  id: Actor,
): Promise<Person> {
  if (!directory || atTerminal(id) || !policies.flatMap(membersIn).some(isGroup)) return { id, groups: [] };
  try {
    return { id, groups: await directory.groupsOf(id) };
  } catch (error) {
    if (!isExpected(error)) throw error;
    return { id, groups: [], doubt: `User groups could not be read. ${error.message}` };
  }
}

export const refuse = ({ doubt }: Person, message: string): Refusal =>
  new Refusal([message, doubt].filter(Boolean).join(' '));

/** By today's configuration, not by that of the day on which the plan was made. */
export const seatsOf = async (history: History, policy: Policy, job: Job): Promise<Seat[]> =>
  seatsFor(policy, policy.owners.length > 0 ? ownedTopics((await history.plan(job.id)).tasks) : []);

export const waitsFor = (person: Person, policy: Policy, seats: readonly Seat[], job: Job): boolean =>
  !job.approvers?.includes(person.id) &&
  (mayApprove(policy, seats, person, job.requester) || mayBreakGlass(policy, person, job));

/** What binds everyone, at a terminal too. `commands` are the one typed and those that it stands for. */
export function checkPermitted({ name, forbid }: Policy, commands: readonly string[]): void {
  const forbidden = commands.find((command) => forbid.includes(command));
  if (forbidden !== undefined) throw new Refusal(`Cluster ${name} forbids ${forbidden}.`);
}

export function checkChannel({ name, changeChannels }: Policy, channel: string | undefined): void {
  if (channel === undefined || !changeChannels || changeChannels.includes(channel)) return;
  throw new Refusal(`Changes to ${name} can be asked for only in these channels: ${changeChannels.join(', ')}.`);
}
