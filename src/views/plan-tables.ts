import { sortBy } from 'es-toolkit';
import { line, type Part } from '../domain/view.ts';
import { bytes, count } from '../domain/wording.ts';
import type { Plan } from '../steps/plan.ts';
import { barsFor } from './look.ts';

export function evidenceTable({ table }: Plan, most: number): Part[] {
  if (!table) return [];
  const left = table.length - 1 - most;
  return [
    { table: table.slice(0, most + 1) },
    ...(left > 0 ? [line(`And ${count(left, 'more row')}, in the plan's file.`)] : []),
  ];
}

/** In a large cluster, the brokers that change most. Bars show bytes, or counts where no bytes move. */
export function brokerTable(brokers: Plan['brokers'], most: number): Part[] {
  const measure = (['bytes', 'replicas', 'leaders'] as const).find((key) =>
    brokers.some(({ before, after }) => before[key] !== after[key]),
  );
  if (!measure) return [];
  const barOf = barsFor(brokers.flatMap(({ before, after }) => [before[measure], after[measure]]));
  const cells = (amount: number) =>
    `${barOf(amount)} ${measure === 'bytes' ? bytes(amount) : count(amount, measure.slice(0, -1))}`;
  const changed = sortBy(brokers, [({ before, after }) => -Math.abs(after[measure] - before[measure])]);
  const rows = sortBy(changed.slice(0, most), ['id']).map(({ id, rack, before, after }) => [
    rack === undefined ? `${id}` : `${id} (${rack})`,
    cells(before[measure]),
    cells(after[measure]),
    ...(measure === 'bytes' ? [`${before.replicas} → ${after.replicas}`] : []),
  ]);
  const rest = brokers.length > most ? [line(`${count(brokers.length - most, 'other broker')} change less.`)] : [];
  return [{ table: [['Broker', 'before', 'after', ...(measure === 'bytes' ? ['replicas'] : [])], ...rows] }, ...rest];
}
