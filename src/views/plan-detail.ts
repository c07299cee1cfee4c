import { partitionKey } from '../domain/cluster.ts';
import type { Job } from '../domain/job.ts';
import { alignTable, line, type Part, spanText, type View } from '../domain/view.ts';
import { bytes, count, list } from '../domain/wording.ts';
import { copiesOf, copyBytesOf, describeTask, type Plan, reassignsOf } from '../steps/plan.ts';
import { coursesOf } from '../steps/reassign.ts';
import { findingLines } from './findings.ts';
import { decisionActions, outgrowsCard, planCard } from './plan.ts';
import { brokerTable, evidenceTable } from './plan-tables.ts';
import type { Post } from './thread.ts';

const MOST_ROWS = 40;

/** Each topic's change, in the order in which they run. */
export function topicTable({ tasks, unchanged }: Plan, most = Infinity): Part[] {
  const rows = tasks
    .slice(0, most)
    .map((task) => [task.name, describeTask(task), copiesOf(task) > 0 ? bytes(copyBytesOf(task)) : '']);
  return [
    ...(rows.length > 0
      ? [{ table: [['Topic', 'change', rows.some(([, , copies]) => copies) ? 'copies' : ''], ...rows] }]
      : []),
    ...(tasks.length > most
      ? [line(`And ${count(tasks.length - most, 'more topic')}, listed in the plan's file.`)]
      : []),
    ...(unchanged.length > 0 ? [line(`Already there: ${list(unchanged, most)}`)] : []),
  ];
}

export const planThread = (plan: Plan, job: Job): View => ({
  parts: topicTable(plan, MOST_ROWS),
  actions: decisionActions(job),
});

/** Once the card turns to progress, the thread keeps what was decided on. */
export const planRecord = (plan: Plan, job: Job): View => ({
  parts: [...planCard(plan, job.cluster, undefined, job.askedAt).parts, ...topicTable(plan, MOST_ROWS)],
});

/** The partitions that change, as Apache's tool reads them. */
export function reassignments({ tasks }: Plan): unknown {
  const last = new Map(
    tasks
      .flatMap(reassignsOf)
      .flatMap(coursesOf)
      .map(({ topic, partition, to }) => [partitionKey({ topic, partition }), { topic, partition, replicas: to }]),
  );
  return { version: 1, partitions: [...last.values()] };
}

export function planFiles(plan: Plan, job: Job): Post[] {
  const text = [
    ...topicTable(plan),
    ...findingLines(plan.findings, Infinity, Infinity),
    ...brokerTable(plan.brokers, Infinity),
    ...evidenceTable(plan, Infinity),
  ]
    .map((part) => ('table' in part ? alignTable(part.table).join('\n') : part.line.map(spanText).join('')))
    .join('\n\n');
  const files = [
    ...(plan.tasks.length > MOST_ROWS || outgrowsCard(plan) ? [{ name: `job-${job.id}-plan.txt`, content: text }] : []),
    ...(plan.tasks.some((task) => reassignsOf(task).length > 0)
      ? [{ name: `job-${job.id}-plan.json`, content: JSON.stringify(reassignments(plan)) }]
      : []),
  ];
  return files.map((file) => ({ file, instead: `status ${job.id}` }));
}
