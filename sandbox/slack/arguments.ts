import { attempt } from 'es-toolkit';
import { z } from 'zod';
import { parseMessageBlocks } from './block-kit.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { Message } from './workspace.ts';

// In a form-encoded call every argument is a string; in a JSON one it is not.
export const flag = z.union([z.boolean(), z.stringbool()]).optional();
export const json = <T extends z.ZodType>(schema: T) => z.preprocess(decodeJson, schema);

function decodeJson(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const [error, decoded] = attempt((): unknown => JSON.parse(value));
  return error ? value : decoded;
}

const content = z.object({ text: z.string().default(''), blocks: json(z.unknown()).optional(), mrkdwn: flag });

export function parseContent(args: unknown, maxTextLength = 40_000): Pick<Message, 'text' | 'blocks' | 'mrkdwn'> {
  const { text, mrkdwn, blocks: given } = parseOrRefuse(content, args);
  const blocks = given === undefined ? undefined : parseMessageBlocks(given);
  if (!text && !blocks?.length) throw new SlackError('no_text');
  if (text.length > maxTextLength) throw new SlackError('msg_too_long', `${text.length} characters`);
  return { text, blocks, mrkdwn };
}
