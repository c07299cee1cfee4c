import { distance } from 'fastest-levenshtein';
import naturalCompare from 'string-natural-compare';

export const isPattern = (text: string): boolean => /^[\w.*?-]{1,249}$/.test(text);

export const isGlob = (pattern: string): boolean => /[*?]/.test(pattern);

/** Only `*` and `?` are special. Not a regular expression, which a pattern with many stars would stall. */
export function matches(pattern: string, name: string): boolean {
  let star = -1;
  let resume = 0;
  let inPattern = 0;
  for (let inName = 0; inName < name.length; ) {
    if (pattern[inPattern] === '*') {
      star = inPattern++;
      resume = inName;
    } else if (pattern[inPattern] === '?' || pattern[inPattern] === name[inName]) {
      inPattern++;
      inName++;
    } else if (star >= 0) {
      inPattern = star + 1;
      inName = ++resume;
    } else return false;
  }
  return /^\**$/.test(pattern.slice(inPattern));
}

export const matchesAny = (patterns: readonly string[], name: string): boolean =>
  patterns.some((pattern) => matches(pattern, name));

/** Numbers within names count as numbers, so biz-2 comes before biz-10. Only equal names tie: biz-01 is not biz-1. */
export const byName = (a: string, b: string): number =>
  naturalCompare(a, b, { caseInsensitive: true }) || Number(a > b) - Number(a < b);

/** Up to three names that a mistyped word or glob may have meant. */
export function nearNames(word: string, names: Iterable<string>): string[] {
  const stem = word.toLowerCase().replaceAll('*', '');
  const gap = (name: string) => distance(stem, (word.endsWith('*') ? name.slice(0, stem.length) : name).toLowerCase());
  const mostGap = Math.min(stem.length - 1, Math.max(2, stem.length / 4));
  return [...names]
    .map((name) => ({ name, gap: gap(name) }))
    .filter(({ name, gap }) => gap <= mostGap || (stem.length > 2 && name.toLowerCase().includes(stem)))
    .sort((a, b) => a.gap - b.gap || byName(a.name, b.name))
    .slice(0, 3)
    .map(({ name }) => name);
}

export function didYouMean(word: string, names: Iterable<string>): string {
  const near = nearNames(word, names);
  return near.length > 0 ? ` Did you mean ${near.join(' or ')}?` : '';
}

export const namesOf = (items: readonly { name: string }[]): string[] => items.map(({ name }) => name);
