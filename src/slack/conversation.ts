import { setTimeout as sleep } from 'node:timers/promises';
import { isExpected, present, Refusal, Unreachable } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import { line, type View } from '../domain/view.ts';
import { clip } from '../domain/wording.ts';
import type { Log } from '../engine/ports.ts';
import type { Asker } from '../engine/propose.ts';
import type { Reply } from '../engine/reply.ts';
import type { Service } from '../engine/service.ts';
import { tidy } from '../operations/grammar/words.ts';
import type { InChannel, Origin, SlackChat } from './chat.ts';
import { isLook, makesPlan } from './commands.ts';

const CARD_TRIES = 4;

export type Deps = { service: Service; chat: SlackChat; log: Log };

/** A plan goes to the channel. Every other answer is private. */
export async function converse(deps: Deps, words: string, who: Asker, origin: Origin): Promise<void> {
  const channel = 'channel' in origin ? origin.channel : undefined;
  let view: View | undefined;
  let shareable: string | undefined;
  try {
    if (channel === undefined && makesPlan(words))
      throw new Refusal('Ask for that in a channel, where its plan can be posted.');
    const reply = await deps.service.ask(words, { ...who, channel });
    if (reply.kind === 'plan' && reply.job) await postCard(deps, reply.job, reply.view, present(channel));
    else if (reply.kind !== 'duplicate' && !isToldInThread(reply, origin)) view = reply.view;
    if (isLook(words)) shareable = tidy(words) || 'help';
  } catch (error) {
    view = apology(deps, error, { actor: who.actor, words });
  }
  if (view) await answer(deps, who, origin, view, shareable);
}

/** A job's thread announces whatever steers it, so someone who clicked there needs no receipt as well. */
const isToldInThread = (reply: Reply, origin: Origin): boolean =>
  reply.kind === 'steered' &&
  reply.event !== undefined &&
  'channel' in origin &&
  origin.thread !== undefined &&
  origin.thread === reply.job.thread?.ts;

/** The button carries the command, so the channel gets a fresh look, under the sharer's own rights. */
export async function share(deps: Deps, words: string, who: Asker, origin: InChannel): Promise<void> {
  const { channel } = origin;
  try {
    const reply = isLook(words) ? await deps.service.ask(words, { ...who, channel }) : undefined;
    if (reply?.kind !== 'report') throw new Refusal('Only a look can be shared.');
    const credit = line('Shared by ', { actor: who.actor }, ': ', { command: clip(words, 200) });
    await deps.chat.post({ channel }, { ...reply.view, parts: [credit, ...reply.view.parts] });
  } catch (error) {
    const { parts } = apology(deps, error, { actor: who.actor, words });
    await deps.chat.answer(origin, { parts: [line('That could not be shared.'), ...parts] });
    return;
  }
  await deps.chat.withdraw(origin);
}

export const answer = (deps: Deps, who: Asker, origin: Origin, view: View, shareable?: string): Promise<void> =>
  'home' in origin ? showHome(deps, who, view) : deps.chat.answer(origin, view, shareable);

export async function showHome(deps: Deps, who: Asker, lead?: View): Promise<void> {
  const { actor } = who;
  const cards = await deps.service.home(who).catch((error: unknown) => [apology(deps, error, { actor })]);
  await deps.chat.publishHome(actor, cards, lead);
}

/** Why a request failed, in words for whoever made it. */
function apology({ log }: Deps, error: unknown, request: { actor: string; words?: string }): View {
  const expected = isExpected(error);
  if (!expected) log.error({ ...request, err: error }, 'request failed');
  return { parts: [line(expected ? error.message : 'Something went wrong inside Steward. Its log has the details.')] };
}

/** A job stays a draft, which nobody can approve, until its card is known to be in the channel. */
async function postCard({ service, chat }: Deps, job: Job, card: View, channel: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      const ts = await chat.post({ channel }, card);
      await service.shown(job.id, { channel, ts });
      return;
    } catch (error) {
      if (!isExpected(error)) throw error;
      // Only a 429 is sure not to have posted.
      const wait = error instanceof Unreachable && tries < CARD_TRIES ? error.retryAfterMs : undefined;
      if (wait === undefined) {
        await service.discard(job.id, 'its card could not be posted').catch(() => undefined);
        throw new Refusal(`The plan could not be posted, so nothing was started. ${error.message}`);
      }
      await sleep(wait);
    }
  }
}
