import { sumBy } from 'es-toolkit';
import { updatePaces } from '../alerts/pace.ts';
import { copiedBytes, flightsOf, type Job, RATE_SPAN_MS, type Work, withWork } from '../domain/job.ts';
import type { Seen } from '../domain/seen.ts';
import { effortOf } from '../steps/estimate.ts';
import { copyBytesOf } from '../steps/plan.ts';
import type { Hand } from './fault.ts';

const SAMPLE_MS = 2000;

type InHand = Pick<Hand, 'job' | 'tasks'>;

/** Notes what the card's figures and the stuck alerts are later judged by. */
export function withProgress(hand: InHand, seen: Seen, tampered: boolean, now: number): Job {
  const { job } = hand;
  // Time spent waiting says nothing about the rate of copying.
  const idle = job.work.waiting || job.state !== 'running';
  return withWork(job, {
    samples: idle ? [] : withSample(hand, now),
    paces: updatePaces(job.work.paces, flightsOf(job), seen, now),
    tamperedAt: tampered ? now : job.work.tamperedAt,
  });
}

/** The newest, and two older ones that take turns, so that the rate is judged over one to two spans. */
function withSample(hand: InHand, now: number): Work['samples'] {
  const { samples } = hand.job.work;
  if (now - (samples.at(-1)?.at ?? -Infinity) < SAMPLE_MS) return samples;
  const sample = { at: now, copiedBytes: copiedBytes(hand.job), effort: effortSpent(hand) };
  const [oldest = sample, middle = oldest] = samples;
  return now - middle.at < RATE_SPAN_MS ? [oldest, middle, sample] : [middle, sample, sample];
}

function effortSpent({ job: { work }, tasks }: InHand): number {
  const inHand = sumBy(work.runs, (run) => {
    const task = tasks.get(run.task);
    const planned = task ? copyBytesOf(task) : 0;
    // A shrink's bytes all pass through Steward.
    return task && planned > 0 ? (effortOf(task) * run.copiedBytes) / planned : run.copiedBytes;
  });
  return work.plannedBytes + inHand;
}
