import { difference, union, uniq } from 'es-toolkit';
import type { Settings } from '../domain/cluster.ts';
import { FORMAT } from '../domain/job.ts';
import { ownValue, resourceKey, type Seen, settingsOf } from '../domain/seen.ts';
import { entryKey, isUntouched, type LedgerEntry } from '../domain/throttle.ts';
import { SETTLE_MS } from '../steps/step.ts';
import type { Want } from './throttle-wants.ts';

/** More of our values than a stale read could still show. */
const REMEMBERED_VALUES = 5;

/** `asFound` is for a restoration of what already reads as it was found. */
export type ThrottleWrite = { entry: LedgerEntry; value: string | null; restores: boolean; asFound?: boolean };

export type ThrottlePlan = {
  /** To be saved before any of the writes. */
  ledger: LedgerEntry[];
  writes: ThrottleWrite[];
  /** Ours, and changed by someone else while still wanted. */
  tampered: LedgerEntry[];
  /** Wanted, but not to be touched, since what is there now cannot be read. */
  unreadable: Want[];
};

/** Moves every throttle toward what is wanted, and everything else in the ledger back to how it was found. */
export function planThrottles(
  wants: ReadonlyMap<string, Want>,
  ledger: readonly LedgerEntry[],
  seen: Seen,
  now: number,
): ThrottlePlan {
  const plan: ThrottlePlan = { ledger: [], writes: [], tampered: [], unreadable: [] };
  // A restored entry lingers, since a stale read of our value would otherwise be taken for someone else's.
  const current = ledger.filter((entry) => now - (entry.restoredAt ?? now) < SETTLE_MS && !isGone(entry, seen));
  const entries = new Map(current.map((entry) => [entryKey(entry), entry]));

  for (const key of union([...entries.keys()], [...wants.keys()])) {
    const want = wants.get(key);
    const known = entries.get(key);
    const resource = (want ?? known)?.resource;
    const settings = resource && settingsOf(seen, resource);
    if (want && settings) impose(plan, want, known, settings, seen);
    else if (known && !want && isUntouched(known)) continue;
    else if (known && settings && known.restoredAt === undefined) restore(plan, known, settings, now);
    else if (known) plan.ledger.push(known);
    if (want && !settings) plan.unreadable.push(want);
  }
  return plan;
}

/** A deleted topic's settings went with it, and its namesake's are none of ours. */
function isGone({ resource, topicId }: LedgerEntry, seen: Seen): boolean {
  if (resource.type !== 'topic') return false;
  const topic = seen.topics.get(resource.name);
  const answer = seen.settings.get(resourceKey(resource));
  return topic ? topic.id !== topicId : answer?.ok === false && answer.failure.code === 'UNKNOWN_TOPIC_OR_PARTITION';
}

function impose(plan: ThrottlePlan, want: Want, known: LedgerEntry | undefined, settings: Settings, seen: Seen): void {
  const { resource, key, job } = want;
  const today = ownValue(settings, key);
  const topicId = resource.type === 'topic' ? seen.topics.get(resource.name)?.id : undefined;
  const base = known ?? { format: FORMAT, resource, topicId, key, job, found: today, ours: [], confirmed: false };
  const tampered = base.confirmed && today !== base.ours[0];
  if (tampered) plan.tampered.push(base);

  const found = foundBeneath(base, today);
  const inherited = settings[key]?.own === false ? settings[key].value : base.inherited;
  const value = combine(want.value, found, inherited);
  // Whatever is there now is never forgotten, however many later writes have failed.
  const ours = uniq([value, ...base.ours.filter((old) => old === today), ...base.ours]).slice(0, REMEMBERED_VALUES);

  const entry = { ...base, job, found, inherited, ours, confirmed: today === value, restoredAt: undefined };
  plan.ledger.push(entry);
  // Just after a restoration, a read that still shows our value is stale.
  const stale = base.restoredAt !== undefined || (base.ours[0] ?? value) !== value;
  if (stale) entry.confirmed = false;
  if (today !== value || stale) plan.writes.push({ entry, value, restores: false });
}

function restore(plan: ThrottlePlan, known: LedgerEntry, settings: Settings, now: number): void {
  const today = ownValue(settings, known.key);
  const entry = { ...known, found: foundBeneath(known, today), confirmed: false };
  // Reading the earlier value proves nothing, since our write may not show yet. A stranger's value does.
  const replaced = entry.found === today && today !== known.found;
  plan.ledger.push(replaced ? { ...entry, restoredAt: now } : entry);
  if (!replaced) plan.writes.push({ entry, value: entry.found, restores: true, asFound: today === entry.found });
}

const entriesOf = (list: string | null | undefined): string[] =>
  (list ?? '').split(/\s*,\s*/).filter((item) => item !== '');

/** What the setting would be without Steward. A value that is neither ours nor the earlier one is someone's new wish. */
function foundBeneath({ resource, found, ours }: LedgerEntry, today: string | null): string | null {
  if (today === found || (today !== null && ours.includes(today))) return found;
  const appended = resource.type === 'topic' && difference(entriesOf(ours[0]), entriesOf(today)).length === 0;
  if (!appended || ours.length === 0) return today;
  return difference(entriesOf(today), difference(entriesOf(ours[0]), entriesOf(found))).join() || found;
}

/** A list is added to, unless it is `*`. A rate that someone else has set is a shared budget, and is never raised. */
function combine(wanted: Want['value'], found: string | null, inherited: string | undefined): string {
  if (typeof wanted !== 'number') return found?.trim() === '*' ? found : union(entriesOf(found), wanted).join();
  const theirs = found ?? inherited;
  return theirs !== undefined && Number(theirs) <= wanted ? theirs : String(Math.round(wanted));
}

/** Reminds the ledger of values that it may have forgotten, and that are set. */
export function reopen(ledger: readonly LedgerEntry[], imposed: readonly LedgerEntry[]): LedgerEntry[] {
  const entries = new Map(ledger.map((entry) => [entryKey(entry), entry]));
  for (const entry of imposed) {
    const newer = entries.get(entryKey(entry)) ?? entry;
    const found = newer.found !== null && entry.ours.includes(newer.found) ? entry.found : newer.found;
    entries.set(entryKey(entry), {
      ...newer,
      found,
      ours: union(newer.ours, entry.ours),
      confirmed: false,
      restoredAt: undefined,
    });
  }
  return [...entries.values()];
}
