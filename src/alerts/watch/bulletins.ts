// Turns what the rules find, round after round, into as few messages as will do.
import { intersection, isEqual } from 'es-toolkit';
import {
  type Bulletin,
  type Entry,
  type Memory,
  type Problem,
  REMEMBERED_MS,
  type Snooze,
  type Suspect,
} from '../../domain/watch.ts';
import { CONFIRM_MS, type Found } from './rule.ts';

/** More of the same joins a message for this long after it was posted. */
const STORM_MS = 5 * 60_000;

export type Sighting = Found & Problem;

export type Review = {
  found: readonly Sighting[];
  /** Whether this round would have found it. */
  sees: (problem: Problem) => boolean;
  snoozes: readonly Snooze[];
  cluster: string;
  now: number;
};

type Posted = Pick<Memory, 'suspects' | 'bulletins'> & { lastAlert: number };

/** What a snooze covers: this problem, and any repeat of it. */
const kindOf = ({ rule, subject }: Problem) => `${rule} ${subject}`;
const idOf = (problem: Problem) => `${problem.happenedAt ?? ''} ${kindOf(problem)}`;

export const isOpen = ({ ended }: Entry): boolean => ended === undefined;

export function review(before: Posted, round: Review): Posted {
  const { found, snoozes, now } = round;
  const snoozed = new Set(
    snoozes
      .filter(({ until }) => until > now)
      .flatMap(({ alert }) => before.bulletins.get(String(alert))?.entries.map(kindOf) ?? []),
  );
  const current = new Set(found.map(idOf));
  const bulletins = new Map<string, Bulletin>();
  const reminders = new Set<string>();
  for (const [key, bulletin] of before.bulletins) {
    const snooze = snoozes.find(({ alert }) => alert === bulletin.number);
    const entries = bulletin.entries.map((entry): Entry => {
      if (!isOpen(entry)) return entry;
      const lasts = current.has(idOf(entry));
      if (!lasts || !snooze || snooze.until > now || entry.happenedAt !== undefined) return track(entry, lasts, round);
      reminders.add(idOf(entry));
      return { ...entry, ended: 'repeated' };
    });
    const changedAt = isEqual(entries.map(isOpen), bulletin.entries.map(isOpen)) ? bulletin.changedAt : now;
    if (snooze || entries.some(isOpen) || now - changedAt < REMEMBERED_MS)
      bulletins.set(key, { ...bulletin, entries, changedAt });
  }

  const posted = new Set([...bulletins.values()].flatMap(({ entries }) => entries.filter(isOpen).map(idOf)));
  const suspects = new Map<string, Suspect>();
  const news: Entry[] = [];
  for (const { afterMs, causes, ...problem } of found) {
    const id = idOf(problem);
    if (posted.has(id)) continue;
    const suspect = persisting(before.suspects.get(id), causes, now);
    const ripe = reminders.has(id) || now - suspect.since >= afterMs;
    if (ripe && !snoozed.has(kindOf(problem))) news.push(problem);
    else suspects.set(id, suspect);
  }

  if (news.length === 0) return { suspects, bulletins, lastAlert: before.lastAlert };
  const bulletin = publish(news, reminders.size > 0 ? undefined : stormFor(news, bulletins, round), before, round);
  bulletins.set(String(bulletin.number), bulletin);
  return { suspects, bulletins, lastAlert: Math.max(before.lastAlert, bulletin.number) };
}

/** A problem clears once it has been seen to be gone for a little while. */
function track(entry: Entry, lasts: boolean, { sees, now }: Review): Entry {
  const { missingSince = now, ...problem } = entry;
  if (lasts || !sees(problem)) return problem;
  return now - missingSince < CONFIRM_MS ? { ...problem, missingSince } : { ...problem, ended: 'over' };
}

function persisting(last: Suspect | undefined, causes: string[] | undefined, now: number): Suspect {
  const lasting = causes && intersection(last?.causes ?? [], causes);
  return last && lasting?.length !== 0 ? { since: last.since, causes: lasting } : { since: now, causes };
}

/** An edit notifies nobody, so a message takes in only the kinds of problem that it has already announced. */
const stormFor = (news: readonly Entry[], bulletins: Memory['bulletins'], { now, snoozes }: Review) =>
  [...bulletins.values()].find(({ number, postedAt, entries }) => {
    if (now - postedAt >= STORM_MS || snoozes.some(({ alert }) => alert === number)) return false;
    const rules = new Set(entries.map(({ rule }) => rule));
    return news.every(({ rule }) => rules.has(rule));
  });

function publish(
  news: Entry[],
  storm: Bulletin | undefined,
  { lastAlert }: Posted,
  { cluster, now }: Review,
): Bulletin {
  if (!storm) return { number: lastAlert + 1, cluster, postedAt: now, changedAt: now, entries: news };
  // A problem that flaps is listed once.
  const entries = new Map([...storm.entries, ...news].map((entry) => [idOf(entry), entry]));
  return { ...storm, changedAt: now, entries: [...entries.values()] };
}
