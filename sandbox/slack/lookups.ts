import { z } from 'zod';
import { channels, isChannel, type UserId } from './directory.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { Methods } from './web-api.ts';

/** A channel's details, and the user groups, whose members a test can change. */
export function createLookups(scopes: readonly string[]) {
  const userGroups = new Map<string, UserId[]>([['SAPPROVERS', ['UAPPROVER', 'UAPPROVER2']]]);

  function channelInfo(args: unknown) {
    const { channel: id } = parseOrRefuse(z.object({ channel: z.string() }), args);
    if (!isChannel(id)) throw new SlackError('channel_not_found');
    const { name, hasBot, isPrivate }: { name: string; hasBot: boolean; isPrivate: boolean } = channels[id];
    if (isPrivate && !hasBot) throw new SlackError('channel_not_found');
    const scope = isPrivate ? 'groups:read' : 'channels:read';
    if (!scopes.includes(scope)) throw new SlackError('missing_scope', scope);
    return {
      channel: { id, name, is_member: hasBot, is_private: isPrivate, is_archived: false, is_ext_shared: false },
    };
  }

  function listGroups(args: unknown) {
    const { include_users: withUsers } = parseOrRefuse(
      z.object({ include_users: z.stringbool().default(false) }),
      args,
    );
    return { usergroups: [...userGroups].map(([id, users]) => ({ id, ...(withUsers && { users }) })) };
  }

  const methods: Methods = {
    'conversations.info': { run: channelInfo },
    'usergroups.list': { scope: 'usergroups:read', run: listGroups },
  };
  return { userGroups, methods };
}
