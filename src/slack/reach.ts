import { LogLevel, WebClient } from '@slack/web-api';
import type { Log } from '../engine/ports.ts';
import type { SlackAccess } from './chat.ts';
import { slackLogger } from './logger.ts';

const TIMEOUT_MS = 5000;

/** A call that fails unless Slack answers and takes the bot's token. */
export function slackCheck({ botToken, apiUrl }: SlackAccess, log: Log): () => Promise<unknown> {
  const client = new WebClient(botToken, {
    slackApiUrl: apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: TIMEOUT_MS,
    logger: slackLogger(log, LogLevel.ERROR),
  });
  return () => client.auth.test();
}
