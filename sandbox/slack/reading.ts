import { compact, uniq } from 'es-toolkit';
import type { Block, Button, TextObject } from './block-kit.ts';
import { nameOf } from './directory.ts';
import { spansOfText, spansOfTopLevelText } from './mrkdwn.ts';
import type { Paragraph, Span } from './rich-text.ts';
import type { Message } from './workspace.ts';

/** A message or a modal. */
type Readable = Partial<Pick<Message, 'text' | 'mrkdwn' | 'blocks' | 'files'>>;

/** What a person sees, as plain text. Where there are blocks, the top-level text shows only in notifications. */
export function textOf({ text = '', mrkdwn, blocks = [], files = [] }: Readable): string {
  const body = blocks.length > 0 ? blocks.flatMap(linesOfBlock) : [join(spansOfTopLevelText({ text, mrkdwn }))];
  return compact([...body, ...files.map(({ name }) => `[file: ${name}]`)]).join('\n');
}

/** Who is notified: user and group ids, `channel`, `here` or `everyone`. */
export function pingsOf(message: Readable): string[] {
  return uniq(
    spansOf(message).flatMap((span) => {
      if (span.type === 'user') return [span.user_id];
      if (span.type === 'usergroup') return [span.usergroup_id];
      return span.type === 'broadcast' ? [span.range] : [];
    }),
  );
}

export function linksOf(message: Readable): string[] {
  return uniq(spansOf(message).flatMap((span) => (span.type === 'link' ? [span.url] : [])));
}

export function buttonsOf(block: Block): Button[] {
  if (block.type === 'actions') return block.elements;
  return block.type === 'section' && block.accessory ? [block.accessory] : [];
}

function textOfSpan(span: Span): string {
  switch (span.type) {
    case 'text':
      return span.text;
    case 'link':
      return span.text ?? span.url;
    case 'user':
      return `@${nameOf(span.user_id)}`;
    case 'usergroup':
      return `@${span.usergroup_id}`;
    case 'channel':
      return `#${nameOf(span.channel_id)}`;
    case 'broadcast':
      return `@${span.range}`;
    case 'emoji':
      return `:${span.name}:`;
    case 'date':
      return span.fallback ?? new Date(span.timestamp * 1000).toISOString();
  }
}

const join = (spans: Span[]) => spans.map(textOfSpan).join('');

function linesOfBlock(block: Block): string[] {
  if (block.type === 'divider') return ['---'];
  if (block.type === 'rich_text') return block.elements.flatMap(linesOfParagraph);
  const texts = textObjectsOf(block).map((object) => join(spansOfText(object)));
  const buttons = buttonsOf(block).map(({ text }) => `[${text.text}]`);
  return [...(block.type === 'context' ? [texts.join(' ')] : texts), buttons.join(' ')];
}

function linesOfParagraph(paragraph: Paragraph): string[] {
  if (paragraph.type === 'rich_text_list') {
    const { style, elements, indent = 0, offset = 0 } = paragraph;
    const marker = (index: number) => (style === 'bullet' ? '•' : `${offset + index + 1}.`);
    return elements.map((item, index) => `${'  '.repeat(indent)}${marker(index)} ${join(item.elements)}`);
  }
  const text = join(paragraph.elements).replace(/\n$/, '');
  return [paragraph.type === 'rich_text_quote' ? text.replace(/^/gm, '> ') : text];
}

function textObjectsOf(block: Block): TextObject[] {
  switch (block.type) {
    case 'header':
      return [block.text];
    case 'section':
      return compact([block.text, ...(block.fields ?? [])]);
    case 'context':
      return block.elements;
    case 'input':
      return compact([block.label, block.hint]);
    default:
      return [];
  }
}

function spansOf({ text = '', mrkdwn, blocks = [] }: Readable): Span[] {
  return [...spansOfTopLevelText({ text, mrkdwn }), ...blocks.flatMap(spansOfBlock)];
}

function spansOfBlock(block: Block): Span[] {
  if (block.type !== 'rich_text') return textObjectsOf(block).flatMap(spansOfText);
  return block.elements.flatMap((paragraph) =>
    paragraph.type === 'rich_text_list' ? paragraph.elements.flatMap((item) => item.elements) : paragraph.elements,
  );
}
