import type { AuditLine } from '../domain/audit.ts';
import { isExpected, Refusal } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import { LIMITS } from '../domain/limits.ts';
import { clip } from '../domain/wording.ts';
import type { Log } from './ports.ts';
import type { Asker } from './propose.ts';
import type { Reply } from './reply.ts';

/** What came of one request. An approval also answers for each blocker that the plan waives. */
export function auditLines(
  words: string,
  { actor, channel }: Asker,
  at: number,
  result: { reply: Reply } | { error: unknown; job?: Job },
): AuditLine[] {
  const source = 'reply' in result ? result.reply : result;
  const job = 'job' in source ? source.job : undefined;
  const command = clip(words, LIMITS.commandLength);
  const about = {
    time: new Date(at).toISOString(),
    actor,
    channel,
    command,
    cluster: job?.cluster,
    job: job?.id,
    plan: job?.planHash,
  };
  if ('error' in result) {
    const { error } = result;
    const outcome = error instanceof Refusal ? 'refused' : 'failed';
    return [{ ...about, outcome, detail: isExpected(error) ? error.message : undefined }];
  }
  const { reply } = result;
  if (reply.kind === 'plan') return [{ ...about, outcome: job ? 'planned' : 'shown' }];
  if (reply.kind !== 'steered') return [{ ...about, outcome: reply.kind === 'duplicate' ? 'duplicate' : 'answered' }];
  const outcome = reply.event?.type ?? 'unchanged';
  const waivers = outcome === 'approved' ? reply.job.pacing.accept : [];
  return [
    { ...about, outcome, detail: outcome === 'approved' && reply.job.breakGlass ? 'break glass' : undefined },
    ...waivers.map((detail) => ({ ...about, outcome: 'waived', detail })),
  ];
}

/** However quiet the rest of the log has been made. */
export function auditTo(log: Log): (lines: readonly AuditLine[]) => void {
  const audit = log.child({}, { level: log.level === 'silent' ? 'silent' : 'info' });
  return (lines) => {
    for (const { time: at, ...line } of lines) audit.info({ at, ...line }, 'audit');
  };
}
