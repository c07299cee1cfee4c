import type { Log } from '../engine/ports.ts';
import { clientOf, type SlackAccess } from './chat.ts';

const TIMEOUT_MS = 5000;

/** A call that fails unless Slack answers and takes the bot's token. */
export function slackCheck({ botToken, apiUrl }: SlackAccess, log: Log): () => Promise<unknown> {
  const client = clientOf(botToken, apiUrl, log, TIMEOUT_MS);
  return () => client.auth.test();
}
