import { range, sumBy } from 'es-toolkit';
import { expect, it } from 'vitest';
import { simulate } from './simulation.ts';

// `npm run soak` widens these.
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);
const SEEDS = Number(process.env.SEEDS ?? 12);

it('keeps every promise through random jobs, clicks, faults and crashes', { timeout: SEEDS * 60_000 }, async () => {
  const jobs = [];
  for (const seed of range(FIRST_SEED, FIRST_SEED + SEEDS)) jobs.push(...(await simulate(seed, 30)));
  // A simulation in which little happens would prove little.
  expect(sumBy(jobs, ({ tally }) => tally.done)).toBeGreaterThan(SEEDS);
});
