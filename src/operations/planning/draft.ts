import { partition, sum, sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { blockedSubjects, blocks, waive } from '../../domain/findings.ts';
import type { Seen } from '../../domain/seen.ts';
import type { Step } from '../../steps/kinds.ts';
import { copyBytesOf, type Outline, type Task } from '../../steps/plan.ts';
import type { Terms } from '../command.ts';

/** A plan before blockers are applied and its tasks are put in order. */
export type Draft = Pick<Outline, 'title' | 'findings'> &
  Partial<Pick<Outline, 'notes' | 'table' | 'unchanged' | 'least' | 'vacates' | 'brokers'>> & {
    tasks: Task[];
    /** Lower goes first, and supplies the canary. */
    rank?: (task: Task) => number;
  };

export const taskFor = (seen: Seen, topic: string, steps: Step[]): Task => ({
  name: topic,
  topics: [{ name: topic, id: present(seen.topics.get(topic)).id, partitions: present(seen.sizes.get(topic)).length }],
  bytes: sum(present(seen.sizes.get(topic))),
  steps,
});

/** For a change that names the replicas which are missing, and so leaves no choice of what to copy. */
export const leastPossible = (tasks: readonly Task[]): Draft['least'] => ({
  unit: 'bytes',
  amount: sumBy(tasks, copyBytesOf),
});

export function untouched(topics: readonly string[], { tasks, findings }: Pick<Draft, 'tasks' | 'findings'>): string[] {
  const others = new Set([...tasks.map(({ name }) => name), ...findings.filter(blocks).map(({ subject }) => subject)]);
  return topics.filter((topic) => !others.has(topic));
}

/**
 * A card shows only its table's first rows, so those of the tasks that will run go first, and the rest are marked. A row
 * that names no topic belongs to the one above it.
 */
export function sortOut(
  { tasks, findings, table = [] }: Pick<Draft, 'tasks' | 'findings' | 'table'>,
  { pacing }: Terms,
) {
  const blocked = blockedSubjects(waive(findings, pacing.accept));
  let owner = '';
  const [out, kept] = partition(table.slice(1), ([topic = '']) => blocked.has((owner = topic === '' ? owner : topic)));
  const marked = out.map(([topic = '', ...cells]) => [topic && `${topic} (blocked)`, ...cells]);
  return { going: tasks.filter(({ name }) => !blocked.has(name)), rows: [...table.slice(0, 1), ...kept, ...marked] };
}
