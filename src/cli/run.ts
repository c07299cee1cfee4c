import { userInfo } from 'node:os';
import { blocks } from '../domain/findings.ts';
import { hasEnded, isOpen, type Job, succeeded } from '../domain/job.ts';
import { line } from '../domain/view.ts';
import { type Store, serveOf } from '../engine/ports.ts';
import type { Reply } from '../engine/reply.ts';
import type { Service } from '../engine/service.ts';
import { jobData } from '../views/common.ts';
import { jobCard } from '../views/job.ts';
import { reassignments, topicTable } from '../views/plan-detail.ts';
import { summary } from '../views/summary.ts';
import { EXIT, report, show } from './exit.ts';
import { writeDocument } from './files.ts';
import type { Flags } from './flags.ts';
import { askToApprove, askWhatToInterrupt } from './prompts.ts';
import { print } from './render.ts';

export type Terminal = {
  service: Service;
  store: () => Promise<Store>;
  /** Works on the job, should no `serve` be doing so, until told to stop. */
  attend: (job: Job, stop: AbortSignal) => Promise<void>;
};

const actor = () => `cli:${userInfo().username}`;

const withConfirmation = (words: string, confirm: string | undefined) =>
  confirm !== undefined && /^approve /i.test(words) ? `${words} confirm=${confirm}` : words;

/** Runs one command, and returns the exit status. */
export async function runCommand(terminal: Terminal, words: string, flags: Flags): Promise<number> {
  const reply = await terminal.service.ask(withConfirmation(words, flags.confirm), {
    actor: actor(),
    dryRun: flags['dry-run'],
  });
  if (reply.kind === 'plan') return runPlan(terminal, reply, flags);
  if (reply.kind === 'duplicate') return EXIT.done;

  const { view } = reply;
  if (reply.kind === 'steered' && reply.command.follows && isOpen(reply.job)) {
    print(view, process.stderr);
    return seeThrough(terminal, reply.job, reply.command.follows === 'patiently', flags);
  }
  // A report with nothing to draw is a document.
  if (reply.kind === 'report' && view.parts.length === 0) {
    if (flags.out === undefined) process.stdout.write(`${JSON.stringify(view.data)}\n`);
    else await writeDocument(flags.out, view.data);
  } else show(view, flags);
  return view.failed ? EXIT.incomplete : EXIT.done;
}

async function runPlan(
  terminal: Terminal,
  { view, plan, job }: Extract<Reply, { kind: 'plan' }>,
  flags: Flags,
): Promise<number> {
  const { service } = terminal;
  // A table of evidence already shows each topic's change.
  const topics = plan ? topicTable(plan.table ? { ...plan, tasks: [] } : plan) : [];
  const whole = { ...view, parts: [...view.parts, ...topics], actions: [], footer: undefined };
  const save = () => (flags.out === undefined || !plan ? undefined : writeDocument(flags.out, reassignments(plan)));
  if (!job || !plan) {
    await save();
    show(whole, flags);
    return plan?.findings.some(blocks) ? EXIT.incomplete : EXIT.done;
  }

  print(whole, flags.json ? process.stderr : process.stdout);
  let approved = false;
  let submitted: Job | undefined;
  try {
    await save();
    submitted = await service.submit(job);
    if (submitted) return await leaveForSlack(terminal, submitted, flags);
    approved = await askToApprove(flags, plan, job);
  } finally {
    if (!approved && !submitted) await service.discard(job.id, 'it was not approved at the terminal');
  }
  if (approved) {
    await service.shown(job.id);
    await service.ask(withConfirmation(`approve ${job.id} plan=${job.planHash}`, job.confirm), { actor: actor() });
  }
  return seeThrough(terminal, await (await terminal.store()).job(job.id), false, flags);
}

async function leaveForSlack({ store }: Terminal, job: Job, flags: Flags): Promise<number> {
  const served = await (await store()).isAlive(serveOf(job.clusterId));
  const card = served ? 'is being posted there' : 'will be posted there once a serve is running';
  const parts = [
    line(
      `Plans for ${job.cluster} are approved in Slack. Job ${job.id}'s card ${card}. `,
      { command: `status ${job.id}` },
      ' shows how it stands.',
    ),
  ];
  show({ parts, data: jobData(job) }, flags);
  return EXIT.done;
}

async function seeThrough(terminal: Terminal, start: Job, patiently: boolean, flags: Flags): Promise<number> {
  const store = await terminal.store();
  const { job, interrupted } = hasEnded(start)
    ? { job: start, interrupted: false }
    : await attendAndFollow(terminal, start, patiently);
  if (hasEnded(job)) {
    show(summary(job, await store.plan(job.id), await store.events(job.id), Infinity), flags);
    return succeeded(job) ? EXIT.done : EXIT.incomplete;
  }

  const next = (await store.isAlive(serveOf(job.clusterId)))
    ? line(`Job ${job.id} is left with serve.`)
    : line(
        `No serve is running, so ${job.migration ? 'nothing is forwarded or watched' : `job ${job.id} and any throttle of its stay as they are`} until one starts, or until `,
        { command: `resume ${job.id}` },
        '.',
      );
  const card = jobCard(job);
  show({ ...card, title: undefined, parts: [...card.parts.slice(1), next], actions: [], footer: undefined }, flags);
  if (interrupted) return EXIT.interrupted;
  const troubled = job.tally.failed + job.tally.blocked + job.totals.blocked + job.work.aside.length > 0;
  return troubled ? EXIT.incomplete : EXIT.done;
}

async function attendAndFollow({ service, store, attend }: Terminal, job: Job, patiently: boolean) {
  const onInterrupt = async () => {
    const choice = await askWhatToInterrupt();
    if (choice === 'cancel')
      await service.ask(`cancel ${job.id}`, { actor: actor() }).catch((error: unknown) => report(error, false));
    return choice === 'leave';
  };
  const done = new AbortController();
  const following = import('./follow.ts')
    .then(async ({ follow }) => follow(job, { history: await store(), patiently, onInterrupt }))
    .finally(() => done.abort());
  const [result] = await Promise.all([following, attend(job, done.signal)]);
  return result;
}
