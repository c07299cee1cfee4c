import { awaitsApproval, type Job } from '../domain/job.ts';
import { line, type View } from '../domain/view.ts';
import { heading, jobData } from './common.ts';
import { progress } from './job.ts';

export const jobList = (jobs: readonly Job[]): View => ({
  parts:
    jobs.length === 0
      ? [line('No job is running or awaiting approval. ', { command: 'history' }, ' lists past ones.')]
      : jobs.flatMap((job) => [
          line({ strong: heading(job.title, job.cluster, job) }),
          ...(awaitsApproval(job) ? [line('Awaiting approval · asked by ', { actor: job.requester })] : progress(job)),
        ]),
  data: jobs.map(jobData),
});
