import { Refusal } from '../../domain/errors.ts';
import { LIMITS } from '../../domain/limits.ts';
import { figure } from '../../domain/wording.ts';

/** A bare word, or `key=text`. `typed` is the word as it stood, with the spaces and commas before it. */
export type Word = { key?: string; text: string; quoted: boolean; typed: string };

const KEY = String.raw`[a-z][\w.-]*`;
// A quote ends at the first one that can end it, so that a stray one never swallows a later option.
const DOUBLE_QUOTED = String.raw`"((?:\\.|[^"\\])*)"(?![^ ,])`;
const SINGLE_QUOTED = String.raw`'((?:[^']|(?<=[\p{L}\d])'(?=\p{L}))*)'(?![^ ,])`;
const BARE = `([^ ]*?)(?=,?(?: |$)|,(?:["']|${KEY} ?=))`;
const WORD = new RegExp(
  `[ ,]*(?:(${KEY}) ?=(?: (?!${KEY} ?=))?)?(?:${DOUBLE_QUOTED}|${SINGLE_QUOTED}|${BARE})`,
  'giuy',
);

// The joiner within an emoji stays.
const INVISIBLE = /(?!\u200d\p{Extended_Pictographic})[\p{Cf}\p{Cs}`]/gu;

/** Undoes what keyboards, chat clients and pasting do to a command. */
export function tidy(typed: string): string {
  if (typed.length > LIMITS.commandLength) {
    throw new Refusal(`A command can have at most ${figure(LIMITS.commandLength)} characters.`);
  }
  return typed
    .replace(INVISIBLE, '')
    .replace(/[“”„‟«»]/g, '"')
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[‐‑−]/g, '-')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}

export function splitWords(command: string): Word[] {
  return [...tidy(command).matchAll(WORD)].flatMap(([typed, key, doubled, single, bare]) => {
    if (key === undefined && bare === '') return [];
    const text = bare ?? single ?? doubled?.replace(/\\(["\\])/g, '$1') ?? '';
    return { key: key?.toLowerCase(), text, quoted: bare === undefined, typed };
  });
}

/** A shell has already taken the quotes off its arguments; this puts back the ones that matter. */
export const joinArguments = (args: readonly string[]): string =>
  args
    .map(tidy)
    .map((arg, at) => (at === 1 && isGroupIn(args) && /^[^"'=][^=]*[ ,]/.test(arg) ? quote(arg) : requote(arg)))
    .join(' ');

/** Whether the first word after the command is a group's id, which may hold spaces and commas. */
const isGroupIn = ([command = '', , next = '=']: readonly string[]) =>
  /^offsets$/i.test(command) && !next.includes('=');

const quote = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;

function requote(arg: string): string {
  const [, text] = /^reason ?=(.*)$/i.exec(arg) ?? [];
  if (text !== undefined) return /^["']|[ ,]./.test(text) ? `reason=${quote(text)}` : arg;
  return /[ ,='"].*\.json$/i.test(arg) && !/^\w+ ?=|^apply /i.test(arg) ? quote(arg) : arg;
}

/** A name from Kafka as one word of a command, whatever it holds. */
export const quoted = (name: string): string => (/^\w[\w.-]*$/.test(name) ? name : quote(name));
