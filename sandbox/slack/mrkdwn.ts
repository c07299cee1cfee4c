import type { TextObject } from './block-kit.ts';
import type { Span } from './rich-text.ts';
import type { Message } from './workspace.ts';

const angled = String.raw`<(?<target>[^<>|]+)(?:\|(?<label>[^<>]*))?>`;
const styled = String.raw`(?<!\w)(?<marker>[*_~\x60])(?<inner>[^\s*_~\x60].*?)(?<!\s)\k<marker>(?!\w)`;
// Slack knows every top-level domain; these are the ones that topic names tend to end in.
const domain = String.raw`(?:[a-z\d-]+\.)+(?:com|net|org|io|co|dev|app|ai|eu|us|uk|de|info|biz|events)\b`;
const bareUrl = String.raw`\b(?<url>https?://[^\s<>]*[^\s<>.,;:!?)]|${domain})`;
const barePing = String.raw`(?<!\w)@(?<range>here|channel|everyone)\b`;
const emoji = String.raw`(?<!\w):(?<shortcode>[a-z][\w+-]*):(?!\w)`;

const styles = { '*': 'bold', _: 'italic', '~': 'strike', '`': 'code' } as const;
const entities: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };

export const escapeEntities = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const decodeEntities = (text: string) => text.replace(/&(?:amp|lt|gt);/g, (entity) => entities[entity] ?? entity);

/** Reads a text object as Slack does. `verbatim` stops only the guessing: the angle-bracket forms always count. */
export function spansOfText(object: TextObject): Span[] {
  if (object.type === 'plain_text') return [{ type: 'text', text: object.text }];
  return parse(object.text, object.verbatim ? [angled, styled, emoji] : [angled, styled, emoji, bareUrl, barePing]);
}

export function spansOfTopLevelText({ text, mrkdwn }: Pick<Message, 'text' | 'mrkdwn'>): Span[] {
  return parse(text, mrkdwn === false ? [angled] : [angled, styled, emoji, bareUrl]);
}

function parse(source: string, forms: string[]): Span[] {
  const spans: Span[] = [];
  let position = 0;
  for (const match of source.matchAll(new RegExp(forms.join('|'), 'g'))) {
    spans.push(...literal(source.slice(position, match.index)), ...spansOfMatch(match, forms));
    position = match.index + match[0].length;
  }
  return [...spans, ...literal(source.slice(position))];
}

const literal = (text: string): Span[] => (text ? [{ type: 'text', text: decodeEntities(text) }] : []);

function spansOfMatch(match: RegExpExecArray, forms: string[]): Span[] {
  const { target, label, marker, inner = '', url, range, shortcode } = match.groups ?? {};
  if (shortcode) return [{ type: 'emoji', name: shortcode }];
  if (url) return [{ type: 'link', url: decodeEntities(url.includes('://') ? url : `http://${url}`), text: url }];
  if (marker) {
    const name = styles[marker as keyof typeof styles];
    return parse(inner, forms).map((span) =>
      span.type === 'text' ? { ...span, style: { ...span.style, [name]: true } } : span,
    );
  }
  const span = reference(target ?? `!${range ?? ''}`, label && decodeEntities(label));
  return span ? [span] : literal(match[0]);
}

function reference(target: string, label: string | undefined): Span | undefined {
  if (target.startsWith('@')) return { type: 'user', user_id: target.slice(1) };
  if (target.startsWith('#')) return { type: 'channel', channel_id: target.slice(1) };
  if (/^[a-z]+:/i.test(target)) return { type: 'link', url: decodeEntities(target), text: label };
  if (!target.startsWith('!')) return undefined;
  const [kind, argument = '', format = ''] = target.slice(1).split('^');
  if (kind === 'here' || kind === 'channel' || kind === 'everyone') return { type: 'broadcast', range: kind };
  if (kind === 'subteam') return { type: 'usergroup', usergroup_id: argument };
  if (kind === 'date') return { type: 'date', timestamp: Number(argument), format, fallback: label };
  return undefined;
}
