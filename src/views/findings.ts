import { groupBy, sortBy } from 'es-toolkit';
import { present } from '../domain/errors.ts';
import { type Finding, WAIVABLE } from '../domain/findings.ts';
import { line, type Part } from '../domain/view.ts';
import { figure, list } from '../domain/wording.ts';

const LEVELS = { blocker: 'Blocked', waived: 'Waived', warning: 'Warning' };

/** Findings that say the same are one line. Blockers and waivers come first, and no kind is hidden by another. */
export function findingLines(findings: readonly Finding[], mostOfAKind = Infinity, mostNames = 6): Part[] {
  const ranked = sortBy([...findings], [({ level }) => Object.keys(LEVELS).indexOf(level)]);
  return Object.values(groupBy(ranked, ({ level, code }) => `${level} ${code}`)).flatMap((kind) => {
    const alike = Object.values(groupBy(kind, ({ message }) => message));
    const hidden = alike.slice(mostOfAKind).flat();
    const rest = hidden.slice(0, 1).map((first) => ({ ...first, message: `${figure(hidden.length)} more like that.` }));
    return [
      ...alike.slice(0, mostOfAKind).map((same) => toLine(same, mostNames)),
      ...rest.map((more) => toLine([{ ...more, subject: undefined }], 1)),
    ];
  });
}

function toLine(same: readonly Finding[], mostNames: number): Part {
  const { level, code, message } = present(same[0]);
  const subjects = same.flatMap(({ subject }) => subject ?? []);
  const waiver = level === 'blocker' && WAIVABLE.includes(code) ? `accept=${code} waives this` : code;
  return line(
    { strong: LEVELS[level] },
    ` ${subjects.length > 0 ? `${list(subjects, mostNames)}: ` : ''}${message} (${waiver})`,
  );
}
