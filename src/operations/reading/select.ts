import { Refusal } from '../../domain/errors.ts';
import { type Finding, warning } from '../../domain/findings.ts';
import { LIMITS } from '../../domain/limits.ts';
import { byName, didYouMean, isGlob, matches, matchesAny } from '../../domain/names.ts';
import { isProtected } from '../../domain/policy.ts';
import { count, list } from '../../domain/wording.ts';
import type { Terms } from '../command.ts';

export type Choice = Pick<Terms, 'policy' | 'only'> & { exclude?: readonly string[] };

/** Resolves names and globs. A glob never matches a protected topic, and one that matches nothing is refused. */
export function selectTopics(patterns: readonly string[], existing: Iterable<string>, choice: Choice): string[] {
  const names = [...existing];
  const found = patterns.flatMap((pattern) => {
    const matching = names.filter((name) => matches(pattern, name));
    const allowed = isGlob(pattern) ? matching.filter((name) => !isProtected(choice.policy, name)) : matching;
    // A retry's patterns were judged when they were first typed, and its topics may have gone since.
    if (allowed.length > 0 || choice.only) return allowed;
    if (matching.length > 0)
      throw new Refusal(`"${pattern}" matches only protected topics (${list(matching)}). Name them exactly.`);
    throw new Refusal(`No topic matches "${pattern}".${didYouMean(pattern, names)}`);
  });
  checkExclusions(names, choice);
  const selected = [...new Set(found)].filter((name) => isWanted(name, choice)).sort(byName);
  if (selected.length === 0 && !choice.only) throw new Refusal('exclude= leaves out every topic that was selected.');
  if (selected.length > LIMITS.topicsInJob) {
    throw new Refusal(
      `That is ${count(selected.length, 'topic')}, and a job can have ${count(LIMITS.topicsInJob, 'topic')}.`,
    );
  }
  return selected;
}

export const isWanted = (name: string, { exclude = [], only }: Choice): boolean =>
  !matchesAny(exclude, name) && (only?.has(name) ?? true);

export function protectedLeftOut(patterns: readonly string[], existing: Iterable<string>, choice: Choice): Finding[] {
  const spared = [...existing].filter(
    (name) =>
      matchesAny(patterns, name) &&
      !patterns.includes(name) &&
      isProtected(choice.policy, name) &&
      isWanted(name, choice),
  );
  const message = `Protected, and so matched by no glob: ${list(spared.sort(byName))}.`;
  return spared.length > 0 ? [warning('protected', undefined, message)] : [];
}

/** A mistyped exclusion would otherwise change the very topic that it was meant to spare. */
export function checkExclusions(names: readonly string[], { exclude = [], only }: Choice): void {
  const idle = exclude.find((pattern) => !only && !names.some((name) => matches(pattern, name)));
  if (idle !== undefined) throw new Refusal(`No topic matches exclude=${idle}.${didYouMean(idle, names)}`);
}
