import type { types } from '@slack/bolt';
import { LogLevel, WebAPIPlatformError, WebAPIRateLimitedError, WebClient } from '@slack/web-api';
import * as z from 'zod';
import { messageOf, present, Refusal, Unreachable } from '../domain/errors.ts';
import type { View } from '../domain/view.ts';
import type { Directory } from '../engine/authority.ts';
import type { Chat, Log } from '../engine/ports.ts';
import { toMessage } from './blocks.ts';
import { openDirectory } from './directory.ts';
import { toHome } from './home.ts';
import { slackLogger } from './logger.ts';

const TIMEOUT_MS = 10_000;

export type SlackAccess = { botToken: string; appToken: string; apiUrl?: string; command: string };

/** Slack's own faults, and a bad token, which is mended without losing what was to be said. */
const WORTH_RETRYING =
  /^(internal_error|fatal_error|service_unavailable|request_timeout|ratelimited|invalid_auth|token_\w+|account_inactive)$/;

const HINTS: Record<string, string> = {
  not_in_channel: 'Invite Steward to this channel: type /invite and choose the app.',
  channel_not_found:
    'Use a channel rather than a direct message, and invite Steward to it: type /invite and choose the app.',
  not_enabled: "Turn on the app's Home tab, as manifest.yml does.",
  missing_scope: 'Reinstall the app from manifest.yml.',
};

/** Where someone typed or clicked, and how to answer them privately. */
const InChannel = z.object({ channel: z.string(), thread: z.string().optional(), responseUrl: z.string() });
export type InChannel = z.infer<typeof InChannel>;

/** A person's Home tab has no channel and no response URL. */
export const Origin = z.union([InChannel, z.object({ home: z.literal(true) })]);
export type Origin = z.infer<typeof Origin>;

export type SlackChat = Chat &
  Directory & {
    answer(origin: InChannel, view: View, share?: string): Promise<void>;
    /** Removes the private message whose button was clicked. */
    withdraw(origin: InChannel): Promise<void>;
    publishHome(user: string, cards: readonly View[], answer?: View): Promise<void>;
    openModal(triggerId: string, view: types.ModalView): Promise<void>;
  };

/** The library's retries would post twice after a lost reply, and hold everything up after a 429, so they are off. */
export const clientOf = (token: string, apiUrl: string | undefined, log: Log, timeout = TIMEOUT_MS): WebClient =>
  new WebClient(token, {
    slackApiUrl: apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout,
    logger: slackLogger(log, LogLevel.ERROR),
  });

export function openChat({ botToken, apiUrl, command }: SlackAccess, log: Log): SlackChat {
  const client = clientOf(botToken, apiUrl, log);
  return {
    ...openDirectory(client, explain),
    async post({ channel, ts }, view, broadcast) {
      const place = ts === undefined ? { channel } : { channel, thread_ts: ts, reply_broadcast: broadcast === true };
      const quiet = { unfurl_links: false, unfurl_media: false, mrkdwn: false };
      const posted = await client.chat.postMessage({ ...place, ...quiet, ...toMessage(view, command) }).catch(explain);
      return present(posted.ts);
    },
    answer: ({ responseUrl, thread }, view, share) =>
      respond(responseUrl, {
        response_type: 'ephemeral',
        replace_original: false,
        thread_ts: thread,
        ...toMessage(view, command, share),
      }),
    withdraw: ({ responseUrl }) => respond(responseUrl, { delete_original: true }),
    async publishHome(user, cards, answer) {
      await client.views.publish({ user_id: user, view: toHome(cards, command, answer) }).catch(explain);
    },
    async openModal(triggerId, view) {
      await client.views.open({ trigger_id: triggerId, view }).catch(explain);
    },
    async update(message, view) {
      await client.chat.update({ ...message, ...toMessage(view, command) }).catch(explain);
    },
    async upload({ channel, ts }, { name, content }) {
      await client
        .filesUploadV2({ channel_id: channel, thread_ts: ts, filename: name, title: name, content })
        .catch(explain);
    },
  };
}

async function respond(responseUrl: string, message: object): Promise<void> {
  const response = await fetch(responseUrl, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(message),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(explain);
  if (!response.ok) explain(`HTTP ${response.status}`);
}

function explain(error: unknown): never {
  if (error instanceof WebAPIPlatformError && !WORTH_RETRYING.test(error.data.error)) {
    throw new Refusal(`Slack refused (${error.data.error}). ${HINTS[error.data.error] ?? ''}`.trim());
  }
  const unreachable = new Unreachable(`Slack did not answer (${messageOf(error)}).`);
  if (error instanceof WebAPIRateLimitedError) unreachable.retryAfterMs = error.retryAfter * 1000;
  throw unreachable;
}
