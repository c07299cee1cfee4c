import { Refusal } from '../domain/errors.ts';
import { LIMITS } from '../domain/limits.ts';
import { clip } from '../domain/wording.ts';

/** A bare word, or `key=text`. */
export type Word = { key?: string; text: string };

// A quote counts only at the edge of a word, so that an apostrophe is just a letter.
const WORD =
  /(?:([a-z][\w.-]*) ?= ?(?![a-z][\w.-]*=)|([a-z][\w.-]*) ?=)?(?:"((?:\\"|.)*?)"(?=[ ,]|$)|'(.*?)'(?=[ ,]|$)|([^ ]*)) ?/giy;

/** Undoes what keyboards, chat clients and pasting do to a command. */
export function tidy(typed: string): string {
  if (typed.length > LIMITS.commandLength) {
    throw new Refusal(`A command can have at most ${LIMITS.commandLength.toLocaleString('en')} characters.`);
  }
  return typed
    .replace(/\p{Cf}|`/gu, '')
    .replace(/[“”„‟«»]/g, '"')
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[‐‑−]/g, '-')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}

export function splitWords(typed: string): Word[] {
  return [...tidy(typed).matchAll(WORD)].flatMap(([whole, spacedKey, emptyKey, doubled, single, bare = '']) => {
    if (whole.trim() === '') return [];
    if (/^["']/.test(bare)) throw new Refusal(`The quote that starts ${clip(bare, 40)} is never closed.`);
    return { key: (spacedKey ?? emptyKey)?.toLowerCase(), text: doubled?.replaceAll('\\"', '"') ?? single ?? bare };
  });
}

/** A shell has already taken the quotes off its arguments; this puts back the ones that matter. */
export const joinArguments = (args: readonly string[]): string =>
  args
    .map((arg) => arg.replace(/^(reason=)(.*[\s"'].*)$/is, (_, key: string, text: string) => key + quote(text)))
    .join(' ');

const quote = (text: string) => `"${tidy(text).replaceAll('"', '\\"')}"`;
