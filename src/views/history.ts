import type { EventOf } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import type { Actor } from '../domain/policy.ts';
import { showTime } from '../domain/time.ts';
import { line, type Part, type View } from '../domain/view.ts';
import { clip, list } from '../domain/wording.ts';
import { dotted, heading, jobData, people } from './common.ts';

export const JOBS_SHOWN = 20;

export type Search = {
  patterns: readonly string[];
  since?: number;
  until?: number;
  by?: Actor;
  cluster?: { name: string; id?: string };
  zone: string;
};

/** A shrink that is under way has no changes yet. */
export type Entry = { job: Job; changes: readonly EventOf<'finished'>[] };

/** It draws the newest entries, and its data has them all. */
export function historyView(search: Search, entries: readonly Entry[]): View {
  const parts = entries.slice(0, JOBS_SHOWN).flatMap(({ job, changes }) => {
    const topics = changes.map(({ name, outcome }) => (outcome === 'done' ? name : `${name} (${outcome} part-way)`));
    return [
      line({ strong: heading(job.title, job.cluster, job) }),
      people(job),
      line(
        `${showTime(changes.at(-1)?.at ?? job.startedAt ?? job.askedAt, job.pacing.zone)} · ${list(topics) || 'under way'}`,
      ),
    ];
  });
  const named = search.patterns.join(' ');
  const filters = understood(search);
  const nothing = line(filters.length > 0 ? 'No change matches.' : 'Steward has changed no such topic.');
  return {
    title: named === '*' ? 'History' : `History of ${clip(named, 100)}`,
    parts: [...filters, ...(parts.length > 0 ? parts : [nothing])],
    footer:
      entries.length > JOBS_SHOWN
        ? `The newest ${JOBS_SHOWN} jobs. For older ones, name a topic or give until=. In a terminal, --json exports them all.`
        : undefined,
    data: entries.map(({ job, changes }) => ({
      ...jobData(job),
      topics: changes.map(({ name, outcome, detail, at }) => ({
        name,
        outcome,
        detail,
        at: new Date(at).toISOString(),
      })),
    })),
  };
}

function understood({ since, until, by, cluster, zone }: Search): Part[] {
  const filters = dotted(
    cluster && `on ${cluster.name}`,
    since !== undefined && `since ${showTime(since, zone, 'exact')}`,
    until !== undefined && `until ${showTime(until, zone, 'exact')}`,
    by !== undefined && 'asked or approved by ',
  );
  return filters === '' ? [] : [line(`Changes ${filters}`, ...(by === undefined ? [] : [{ actor: by }]))];
}
