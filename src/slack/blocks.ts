import type { types } from '@slack/bolt';
import { atTerminal } from '../domain/policy.ts';
import { type Action, alignTable, type Part, type Span, type View } from '../domain/view.ts';
import { clip } from '../domain/wording.ts';

/** Slack refuses a message at about 11,000 characters of text, without documenting it. */
const MOST_CHARACTERS = 8000;
const MOST_IN_A_LINE = 1500;
const MOST_BUTTONS = 25;

export type Message = { text: string; blocks: types.KnownBlock[] };

/** Everything that a user or Kafka wrote goes where Slack reads no markup, so it can neither ping nor link. */
export function toMessage(view: View, slashCommand: string): Message {
  const { title, footer, actions = [] } = view;
  const plain = (text: string) => ({ type: 'plain_text' as const, text, emoji: false });
  const elements = richText(fit(view.parts), slashCommand);
  const blocks: (types.KnownBlock | false)[] = [
    title !== undefined && { type: 'header', text: plain(clip(title, 150)) },
    elements.length > 0 && { type: 'rich_text', elements },
    actions.length > 0 && { type: 'actions', elements: actions.slice(0, MOST_BUTTONS).map(toButton) },
    footer !== undefined && { type: 'context', elements: [plain(footer)] },
  ];
  return { text: notification(view), blocks: blocks.filter((block) => block !== false) };
}

const toButton = ({ label, words, style }: Action, index: number): types.Button => ({
  type: 'button',
  action_id: `steward-${index}`,
  text: { type: 'plain_text', text: clip(label, 75), emoji: false },
  value: words,
  style,
});

const textOf = (span: Span) => (typeof span === 'string' ? span : Object.values(span).join());

/** Cuts a view to what one message holds, and says that it has. */
function fit(parts: readonly Part[]): Part[] {
  let room = MOST_CHARACTERS;
  const fitted: Part[] = [];
  for (const part of parts) {
    const rows =
      'table' in part ? alignTable(part.table) : [part.line.map((span) => clip(textOf(span), MOST_IN_A_LINE)).join('')];
    const fitting = rows.filter((row) => (room -= row.length + 1) >= 0).length;
    if (fitting > 0) fitted.push('table' in part ? { table: part.table.slice(0, fitting) } : part);
    if (room < 0)
      return [...fitted, { line: ['… The rest does not fit in a Slack message. A terminal shows it all.'] }];
  }
  return fitted;
}

function richText(parts: readonly Part[], slashCommand: string): types.RichTextBlock['elements'] {
  const elements: (types.RichTextSection | types.RichTextPreformatted)[] = [];
  for (const part of parts) {
    const last = elements.at(-1);
    if ('table' in part) {
      elements.push({
        type: 'rich_text_preformatted',
        elements: [{ type: 'text', text: alignTable(part.table).join('\n') }],
      });
      continue;
    }
    const spans = part.line.filter((span) => textOf(span) !== '').map((span) => toElement(span, slashCommand));
    if (last?.type === 'rich_text_section') last.elements.push({ type: 'text', text: '\n' }, ...spans);
    else elements.push({ type: 'rich_text_section', elements: spans });
  }
  return elements;
}

function toElement(span: Span, slashCommand: string): types.RichTextElement {
  if (typeof span === 'string') return { type: 'text', text: clip(span, MOST_IN_A_LINE) };
  if ('strong' in span) return { type: 'text', text: span.strong, style: { bold: true } };
  if ('code' in span) return { type: 'text', text: span.code, style: { code: true } };
  if ('command' in span) return { type: 'text', text: `${slashCommand} ${span.command}`, style: { code: true } };
  return atTerminal(span.actor) ? { type: 'text', text: span.actor } : { type: 'user', user_id: span.actor };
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
          .map(textOf)
          .join(''),
      )
      .join(' ');
  return (clip(words.trim(), 300) || 'Steward')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/(?<=\w)([.:@])(?=[\w/])|@(?=\w)/g, '$&\u200b');
}
