import { styleText } from 'node:util';
import { alignTable, type Part, type Span, type View } from '../domain/view.ts';

type Stream = NodeJS.WriteStream;

/** Text from users and brokers must not be able to move the cursor, or retitle the window. */
export const printable = (text: string): string => text.replace(/(?!\n)[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, ' ');

const styled = (stream: Stream, style: 'bold' | 'cyan' | 'dim', text: string) =>
  stream.isTTY && stream.hasColors() ? styleText(style, printable(text)) : printable(text);

const WORD = /(?:[^\s"]|"(?:\\.|[^"\\])*")+/g;

/** A shell would expand a glob, and run what a group's id holds even between double quotes. */
function shellWord(word: string): string {
  if (!/[*?$`!]/.test(word)) return word;
  const text = word.replace(/\\(["\\])|"/g, '$1');
  return `'${text.replaceAll("'", "'\\''")}'`;
}

const inShell = (words: string) => `steward ${words.replace(WORD, shellWord)}`;

function renderSpan(span: Span, stream: Stream): string {
  if (typeof span === 'string') return printable(span);
  if ('strong' in span) return styled(stream, 'bold', span.strong);
  if ('code' in span) return styled(stream, 'cyan', span.code);
  return 'command' in span ? styled(stream, 'cyan', inShell(span.command)) : printable(span.actor);
}

export const renderParts = (parts: readonly Part[], stream: Stream): string =>
  parts
    .map((part) =>
      'table' in part
        ? `\n${printable(alignTable(part.table).join('\n'))}`
        : part.line.map((span) => renderSpan(span, stream)).join(''),
    )
    .join('\n');

/** Buttons become the commands that they stand for. */
export function print({ title, parts, actions = [], footer }: View, stream: Stream): void {
  const commands = actions.map(({ label, words, ask }) => [
    `  ${label}`,
    `${inShell(words.replace(/ plan=\w+$/, ''))}${ask ? ` --confirm ${ask.expect}` : ''}`,
  ]);
  const small = [footer ?? [], alignTable(commands)].flat().join('\n');
  const pieces = [
    title && styled(stream, 'bold', title),
    renderParts(parts, stream),
    small && styled(stream, 'dim', small),
  ];
  for (const piece of pieces) if (piece) stream.write(`${piece}\n`);
}
