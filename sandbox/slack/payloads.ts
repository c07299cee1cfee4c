import { randomUUID } from 'node:crypto';
import type { Button } from './block-kit.ts';
import { bot, type ChannelId, channels, team, type UserId, users } from './directory.ts';
import type { Field } from './forms.ts';
import { escapeEntities } from './mrkdwn.ts';
import { type Home, type Message, type Modal, onTheWire } from './workspace.ts';

const channelName = (id: ChannelId) => (channels[id].isPrivate ? 'privategroup' : channels[id].name);

/** Slack's composer makes links of its own accord. Here a test writes one as Slack would send it: `<url|label>`. */
const ESCAPED_LINK = /&lt;(https?:\/\/[^\s|]+\|\S+?)&gt;/g;

export function slashCommand(user: UserId, channel: ChannelId, command: string, text: string) {
  return {
    api_app_id: bot.appId,
    team_id: team.id,
    team_domain: team.domain,
    is_enterprise_install: 'false',
    channel_id: channel,
    channel_name: channelName(channel),
    user_id: user,
    user_name: users[user].handle,
    command,
    text: escapeEntities(text).replace(ESCAPED_LINK, '<$1>'),
  };
}

/** `team` is ours even when an outsider clicks: only `user.team_id` tells. */
function interaction(type: string, user: UserId) {
  const { handle, teamId } = users[user];
  return {
    type,
    api_app_id: bot.appId,
    team: { id: team.id, domain: team.domain },
    enterprise: null,
    is_enterprise_install: false,
    user: { id: user, username: handle, name: handle, team_id: teamId },
  };
}

export function blockActions(user: UserId, message: Message, block_id: string, button: Button) {
  const { channel, ts, thread_ts, visibleTo } = message;
  return {
    ...interaction('block_actions', user),
    container: { type: 'message', message_ts: ts, thread_ts, channel_id: channel, is_ephemeral: Boolean(visibleTo) },
    channel: { id: channel, name: channelName(channel) },
    // Slack keeps no copy of an ephemeral message, so it cannot send one back.
    message: visibleTo ? undefined : onTheWire(message),
    state: { values: {} },
    actions: [clicked(block_id, button)],
  };
}

const timestamp = () => (Date.now() / 1000).toFixed(6);

const clicked = (block_id: string, { confirm, action_id = 'unnamed', ...shown }: Button) => ({
  ...shown,
  action_id,
  block_id,
  action_ts: timestamp(),
});

const homeOnTheWire = (home: Home) => ({
  private_metadata: '',
  callback_id: '',
  ...home,
  team_id: team.id,
  app_id: bot.appId,
  state: { values: {} },
});

/** It has no channel, no message and no response URL. */
export const homeActions = (user: UserId, home: Home, block_id: string, button: Button) => ({
  ...interaction('block_actions', user),
  container: { type: 'view', view_id: home.id },
  view: homeOnTheWire(home),
  actions: [clicked(block_id, button)],
});

/** `channel` is the person's direct messages with the app. There is no `view` until one has been published. */
export const homeOpened = (user: UserId, tab: 'home' | 'messages', home: Home | undefined) => ({
  type: 'event_callback',
  api_app_id: bot.appId,
  team_id: users[user].teamId,
  event_id: `Ev${randomUUID()}`,
  event_time: Math.floor(Date.now() / 1000),
  authorizations: [
    { enterprise_id: null, team_id: team.id, user_id: bot.userId, is_bot: true, is_enterprise_install: false },
  ],
  event: {
    type: 'app_home_opened',
    user,
    channel: `D${user}`,
    tab,
    event_ts: timestamp(),
    view: home && tab === 'home' ? homeOnTheWire(home) : undefined,
  },
});

export function viewEvent(type: 'view_submission' | 'view_closed', user: UserId, modal: Modal, fields: Field[]) {
  const { errors, ...view } = modal;
  const values = Object.fromEntries(
    fields.map(({ blockId, actionId, value }) => [
      blockId,
      { [actionId]: { type: 'plain_text_input', value: value || null } },
    ]),
  );
  return {
    ...interaction(type, user),
    view: { private_metadata: '', callback_id: '', ...view, team_id: team.id, app_id: bot.appId, state: { values } },
    response_urls: [],
  };
}
