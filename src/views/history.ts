import type { EventOf } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import { showTime } from '../domain/time.ts';
import { line, type View } from '../domain/view.ts';
import { clip, list } from '../domain/wording.ts';
import { heading, jobData, people } from './common.ts';

type Entry = { job: Job; changes: readonly EventOf<'finished'>[] };

export function historyView(patterns: readonly string[], entries: readonly Entry[], more: boolean): View {
  const parts = entries.flatMap(({ job, changes }) => {
    const topics = changes.map(({ name, outcome }) => (outcome === 'done' ? name : `${name} (${outcome} part-way)`));
    return [
      line({ strong: heading(job.title, job.cluster, job) }),
      people(job),
      line(`${showTime(changes.at(-1)?.at ?? job.askedAt, job.pacing.zone)} · ${list(topics)}`),
    ];
  });
  return {
    title: `History of ${clip(patterns.join(' '), 100)}`,
    parts: parts.length > 0 ? parts : [line('Steward has changed no such topic.')],
    footer: more ? `The newest ${entries.length} jobs. Name a topic to see older ones.` : undefined,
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
