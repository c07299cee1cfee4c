import { pino } from 'pino';
import { expect, onTestFinished, vi } from 'vitest';
import { startSlack as startStandIn, textOf } from '../../sandbox/slack/server.ts';
import { startSlack } from '../../src/slack/app.ts';
import { clientOf, openChat } from '../../src/slack/chat.ts';
import { createWorld } from '../engine/world.ts';

/** The bot on real Bolt and the stand-in, with the model for Kafka. */
export async function stage(setup, slackOptions = {}) {
  const [world, slack] = await Promise.all([createWorld(setup), startStandIn({ rateLimits: false, ...slackOptions })]);
  const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_URL: apiUrl } = slack.env;
  const access = { botToken, appToken, apiUrl, command: '/kafka' };
  const log = pino({ level: 'silent' });
  const stopping = new AbortController();
  onTestFinished(() => {
    stopping.abort();
    return slack.close();
  });
  await startSlack({ access, service: world.service, chat: openChat(access, log), log }, stopping.signal);

  /** Waits until what `read` returns has these words. */
  const until = (read, words) =>
    vi.waitFor(() => {
      expect(textOf(read() ?? {})).toMatch(words);
      return read();
    }, 20_000);
  return {
    world,
    slack,
    client: clientOf(botToken, apiUrl, log),
    until,
    privately: (user, words) => until(() => slack.ephemerals(user).at(-1), words),
    atHome: async (user, words) => textOf(await until(() => slack.home(user), words)),
  };
}
