import { setTimeout as sleep } from 'node:timers/promises';
import { median } from 'es-toolkit';
import { alignTable } from '../src/domain/view.ts';

export const RUNS = 3;

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;

export const p99 = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.99)] ?? NaN;

export async function medianMs(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  while (times.length < RUNS) times.push(await timed(work));
  return median(times);
}

export function printTable(title: string, rows: readonly (readonly (string | number)[])[]): void {
  console.log(`\n${title}\n${alignTable(rows.map((row) => row.map(String))).join('\n')}`);
}

/** A missed target also fails the command. */
export function printTarget(what: string, value: number, bound: 'at most' | 'at least', target: number): void {
  const met = bound === 'at most' ? value <= target : value >= target;
  console.log(`${met ? 'met   ' : 'MISSED'} ${what}: ${Number(value.toFixed(3))} (${bound} ${target})`);
  if (!met) process.exitCode = 1;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function sampleUntil(
  work: Promise<unknown>,
  sample: () => Promise<number>,
  everyMs = 25,
): Promise<number[]> {
  const over = work.then(() => true);
  const samples: number[] = [];
  while (!(await Promise.race([over, sleep(everyMs, false)]))) samples.push(await sample());
  return samples;
}
