import { uniqBy } from 'es-toolkit';
import { awaitsApproval, hasEnded } from '../../domain/job.ts';
import { atTerminal } from '../../domain/policy.ts';
import { alertActions } from '../../views/alert.ts';
import { people } from '../../views/common.ts';
import { jobCard } from '../../views/job.ts';
import { jobList } from '../../views/job-list.ts';
import { checklist, hasChecklist, reportOf } from '../../views/migration.ts';
import { planCard, withoutFile } from '../../views/plan.ts';
import { topicTable } from '../../views/plan-detail.ts';
import { summary } from '../../views/summary.ts';
import { look } from '../command.ts';
import { job, optional } from '../grammar/fields.ts';

export const status = look({
  name: 'status',
  summary: 'shows the jobs that have not ended, or one job',
  example: '42',
  fields: { job: optional(job) },
  async report(args, { history, actor, now }) {
    const past = await history();
    if (args.job === undefined) {
      return jobList((await past.unfinished()).filter((known) => !awaitsApproval(known) || known.expiresAt > now));
    }
    const job = await past.job(args.job);
    if (awaitsApproval(job)) {
      const plan = await past.plan(job.id);
      const card = planCard(plan, job.cluster, job, now, withoutFile(actor));
      return { ...card, parts: [...card.parts, ...topicTable(plan)] };
    }
    const card = jobCard(job);
    if (!hasEnded(job)) {
      const report = reportOf(job);
      const groups = report && hasChecklist(report) ? checklist(job, report) : { parts: [] };
      const actions = [
        ...(groups.actions ?? []),
        ...job.alerts.flatMap((alert) => alertActions(job, alert)),
        ...(card.actions ?? []),
      ];
      return { ...card, parts: [...card.parts, ...groups.parts], actions: uniqBy(actions, ({ words }) => words) };
    }
    const end = summary(
      job,
      await past.plan(job.id),
      await past.events(job.id),
      atTerminal(actor) ? Infinity : undefined,
    );
    return { ...card, ...end, parts: [people(job), ...end.parts] };
  },
});
