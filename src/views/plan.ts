import { sumBy } from 'es-toolkit';
import { blockedSubjects } from '../domain/findings.ts';
import type { Job } from '../domain/job.ts';
import { ALL, type Pacing } from '../domain/pacing.ts';
import { type Actor, atTerminal } from '../domain/policy.ts';
import { showTime } from '../domain/time.ts';
import { type Action, line, type Part, type View } from '../domain/view.ts';
import { agree, count, duration, list, rate } from '../domain/wording.ts';
import { type Estimate, estimate } from '../steps/estimate.ts';
import { copyBytesOf, describeTask, type Plan, verbOf, whyIrreversible } from '../steps/plan.ts';
import { dotted, heading, jobData, people, steering } from './common.ts';
import { findingLines } from './findings.ts';
import { cost, schedule } from './plan-cost.ts';
import { brokerTable, evidenceTable } from './plan-tables.ts';

/** `findings` is for each kind, and `names` for each finding. */
const ON_A_CARD = { rows: 20, brokers: 12, findings: 2, names: 6 };
const IN_FULL = { rows: Infinity, brokers: Infinity, findings: Infinity, names: Infinity };

/** For a card with no file to hold the rest. Slack cuts a long message short, so there only its last table may grow. */
export const withoutFile = (actor: Actor) => (atTerminal(actor) ? IN_FULL : { ...ON_A_CARD, rows: Infinity });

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
export function planCard(plan: Plan, cluster: string, job: Job | undefined, now: number, most = ON_A_CARD): View {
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
      ...findingLines(plan.findings, most.findings, most.names),
      ...(isAllBlocked(plan) && !plan.vacates ? [] : plan.notes.map(noteLine)),
      ...(tasks.length > 0 ? brokerTable(plan.brokers, most.brokers) : []),
      ...evidenceTable(plan, most.rows),
    ],
    actions: job && decisionActions(job),
    footer: job && dotted(`expires ${showTime(job.expiresAt, pacing.zone)}`, `plan ${job.planHash}`),
    // Built only if it is printed, since it lists every topic.
    data: { toJSON: () => ({ ...(job ? jobData(job) : { cluster, title: plan.title }), ...planData(plan, timing) }) },
  };
}

/** Then the notes would tell of what will not happen. A drain's tell how its brokers stand, which still holds. */
const isAllBlocked = ({ tasks, findings }: Plan) => tasks.length === 0 && blockedSubjects(findings).size > 0;

/** A note that starts with a label, as in "Keys: …", has it in bold. */
function noteLine(note: string): Part {
  const label = /^[A-Z][a-z]+:(?= )/.exec(note)?.[0];
  return label === undefined ? line(note) : line({ strong: label }, note.slice(label.length));
}

export const outgrowsCard = ({ table = [], brokers, findings }: Plan): boolean =>
  table.length - 1 > ON_A_CARD.rows || brokers.length > ON_A_CARD.brokers || findings.length > ON_A_CARD.findings;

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

function optionValue(option: string, pacing: Pacing): string {
  if (option === 'throttle') return pacing.throttle === null ? 'off' : rate(pacing.throttle).replace(' ', '');
  if (option === 'pause' || option === 'grace') {
    const ms = pacing[`${option}Ms`];
    return ms ? duration(ms) : '0s';
  }
  const value = pacing[option as 'parallel' | 'canary' | 'batch'];
  return value === ALL ? 'all' : String(value);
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
