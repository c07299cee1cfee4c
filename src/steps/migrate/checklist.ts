import { byName } from '../../domain/names.ts';
import type { Report } from '../../domain/report.ts';
import { type Evidence, readingsOf } from '../../domain/usage.ts';
import type { Migrate } from './memo.ts';

/** Every group of either topic. One that has an offset or a member on the new topic, and no member on the old, has moved. */
export function checklistOf({ source, target, forward }: Migrate, evidence: Evidence): Report['groups'] {
  const onOld = new Map(readingsOf(evidence, source.topic).map((reading) => [reading.group, reading]));
  const onNew = new Set(readingsOf(evidence, target.topic).map(({ group }) => group));
  const shared = new Set(
    evidence.readers?.ok ? evidence.readers.value.flatMap(({ id, protocol }) => (protocol === 'share' ? id : [])) : [],
  );
  return [...new Set([...onOld.keys(), ...onNew])].sort(byName).map((id) => {
    const idle = onNew.has(id) ? 'moved' : 'stopped';
    const status = onOld.get(id)?.live ? 'reading' : idle;
    return { id, status, movable: status === 'stopped' && forward && !shared.has(id) };
  });
}

export const groupsThat = (groups: Report['groups'], ...statuses: Report['groups'][number]['status'][]): string[] =>
  groups.flatMap(({ id, status }) => (statuses.includes(status) ? id : []));
