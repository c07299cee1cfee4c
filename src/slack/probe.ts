import { WebAPIPlatformError, type WebClient } from '@slack/web-api';
import { doubt, fault, ok, type Probe } from '../domain/diagnosis.ts';
import type { Policy } from '../domain/policy.ts';
import { isGroup, membersIn } from '../domain/roles.ts';
import { list } from '../domain/wording.ts';
import type { Log } from '../engine/ports.ts';
import { clientOf, type SlackAccess } from './chat.ts';

const REINSTALL = 'Update the app from manifest.yml, and reinstall it.';
const SCOPES = [
  ['commands', fault, 'the slash command'],
  ['chat:write', fault, 'cards and alerts'],
  ['files:write', doubt, 'attaching plans and snapshots'],
] as const;

const whyNot = (error: unknown) =>
  error instanceof WebAPIPlatformError ? error.data.error : `Slack cannot be reached: ${(error as Error).message}`;

export function slackProbes(
  { botToken, appToken, ...access }: Partial<SlackAccess>,
  policies: readonly Policy[],
  log: Log,
): Probe[] {
  const runs = [
    () => (botToken ? probeBot(clientOf(botToken, access.apiUrl, log), policies) : missing('SLACK_BOT_TOKEN')),
    () => (appToken ? probeSocket(clientOf(appToken, access.apiUrl, log)) : missing('SLACK_APP_TOKEN')),
  ];
  return runs.map((run) => ({ subject: 'Slack', run }));
}

const missing = (name: string) =>
  Promise.resolve([doubt(`${name} is not set. Only serve needs it: docs/slack.md says where to find it.`)]);

/** Asking for an address opens no connection, so it takes no command away from a running bot. */
const probeSocket = (client: WebClient) =>
  client.apps.connections.open().then(
    () => [ok('The app token works.')],
    (error: unknown) => [
      fault(
        `The app token does not work (${whyNot(error)}). Turn on Socket Mode, make an app-level token with connections:write, and set SLACK_APP_TOKEN.`,
      ),
    ],
  );

async function probeBot(client: WebClient, policies: readonly Policy[]) {
  const identity = await client.auth.test().catch(whyNot);
  if (typeof identity === 'string') {
    return [
      fault(`The bot token does not work (${identity}). Copy it from the app's Install App page to SLACK_BOT_TOKEN.`),
    ];
  }
  const scopes = identity.response_metadata?.scopes ?? [];
  const channels = new Set(
    policies.flatMap((policy) => [
      ...policy.channels,
      ...(policy.changeChannels ?? []),
      ...[policy.alertChannel ?? []].flat(),
    ]),
  );
  const checks = [...[...channels].map((channel) => probeChannel(client, channel)), probeGroups(client, policies)];
  return [
    ok(`The bot token works, in ${identity.team ?? 'its workspace'}.`),
    ...SCOPES.flatMap(([scope, level, use]) =>
      scopes.includes(scope) ? [] : level(`The app lacks the scope ${scope}, for ${use}. ${REINSTALL}`),
    ),
    ...(await Promise.all(checks)).flat(),
  ];
}

async function probeChannel(client: WebClient, id: string) {
  const found = await client.conversations.info({ channel: id }).catch(whyNot);
  const invite = 'Type /invite there, and choose the app.';
  if (found === 'missing_scope')
    return [doubt(`Channel ${id} cannot be checked without the scopes channels:read and groups:read. ${REINSTALL}`)];
  if (found === 'channel_not_found')
    return [fault(`Channel ${id} does not exist, or is private and Steward is not in it. ${invite}`)];
  if (typeof found === 'string') return [doubt(`Channel ${id} could not be checked (${found}). Try again.`)];
  const { name = id, is_member: isMember, is_archived: isArchived, is_ext_shared: isShared } = found.channel ?? {};
  if (isArchived) return [fault(`#${name} is archived. Unarchive it, or name another channel.`)];
  if (!isMember) return [fault(`Steward is not in #${name}. ${invite}`)];
  return [
    isShared
      ? doubt(`#${name} is shared with another organisation, whose people can read its cards. Prefer one that is not.`)
      : ok(`Steward is in #${name}.`),
  ];
}

async function probeGroups(client: WebClient, policies: readonly Policy[]) {
  const wanted = [...new Set(policies.flatMap(membersIn).filter(isGroup))];
  if (wanted.length === 0) return [];
  const found = await client.usergroups.list({ include_users: true }).catch(whyNot);
  if (typeof found === 'string') {
    return [
      fault(
        `User groups cannot be read (${found}), so they give nobody a role. They need the scope usergroups:read and a paid plan; or list user ids instead.`,
      ),
    ];
  }
  const empty = wanted.filter((id) => !found.usergroups?.find((group) => group.id === id)?.users?.length);
  return [
    empty.length > 0
      ? fault(`These user groups are unknown, disabled or empty: ${list(empty)}. Check their ids.`)
      : ok('Every user group that a role names has members.'),
  ];
}
