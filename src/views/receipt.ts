import type { JobEvent } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import { line, type View } from '../domain/view.ts';
import { jobData } from './common.ts';
import { eventLines } from './event-lines.ts';

/** The answer to someone who has steered a job. */
export const receipt = (job: Job, event: JobEvent | undefined): View => ({
  parts: (event ? eventLines(job, event) : []).map((part) =>
    'line' in part ? line(`Job ${job.id}: `, ...part.line) : part,
  ),
  data: jobData(job),
});
