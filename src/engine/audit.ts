import type { AuditLine } from '../domain/audit.ts';
import { isExpected, Refusal } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import { LIMITS } from '../domain/limits.ts';
import { clip } from '../domain/wording.ts';
import type { Log } from './ports.ts';
import type { Asker } from './propose.ts';
import type { Reply } from './reply.ts';

/** Who asked for what, and what it was about, as far as that could be told. */
type Asked = Pick<Asker, 'actor' | 'channel'> & { words: string; at: number; job?: Job; cluster?: string };

const lineFor = ({ words, actor, channel, at, job, cluster }: Asked, outcome: string, detail?: string): AuditLine => ({
  time: new Date(at).toISOString(),
  actor,
  channel,
  command: clip(words, LIMITS.commandLength),
  cluster: job?.cluster ?? cluster,
  job: job?.id,
  plan: job?.planHash,
  outcome,
  detail,
});

export const auditOfError = (asked: Asked, error: unknown): AuditLine[] => [
  lineFor(asked, error instanceof Refusal ? 'refused' : 'failed', isExpected(error) ? error.message : undefined),
];

/** An approval also answers for each blocker that the plan waives. */
export function auditOfReply(asked: Asked, reply: Reply): AuditLine[] {
  if (reply.kind === 'plan') return [lineFor({ ...asked, job: reply.job }, reply.job ? 'planned' : 'shown')];
  if (reply.kind !== 'steered') return [lineFor(asked, reply.kind === 'duplicate' ? 'duplicate' : 'answered')];
  const { job, event } = reply;
  if (event?.type !== 'approved') return [lineFor({ ...asked, job }, event?.type ?? 'unchanged')];
  return [
    lineFor({ ...asked, job }, 'approved', job.breakGlass && 'break glass'),
    ...job.pacing.accept.map((waiver) => lineFor({ ...asked, job }, 'waived', waiver)),
  ];
}

/** What became of a draft that went no further where it was asked for: it was handed to Slack, or dropped. */
export function auditOfDraft(job: Job, at: number): AuditLine[] {
  const asked = { actor: job.requester, words: job.words, at, job };
  return [job.halt ? lineFor(asked, 'cancelled', job.halt.reason) : lineFor(asked, 'submitted', job.submittedTo)];
}

/** However quiet the rest of the log has been made. */
export function auditTo(log: Log): (lines: readonly AuditLine[]) => void {
  const audit = log.child({}, { level: log.level === 'silent' ? 'silent' : 'info' });
  return (lines) => {
    for (const { time: at, ...line } of lines) audit.info({ at, ...line }, 'audit');
  };
}
