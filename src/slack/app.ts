import { setTimeout as sleep } from 'node:timers/promises';
import { App, type BlockButtonAction } from '@slack/bolt';
import { WebAPIPlatformError } from '@slack/web-api';
import { Refusal, Unreachable } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import { line, type View } from '../domain/view.ts';
import type { Log } from '../engine/ports.ts';
import type { Asker } from '../engine/propose.ts';
import type { Service } from '../engine/service.ts';
import { PLAIN_BUTTON } from './blocks.ts';
import type { Origin, SlackAccess, SlackChat } from './chat.ts';
import { askInModals, originOf } from './confirm.ts';
import { slackLogger } from './logger.ts';

const CARD_TRIES = 4;

type Deps = { access: SlackAccess; service: Service; chat: SlackChat; log: Log };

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
export async function startSlack(deps: Deps, stop: AbortSignal): Promise<void> {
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
  const who = (user: { id: string; team_id?: string }): Asker => ({
    actor: user.id,
    outsider: workspace === undefined || user.team_id !== workspace,
  });

  // Each handler acknowledges first: Slack allows three seconds, and Redis or Kafka may take longer to fail.
  app.command(command, async ({ ack, body }) => {
    await ack();
    const origin = { channel: body.channel_id, responseUrl: body.response_url };
    await converse(
      deps,
      fromSlack(body.text),
      { ...who({ id: body.user_id, team_id: body.team_id }), request: body.trigger_id },
      origin,
    );
  });
  app.action<BlockButtonAction>(PLAIN_BUTTON, async ({ ack, body, action }) => {
    await ack();
    await converse(deps, action.value ?? '', { ...who(body.user), request: body.trigger_id }, originOf(body));
  });
  askInModals(app, {
    open: (triggerId, view, origin) =>
      deps.chat.openModal(triggerId, view).catch((error: unknown) =>
        deps.chat.answer(origin, {
          parts: [line(`The confirmation could not be opened. ${(error as Error).message} Click again.`)],
        }),
      ),
    submit: (words, user, origin) => converse(deps, words, who(user), origin),
  });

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

/** A plan goes to the channel. Every other answer is private. */
async function converse(deps: Deps, words: string, who: Asker, origin: Origin): Promise<void> {
  const { service, log } = deps;
  const asker = { ...who, channel: origin.channel };
  let view: View | undefined;
  try {
    const reply = await service.ask(words, asker);
    if (reply.kind === 'plan' && reply.job) await postCard(deps, reply.job, reply.view, asker.channel);
    else if (reply.kind !== 'duplicate') view = reply.view;
  } catch (error) {
    const expected = error instanceof Refusal || error instanceof Unreachable;
    if (!expected) log.error({ actor: asker.actor, words, err: error }, 'request failed');
    view = {
      parts: [line(expected ? error.message : 'Something went wrong inside Steward. Its log has the details.')],
    };
  }
  if (view) await deps.chat.answer(origin, view);
}

/** A job stays a draft, which nobody can approve, until its card is known to be in the channel. */
async function postCard({ service, chat }: Deps, job: Job, card: View, channel: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      const ts = await chat.post({ channel }, card);
      await service.shown(job.id, { channel, ts });
      return;
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof Unreachable)) throw error;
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
