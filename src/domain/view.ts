import type { Actor } from './policy.ts';

/** Plain strings are only ever text: no front end reads markup in them. */
export type Span = string | { strong: string } | { code: string } | { command: string } | { actor: Actor };

/** A table's first row is its heading. */
export type Part = { line: readonly Span[] } | { table: readonly (readonly string[])[] };

/** A button is a command. With `ask`, that text must be typed first, and is added as `confirm=`. */
export type Action = {
  label: string;
  words: string;
  style?: 'primary' | 'danger';
  ask?: { prompt: string; expect: string };
};

export type File = { name: string; content: string };

/** What Slack and the terminal both draw. */
export type View = {
  title?: string;
  parts: readonly Part[];
  actions?: readonly Action[];
  footer?: string;
  /** A terminal then exits 1. */
  failed?: boolean;
  /** What `--json` prints. */
  data?: unknown;
};

export const line = (...spans: Span[]): Part => ({ line: spans });

export function alignTable(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** In a table's cell. */
export const BAR_WIDTH = 10;

export function bar(share: number, width = BAR_WIDTH): string {
  const filled = Math.round(Math.min(1, share || 0) * width);
  return '█'.repeat(filled) + '░'.repeat(width - filled);
}

/** Terms and their meanings, in two columns. */
export function glossary(entries: readonly (readonly [string, string])[]): Part[] {
  const width = Math.max(...entries.map(([term]) => term.length));
  return entries.map(([term, meaning]) => line('  ', { code: term.padEnd(width) }, `  ${meaning}`));
}

export const spanText = (span: Span): string => (typeof span === 'string' ? span : Object.values(span).join());
