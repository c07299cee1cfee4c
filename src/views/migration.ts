import type { Job } from '../domain/job.ts';
import type { Report } from '../domain/report.ts';
import { type Action, line, type Part, type View } from '../domain/view.ts';
import { clip, count } from '../domain/wording.ts';
import { quoted } from '../operations/grammar/words.ts';

const MOST_GROUPS = 20;

const HEADINGS: Record<Report['stage'], string> = {
  copy: 'Copying',
  verify: 'Verifying',
  soak: 'Soaking',
  readers: 'Readers',
  recheck: 'Verifying',
  writers: 'Producers',
  release: 'Producers',
  retire: 'Cut over',
  stopped: 'Stopped',
};
const STATUSES = { reading: 'still reads the old topic', stopped: 'stopped, and not moved yet', moved: 'moved' };

export const reportOf = ({ work }: Job): Report | undefined => work.runs[0]?.report;

export const stageLine = ({ stage, text }: Report): Part => line({ strong: HEADINGS[stage] }, ` ${text}`);

/** Who still reads the old topic matters from the moment that readers are asked to move. */
export const hasChecklist = ({ stage, groups }: Report): boolean =>
  groups.length > 0 && ['readers', 'recheck', 'writers', 'release', 'retire'].includes(stage);

export function checklist(job: Job, { groups }: Report): View {
  const pending = groups.filter(({ status }) => status !== 'moved');
  const shown = [...pending, ...groups.filter(({ status }) => status === 'moved')].slice(0, MOST_GROUPS);
  return {
    parts: [
      line({ strong: `${groups.length - pending.length} of ${count(groups.length, 'group')} moved` }),
      ...shown.map(({ id, status }) =>
        line(status === 'moved' ? '☑ ' : '☐ ', { code: clip(id, 100) }, ` ${STATUSES[status]}`),
      ),
      ...(groups.length > shown.length
        ? [line(`And ${groups.length - shown.length} more, which are listed as these move.`)]
        : []),
    ],
    actions: shown.flatMap(({ id, movable }) =>
      movable
        ? {
            label: clip(`Move ${id}`, 60),
            words: `offsets ${quoted(id)} ${job.migration?.target ?? ''} to=job:${job.id} cluster=${job.cluster} reason="moving to the topic of job ${job.id}"`,
          }
        : [],
    ),
  };
}

/** What the old topic's history explains is waived in plain view. Any reader or write still blocks or stops it. */
export const retirement = ({ migration, tally, cluster, id }: Job): Action[] =>
  migration && tally.done > 0
    ? [
        {
          label: clip(`Plan to delete ${migration.source}`, 60),
          words: `delete ${migration.source} accept=recent-writes,emptied,compacted cluster=${cluster} reason="replaced in job ${id}"`,
        },
      ]
    : [];
