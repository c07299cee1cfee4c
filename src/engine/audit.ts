import type { AuditLine } from '../domain/audit.ts';
import { Refusal, Unreachable } from '../domain/errors.ts';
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
  const job = 'reply' in result ? ('job' in result.reply ? result.reply.job : undefined) : result.job;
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
    const expected = error instanceof Refusal || error instanceof Unreachable;
    return [
      {
        ...about,
        outcome: error instanceof Refusal ? 'refused' : 'failed',
        detail: expected ? error.message : undefined,
      },
    ];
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
