import { sortBy, sumBy, upperFirst } from 'es-toolkit';
import { blockedSubjects } from '../domain/findings.ts';
import type { Job } from '../domain/job.ts';
import { namesOf } from '../domain/names.ts';
import { ALL, type Pacing } from '../domain/pacing.ts';
import { showTime } from '../domain/time.ts';
import { type Action, bar, line, type Part, type View } from '../domain/view.ts';
import { agree, bytes, count, duration, list, rate } from '../domain/wording.ts';
import { type Estimate, estimate } from '../steps/estimate.ts';
import { copiesOf, copyBytesOf, describeTask, type Plan, verbOf, whyIrreversible } from '../steps/plan.ts';
import { dotted, heading, jobData, people, steering } from './common.ts';
import { findingLines } from './findings.ts';

const MOST_BROKERS = 12;
const MOST_ROWS = 20;

export const decisionActions = (job: Job): Action[] => [
  job.confirm === undefined
    ? steering(job, 'Approve', 'approve', '', 'primary')
    : {
        ...steering(job, 'Approve', 'approve', '', 'danger'),
        ask: { prompt: heading(job.title, job.cluster, job), expect: job.confirm },
      },
  steering(job, 'Cancel', 'cancel'),
];

/** The card that an approver decides on. Without a job it is a dry run, or there is nothing to do. */
export function planCard(plan: Plan, cluster: string, job: Job | undefined, now: number, mostRows = MOST_ROWS): View {
  const { tasks, pacing } = plan;
  const timing = estimate(plan, now);
  const looser = plan.lessCareful.map((option) => `${option}=${optionValue(option, pacing)}`);
  const permanent = whyIrreversible(tasks.flatMap(({ steps }) => steps));
  const doing = [
    ...(plan.brokers.length > 0 ? [line(cost(plan, timing))] : []),
    ...schedule(plan, timing, now),
    ...(looser.length > 0 ? [line({ strong: 'Less careful than the default' }, ` ${looser.join(' ')}`)] : []),
    ...(pacing.urgent
      ? [line({ strong: 'Urgent' }, ' It goes first, ignores the change window, and pauses other jobs.')]
      : []),
    ...permanent.map((why) => line({ strong: 'Cannot be undone' }, ` ${why}`)),
    ...(pacing.graceMs
      ? [line(`It waits ${duration(pacing.graceMs)} after it starts, and can be cancelled until then.`)]
      : []),
  ];
  return {
    title: heading(plan.title, cluster, job),
    parts: [
      ...(job ? [people(job)] : []),
      line({ strong: counts(plan) }),
      ...(tasks.length > 0 ? doing : []),
      ...plan.notes.map((note) => line(note)),
      ...findingLines(plan.findings, 2),
      ...(tasks.length > 0 ? brokerTable(plan.brokers) : []),
      ...evidenceTable(plan, mostRows),
    ],
    actions: job && decisionActions(job),
    footer: job && dotted(`expires ${showTime(job.expiresAt, pacing.zone)}`, `plan ${job.planHash}`),
    // Built only if it is printed, since it lists every topic.
    data: { toJSON: () => ({ ...(job ? jobData(job) : { cluster, title: plan.title }), ...planData(plan, timing) }) },
  };
}

export function evidenceTable({ table }: Plan, most: number): Part[] {
  if (!table) return [];
  const left = table.length - 1 - most;
  return [
    { table: table.slice(0, most + 1) },
    ...(left > 0 ? [line(`And ${count(left, 'more row')}, in the plan's file.`)] : []),
  ];
}

function counts({ tasks, unchanged, findings }: Plan): string {
  const blocked = blockedSubjects(findings).size;
  const verb = verbOf(tasks);
  const brokers = tasks.filter(({ topics }) => topics.length === 0).length;
  const changing = [
    tasks.length > brokers ? count(tasks.length - brokers, 'topic') : [],
    brokers > 0 ? count(brokers, 'broker') : [],
  ];
  return dotted(
    tasks.length === 0
      ? 'Nothing changes'
      : `${list(changing.flat())} ${verb ? `to ${verb}` : agree(tasks, 'changes', 'change')}`,
    unchanged.length > 0 && `${unchanged.length} already there`,
    blocked > 0 && `${blocked} blocked`,
  );
}

function cost({ tasks, least, pacing }: Plan, { workMs }: Estimate): string {
  const copied = { bytes: sumBy(tasks, copyBytesOf), replicas: sumBy(tasks, copiesOf) };
  if (copied.replicas === 0) return 'Copies nothing';
  const shown = (unit: keyof typeof copied, amount: number) =>
    unit === 'bytes' ? bytes(amount) : count(Math.ceil(amount), 'replica');
  const units =
    least?.unit === 'replicas' || copied.bytes === 0
      ? `${shown('replicas', copied.replicas)}${copied.bytes > 0 ? ` (${bytes(copied.bytes)})` : ''}`
      : bytes(copied.bytes);
  const bound = !least
    ? ''
    : Math.ceil(least.amount) >= copied[least.unit]
      ? ', the least possible'
      : `; no plan can do with less than ${shown(least.unit, least.amount)}`;
  const { throttle, parallel } = pacing;
  return dotted(
    `Copies ${units}${bound}`,
    throttle === null ? 'unthrottled' : `about ${duration(workMs)} at ${rate(throttle)} per broker`,
    tasks.length > 1 &&
      (parallel === 1
        ? 'one topic at a time'
        : parallel === ALL
          ? 'all topics at once'
          : `${parallel} topics at a time`),
  );
}

function schedule({ tasks, pacing }: Plan, { startsAt, endsAt }: Estimate, now: number): Part[] {
  const { canary, batch, pauseMs, until, window, zone } = pacing;
  const later = tasks.length - canary;
  const batches = dotted(
    canary > 0 && later > 0 && `Canary: ${list(namesOf(tasks.slice(0, canary)), 3)}`,
    later > batch && `${canary > 0 ? 'then batches' : 'Batches'} of ${batch}`,
    pauseMs > 0 && (later > batch || (canary > 0 && later > 0)) && `${duration(pauseMs)} between batches`,
  );
  const times = dotted(
    startsAt > now && `Starts ${showTime(startsAt, zone)}`,
    window && `runs only from ${window.opens} to ${window.closes}`,
    (startsAt > now || window !== undefined) && `ends about ${showTime(endsAt, zone)}`,
    until !== undefined &&
      `no new wave after ${showTime(until, zone)}${endsAt > until ? ', so it will probably not finish' : ''}`,
  );
  return [batches, times].filter(Boolean).map((text) => line(upperFirst(text)));
}

function optionValue(option: string, pacing: Pacing): string {
  if (option === 'throttle') return pacing.throttle === null ? 'off' : rate(pacing.throttle).replace(' ', '');
  if (option === 'pause' || option === 'grace') {
    const ms = pacing[`${option}Ms`];
    return ms ? duration(ms) : '0s';
  }
  const value = pacing[option as 'parallel' | 'canary' | 'batch'];
  return value === ALL ? 'all' : String(value);
}

/** In a large cluster, the brokers that change most. Bars show bytes, or counts where no bytes move. */
export function brokerTable(brokers: Plan['brokers'], most = MOST_BROKERS): Part[] {
  const measure = (['bytes', 'replicas', 'leaders'] as const).find((key) =>
    brokers.some(({ before, after }) => before[key] !== after[key]),
  );
  if (!measure) return [];
  const top = Math.max(...brokers.flatMap(({ before, after }) => [before[measure], after[measure]]));
  const cells = (amount: number) =>
    `${bar(amount / top)} ${measure === 'bytes' ? bytes(amount) : count(amount, measure.slice(0, -1))}`;
  const changed = sortBy(brokers, [({ before, after }) => -Math.abs(after[measure] - before[measure])]);
  const rows = sortBy(changed.slice(0, most), ['id']).map(({ id, rack, before, after }) => [
    rack === undefined ? `${id}` : `${id} (${rack})`,
    cells(before[measure]),
    cells(after[measure]),
    ...(measure === 'bytes' ? [`${before.replicas} → ${after.replicas}`] : []),
  ]);
  const rest = brokers.length > most ? [line(`${count(brokers.length - most, 'other broker')} change less.`)] : [];
  return [{ table: [['Broker', 'before', 'after', ...(measure === 'bytes' ? ['replicas'] : [])], ...rows] }, ...rest];
}

const planData = (
  { tasks, findings, unchanged, notes, brokers, pacing, least, table }: Plan,
  { workMs }: Estimate,
) => ({
  copyBytes: sumBy(tasks, copyBytesOf),
  least,
  estimateMs: Math.round(workMs),
  topics: tasks.map((task) => ({ name: task.name, change: describeTask(task), copyBytes: copyBytesOf(task) })),
  unchanged,
  findings,
  notes,
  table,
  brokers,
  pacing,
});
