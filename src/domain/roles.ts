import { uniq } from 'es-toolkit';
import type { Job } from './job.ts';
import { matchesAny } from './names.ts';
import { type Actor, atTerminal, type Members, type Policy } from './policy.ts';
import { count, list } from './wording.ts';

/** Someone, and the Slack user groups that they are in right now. `doubt` says why those could not be read. */
export type Person = { id: Actor; groups: readonly string[]; doubt?: string };

/** Those who have a say in a plan: the cluster's own people, or the owners of some of its topics. */
export type Seat = { of: string; requesters?: Members; approvers: Members };

export const isAmong = ({ id, groups }: Person, members: Members): boolean =>
  members.includes(id) || groups.some((group) => members.includes(group));

export const isGroup = (member: string): boolean => member.startsWith('S');

export const membersIn = ({ approvers, requesters = [], breakGlass, owners }: Policy): string[] =>
  uniq([
    ...approvers,
    ...requesters,
    ...breakGlass,
    ...owners.flatMap((team) => [...team.approvers, ...(team.requesters ?? [])]),
  ]);

/** A topic belongs to the first owners whose globs match it, and otherwise to the cluster. */
export function seatsFor(policy: Policy, topics: readonly (string | undefined)[]): Seat[] {
  const teams = uniq(
    topics.map((topic) => policy.owners.find((team) => topic !== undefined && matchesAny(team.topics, topic))),
  );
  return (teams.length > 0 ? teams : [undefined]).map((team) => ({
    of: team ? team.topics.join(' ') : policy.name,
    requesters: team?.requesters ?? policy.requesters,
    approvers: team?.approvers ?? policy.approvers,
  }));
}

/** Whoever may approve a change may ask for one. A terminal's user cannot be verified, so no list names them. */
export const seatsClosedTo = (person: Person, seats: readonly Seat[]): Seat[] =>
  atTerminal(person.id)
    ? []
    : seats.filter(({ requesters, approvers }) => requesters && !isAmong(person, [...requesters, ...approvers]));

/** Whoever is at a terminal holds the Redis and Kafka credentials already, so by default nothing is withheld. */
export function mayApprove(policy: Policy, seats: readonly Seat[], person: Person, requester?: Actor): boolean {
  if (atTerminal(person.id)) return policy.terminalApproves;
  return seats.some(({ approvers }) => isAmong(person, approvers)) && (person.id !== requester || policy.selfApprove);
}

export const mayBreakGlass = (
  policy: Policy,
  person: Person,
  { pacing, requester }: Pick<Job, 'pacing' | 'requester'>,
): boolean => pacing.urgent === true && person.id === requester && isAmong(person, policy.breakGlass);

/** What the approvals of these people leave wanting, in words. One person counts for every seat that they hold. */
export function stillNeeded(
  policy: Policy,
  seats: readonly Seat[],
  { lasting, requester }: Pick<Job, 'lasting' | 'requester'>,
  people: readonly Person[],
): string | undefined {
  if (policy.terminalApproves && people.some(({ id }) => atTerminal(id))) return undefined;
  const needed = lasting ? policy.irreversibleApprovals : policy.approvals;
  const wanting = seats.flatMap((seat) => {
    const missing = needed - people.filter((person) => mayApprove(policy, [seat], person, requester)).length;
    return missing > 0 ? `${count(missing, 'approval')} for ${seat.of}` : [];
  });
  return wanting.length > 0 ? list(wanting) : undefined;
}
