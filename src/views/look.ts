// What the answers to `describe`, `brokers`, `lag`, `health` and `advise` share.

import { zip } from 'es-toolkit';
import { type Action, BAR_WIDTH, bar, line, type Part, type Span } from '../domain/view.ts';
import { figure, sentence } from '../domain/wording.ts';

const MOST_ROWS = { slack: 20, terminal: 100 };

/** Who is looking, and at which cluster. `named` is whether they had to say which. */
export type Audience = { cluster: string; named: boolean; terminal: boolean; zone: string };

export const commandFor = ({ cluster, named }: Audience, words: string): Span => ({
  command: named ? `${words} cluster=${cluster}` : words,
});

/** For commands that the text already shows, which a terminal would only print again. */
export const buttonsFor = ({ cluster, terminal }: Audience, actions: readonly Action[]): Action[] =>
  terminal ? [] : actions.map((action) => ({ ...action, words: `${action.words} cluster=${cluster}` }));

/** A client can put anything in a group's id, and people paste these commands into a shell. */
export const groupWord = (group: string): string => (/^\w[\w.:@/-]{0,200}$/.test(group) ? group : '<group>');

/** Draws amounts as bars on one scale, on which only nothing looks like nothing. */
export function barsFor(amounts: readonly number[]): (amount: number) => string {
  const largest = amounts.reduce((most, amount) => Math.max(most, amount), 0);
  return (amount) => bar(amount > 0 ? Math.max(amount / largest, 1 / BAR_WIDTH) : 0);
}

/** Keeps the middle out, since long names mostly differ at their ends. */
export const shortName = (name: string, most = 36): string =>
  name.length > most ? `${name.slice(0, most / 2)}…${name.slice(1 - most / 2)}`.replace(/\p{Cs}/gu, '') : name;

/** By the first of their numbers that differs, highest first. Ties keep their order. */
export const worstFirst = <Item>(items: readonly Item[], gravity: (item: Item) => number[]): Item[] =>
  items
    .map((item) => ({ item, rank: gravity(item) }))
    .sort((a, b) => zip(a.rank, b.rank).reduce((order, [ours, theirs]) => order || theirs - ours, 0))
    .map(({ item }) => item);

type Table<Item> = {
  heading: string[];
  row: (item: Item) => string[];
  gravity: (item: Item) => number[];
  /** What the rows that are kept are, such as "largest topics". */
  kept: string;
  most?: number;
};

/** Every item in its order if they fit, and otherwise the worst, with a line that says so. */
export function tableOf<Item>({ terminal }: Audience, items: readonly Item[], table: Table<Item>): Part[] {
  const { heading, row, gravity, kept, most = MOST_ROWS[terminal ? 'terminal' : 'slack'] } = table;
  if (items.length === 0) return [];
  if (items.length <= most) return [{ table: [heading, ...items.map(row)] }];
  return [
    { table: [heading, ...worstFirst(items, gravity).slice(0, most).map(row)] },
    line(
      `These are the ${most} ${kept} of ${figure(items.length)}. ${terminal ? '' : 'In a terminal, '}--json has them all.`,
    ),
  ];
}

export const unreadLines = (unread: readonly string[]): Part[] =>
  unread.map((what) => line({ strong: 'Not seen' }, ` ${sentence(what)}`));
