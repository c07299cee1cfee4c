import { App, type BlockButtonAction } from '@slack/bolt';
import { WebAPIPlatformError } from '@slack/web-api';
import { Refusal } from '../domain/errors.ts';
import { line } from '../domain/view.ts';
import type { Asker } from '../engine/propose.ts';
import { PLAIN_BUTTON, SHARE_BUTTON } from './blocks.ts';
import type { SlackAccess } from './chat.ts';
import { askInModals, originOf, type User } from './confirm.ts';
import { answer, converse, type Deps, share, showHome } from './conversation.ts';
import { REFRESH_BUTTON } from './home.ts';
import { slackLogger } from './logger.ts';

/** Slack turns names with dots into links, and sends three characters as entities. */
export const fromSlack = (text: string): string =>
  text
    .replace(
      /<(?:https?:\/\/|mailto:|tel:)([^|<>]*)(?:\|([^<>]*))?>/g,
      (whole: string, _address, label?: string) => label ?? whole.slice(1, -1),
    )
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');

/** Resolves once connected. While Slack is away, Bolt keeps trying. */
export async function startSlack(deps: Deps & { access: SlackAccess }, stop: AbortSignal): Promise<void> {
  const { botToken, appToken, apiUrl, command } = deps.access;
  const app = new App({
    token: botToken,
    appToken,
    socketMode: true,
    deferInitialization: true,
    clientOptions: { slackApiUrl: apiUrl },
    logger: slackLogger(deps.log),
  });

  // In a shared channel an outsider's click names our team too. Only the user's own team tells.
  let workspace: string | undefined;
  const who = (user: User): Asker => ({
    actor: user.id,
    outsider: workspace === undefined || user.team_id !== workspace,
  });

  listen(app, deps, command, who);

  try {
    await app.init();
    workspace = (await app.client.auth.test()).team_id;
    await app.start();
  } catch (error) {
    const cause = error instanceof Error && 'original' in error ? error.original : error;
    if (!(cause instanceof WebAPIPlatformError)) throw error;
    throw new Refusal(
      `Slack refused Steward's tokens (${cause.data.error}). Check SLACK_BOT_TOKEN and SLACK_APP_TOKEN.`,
    );
  }
  stop.addEventListener('abort', () => void app.stop());
  deps.log.info('connected to Slack');
}

/** Each handler acknowledges first: Slack allows three seconds, and Redis or Kafka may take longer to fail. */
function listen(app: App, deps: Deps, command: string, who: (user: User) => Asker): void {
  app.command(command, async ({ ack, body }) => {
    await ack();
    const origin = { channel: body.channel_id, responseUrl: body.response_url };
    const asker = { ...who({ id: body.user_id, team_id: body.team_id }), request: body.trigger_id };
    await converse(deps, fromSlack(body.text), asker, origin);
  });
  app.action<BlockButtonAction>(PLAIN_BUTTON, async ({ ack, body, action }) => {
    await ack();
    await converse(deps, action.value ?? '', { ...who(body.user), request: body.trigger_id }, originOf(body));
  });
  app.action<BlockButtonAction>(SHARE_BUTTON, async ({ ack, body, action }) => {
    await ack();
    const origin = originOf(body);
    if ('channel' in origin) await share(deps, action.value ?? '', who(body.user), origin);
  });
  app.action<BlockButtonAction>(REFRESH_BUTTON, async ({ ack, body }) => {
    await ack();
    await showHome(deps, who(body.user));
  });
  // Bolt acknowledges events itself.
  app.event('app_home_opened', async ({ event, body }) => {
    if (event.tab === 'home') await showHome(deps, who({ id: event.user, team_id: body.team_id }));
  });
  askInModals(app, {
    open: (triggerId, view, user, origin) =>
      deps.chat.openModal(triggerId, view).catch((error: unknown) =>
        answer(deps, who(user), origin, {
          parts: [line(`The confirmation could not be opened. ${(error as Error).message} Click again.`)],
        }),
      ),
    submit: (words, user, origin) => converse(deps, words, who(user), origin),
  });
}
