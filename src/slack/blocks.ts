import type { types } from '@slack/bolt';
import { sumBy } from 'es-toolkit';
import { type Action, alignTable, type Part, type Span, spanText, type View } from '../domain/view.ts';
import { clip } from '../domain/wording.ts';

/** Slack refuses a message at about 11,000 characters of text, without documenting it. */
const MOST_CHARACTERS = 8000;
const MOST_IN_A_SPAN = 1500;
const MOST_IN_A_CELL = 300;
const MOST_IN_A_FOOTER = 500;
const MOST_BUTTONS = 25;
const MOST_IN_A_BUTTON = 2000;

const CUT_SHORT = '… The rest does not fit in a Slack message. A terminal shows it all.';

export const PLAIN_BUTTON = /^steward-\d+$/;
export const SHARE_BUTTON = 'steward-share';
export const ASKING_BUTTON = /^steward-ask-\d+$/;

export type Message = { text: string; blocks: types.KnownBlock[] };

/**
 * Everything that a user or Kafka wrote goes where Slack reads no markup, so it can neither ping nor link.
 * `share` is the command that a Share button repeats in public.
 */
export function toMessage(view: View, slashCommand: string, share?: string): Message {
  const { title, footer, actions = [] } = view;
  const elements = richText(fit(view.parts, slashCommand));
  // A command that was cut short would be another command.
  const usable = ({ label, words }: Action) => label && words && words.length <= MOST_IN_A_BUTTON;
  const sharing = [{ label: 'Share', words: share ?? '' }].filter(usable);
  const buttons = [
    ...actions
      .filter(usable)
      .slice(0, MOST_BUTTONS - sharing.length)
      .map(toButton),
    ...sharing.map((action) => ({ ...toButton(action, 0), action_id: SHARE_BUTTON })),
  ];
  const blocks: types.KnownBlock[] = [];
  if (title) blocks.push({ type: 'header', text: plain(title, 150) });
  if (elements.length > 0) blocks.push({ type: 'rich_text', elements });
  if (buttons.length > 0) blocks.push({ type: 'actions', elements: buttons });
  if (footer) blocks.push({ type: 'context', elements: [plain(footer, MOST_IN_A_FOOTER)] });
  return { text: notification(view), blocks };
}

export const plain = (text: string, most: number) => ({
  type: 'plain_text' as const,
  text: clip(text, most),
  emoji: false,
});

const toButton = ({ label, words, style, ask }: Action, index: number): types.Button => ({
  type: 'button',
  action_id: `steward-${ask ? 'ask-' : ''}${index}`,
  text: plain(label, 75),
  value: ask ? JSON.stringify({ words, label, ...ask }) : words,
  style,
});

type Element = types.RichTextText | types.RichTextUserMention;
type Piece = { line: Element[] } | { table: string };

/** Cuts a view to what one message holds, and says that it has. */
function fit(parts: readonly Part[], slashCommand: string): Piece[] {
  let room = MOST_CHARACTERS;
  const fits = (length: number) => (room -= length + 1) >= 0;
  const pieces: Piece[] = [];
  for (const part of parts) {
    if ('table' in part) {
      const cells = part.table
        .slice(0, MOST_CHARACTERS + 1)
        .map((row) => row.map((cell) => clip(cell, MOST_IN_A_CELL)));
      const table = alignTable(cells)
        .filter((row) => fits(row.length))
        .join('\n');
      if (table) pieces.push({ table });
    } else {
      const line = part.line.filter(spanText).map((span) => toElement(span, slashCommand));
      if (fits(sumBy(line, (each) => (each.type === 'text' ? each.text : each.user_id).length))) pieces.push({ line });
    }
    if (room < 0) return [...pieces, { line: [{ type: 'text', text: CUT_SHORT }] }];
  }
  return pieces;
}

function richText(pieces: readonly Piece[]): types.RichTextBlock['elements'] {
  const elements: (types.RichTextSection | types.RichTextPreformatted)[] = [];
  for (const piece of pieces) {
    const last = elements.at(-1);
    if ('table' in piece)
      elements.push({ type: 'rich_text_preformatted', elements: [{ type: 'text', text: piece.table }] });
    else if (last?.type === 'rich_text_section') last.elements.push({ type: 'text', text: '\n' }, ...piece.line);
    else if (piece.line.length > 0) elements.push({ type: 'rich_text_section', elements: piece.line });
  }
  return elements;
}

function toElement(span: Span, slashCommand: string): Element {
  const text = clip(spanText(span), MOST_IN_A_SPAN);
  if (typeof span === 'string') return { type: 'text', text };
  if ('strong' in span) return { type: 'text', text, style: { bold: true } };
  if ('code' in span) return { type: 'text', text, style: { code: true } };
  if ('command' in span) return { type: 'text', text: `${slashCommand} ${text}`, style: { code: true } };
  return /^[UW][A-Z0-9]+$/.test(text) ? { type: 'user', user_id: text } : { type: 'text', text };
}

/** What a push notification shows. Slack does read markup here, and links anything that looks like an address. */
function notification({ title, parts }: View): string {
  const lines = parts.slice(0, 2).flatMap((part) => ('line' in part ? [part.line] : []));
  const words =
    title ??
    lines
      .map((spans) =>
        spans
          .filter((span) => typeof span === 'string' || !('actor' in span))
          .map(spanText)
          .join(''),
      )
      .join(' ');
  return (clip(words.trim(), 300) || 'Steward')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/[.:@](?=\S)/g, '$&\u200b');
}
