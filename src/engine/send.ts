import { omit } from 'es-toolkit';
import { present, Refusal, Unreachable } from '../domain/errors.ts';
import { type Post, uploadFailed } from '../views/thread.ts';
import type { Chat, Delivery, Log } from './ports.ts';

/** Makes one post, and returns the messages that will be edited later. */
export async function send(
  deps: { chat: Chat; log: Log },
  place: { channel: string; ts?: string },
  post: Post,
  messages: Delivery['messages'],
): Promise<Delivery['messages']> {
  const { chat, log } = deps;
  try {
    if ('file' in post) await chat.upload({ channel: place.channel, ts: present(place.ts) }, post.file);
    else if ('keeps' in post) {
      const ts = messages[post.keeps];
      if (ts === undefined) return { ...messages, [post.keeps]: await chat.post(place, post.view) };
      await chat.update({ channel: place.channel, ts }, post.view);
    } else if ('replaces' in post) {
      const ts = messages[post.replaces];
      if (ts !== undefined) await chat.update({ channel: place.channel, ts }, post.view);
      return omit(messages, [post.replaces]);
    } else {
      const ts = await chat.post(place, post.view, post.broadcast);
      return post.key === undefined ? messages : { ...messages, [post.key]: ts };
    }
  } catch (error) {
    // Files go to another host, whose trouble must not hold up alerts. If Slack itself is away, this fails too.
    const limited = error instanceof Unreachable && error.retryAfterMs !== undefined;
    if ('file' in post && !limited) return send(deps, place, { view: uploadFailed(post, error as Error) }, messages);
    skipIfRefused(log, error);
  }
  return messages;
}

/** What Slack will never take must not hold up everything after it. */
export function skipIfRefused(log: Log, error: unknown, job?: number): void {
  if (!(error instanceof Refusal)) throw error;
  log.error({ job, err: error }, 'Slack refused a message');
}
