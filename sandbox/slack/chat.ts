import { z } from 'zod';
import { flag, json, parseContent } from './arguments.ts';
import type { Block } from './block-kit.ts';
import { bot, isUser } from './directory.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { Methods } from './web-api.ts';
import { joinedChannel, onTheWire, type Workspace } from './workspace.ts';

const channel = z.string();
const thread_ts = z.string().optional();
const metadata = json(
  z.strictObject({ event_type: z.string().regex(/^\w+$/), event_payload: z.record(z.string(), z.unknown()) }),
).optional();

const postArguments = z.object({ channel, thread_ts, metadata, reply_broadcast: flag });
const updateArguments = z.object({ channel, ts: z.string(), metadata });
const ephemeralArguments = z.object({ channel, thread_ts, user: z.string() });

const hasRichText = (blocks: Block[] = []) => blocks.some(({ type }) => type === 'rich_text');

export function chatMethods(workspace: Workspace): Methods {
  function postMessage(args: unknown) {
    const place = parseOrRefuse(postArguments, args);
    const message = workspace.post({ ...place, channel: joinedChannel(place.channel), ...parseContent(args) });
    return { channel: message.channel, ts: message.ts, message: onTheWire(message) };
  }

  function update(args: unknown) {
    const { channel, ts, metadata } = parseOrRefuse(updateArguments, args);
    const old = workspace.find(ts);
    if (joinedChannel(channel) !== old?.channel || old.visibleTo) throw new SlackError('message_not_found', ts);
    if (old.user !== bot.userId) throw new SlackError('cant_update_message');
    const { text, blocks } = parseContent(args, 4000);
    if (blocks?.length && hasRichText(old.blocks) && !hasRichText(blocks)) throw new SlackError('block_mismatch');
    const message = workspace.edit(old, { text, blocks, metadata: metadata ?? old.metadata });
    return { channel, ts, text, message: onTheWire(message) };
  }

  function postEphemeral(args: unknown) {
    const { channel, thread_ts, user } = parseOrRefuse(ephemeralArguments, args);
    if (!isUser(user)) throw new SlackError('user_not_in_channel', user);
    const { ts } = workspace.post({
      channel: joinedChannel(channel),
      thread_ts,
      visibleTo: user,
      ...parseContent(args),
    });
    return { message_ts: ts };
  }

  return {
    'chat.postMessage': { scope: 'chat:write', run: postMessage },
    'chat.update': { scope: 'chat:write', run: update },
    'chat.postEphemeral': { scope: 'chat:write', run: postEphemeral },
  };
}
