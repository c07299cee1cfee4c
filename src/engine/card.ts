import { Refusal } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import { planCard } from '../views/plan.ts';
import { auditOfDraft, auditTo } from './audit.ts';
import { recordEvent } from './jobs.ts';
import type { Chat, Log, Store } from './ports.ts';

/** Posts the card of a plan that a terminal may not approve. Until that has worked, the job stays a draft. */
export async function postSubmitted(
  deps: { store: Store; chat: Chat; log: Log; now: () => number },
  job: Job,
  channel: string,
): Promise<void> {
  const { store, chat, now } = deps;
  const card = planCard(await store.plan(job.id), job.cluster, job, now());
  const event = await chat.post({ channel }, card).then(
    (ts) => ({ type: 'proposed' as const, thread: { channel, ts } }),
    (error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      return { type: 'cancelled' as const, reason: `its card could not be posted. ${error.message}` };
    },
  );
  const after = await recordEvent(deps, job.id, ({ state }) =>
    state === 'draft' ? { ...event, at: now() } : undefined,
  );
  if (event.type === 'cancelled') auditTo(deps.log)(auditOfDraft(after, now()));
}
