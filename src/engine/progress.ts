import { sumBy } from 'es-toolkit';
import { updatePaces } from '../alerts/pace.ts';
import { inSyncOn, partitionKey } from '../domain/cluster.ts';
import { copiedBytes, flightsOf, type Job, RATE_SPAN_MS, type Work, withWork } from '../domain/job.ts';
import type { Seen } from '../domain/seen.ts';
import { busiestBytes, effortOf, type Lack } from '../steps/estimate.ts';
import type { Hand } from './fault.ts';

const SAMPLE_MS = 2000;

type InHand = Pick<Hand, 'job' | 'tasks'>;

/** Notes what the card's figures and the stuck alerts are later judged by. */
export function withProgress(hand: InHand, seen: Seen, tampered: boolean, now: number): Job {
  const { job } = hand;
  // Time spent waiting says nothing about the rate of copying.
  const idle = job.work.waiting || job.state !== 'running';
  return withWork(job, {
    samples: idle ? [] : withSample(hand, seen, now),
    paces: updatePaces(job.work.paces, flightsOf(job), seen, now),
    tamperedAt: tampered ? now : job.work.tamperedAt,
  });
}

/** The newest, and two older ones that take turns, so that the rate is judged over one to two spans. */
function withSample(hand: InHand, seen: Seen, now: number): Work['samples'] {
  const { samples } = hand.job.work;
  if (now - (samples.at(-1)?.at ?? -Infinity) < SAMPLE_MS) return samples;
  const sample = sampleOf(hand, seen, now);
  const [oldest = sample, middle = oldest] = samples;
  return now - middle.at < RATE_SPAN_MS ? [oldest, middle, sample] : [middle, sample, sample];
}

function sampleOf({ job, tasks }: InHand, seen: Seen, now: number): Work['samples'][number] {
  const lack = lackIn(job, seen);
  const runs = job.work.runs.flatMap((run) => {
    const task = tasks.get(run.task);
    return task ? { ...run, task } : [];
  });
  // A shrink's bytes all pass through Steward.
  const spent = sumBy(runs, (run) =>
    job.migration ? run.copiedBytes : effortOf(run.task) - busiestBytes([run.task], lack),
  );
  const inHand = runs.map(({ task }) => task);
  return {
    at: now,
    copiedBytes: copiedBytes(job),
    effort: job.work.plannedBytes + spent,
    busiest: busiestBytes(inHand, lack),
  };
}

function lackIn(job: Job, seen: Seen): Lack {
  const flights = new Map(flightsOf(job).map((flight) => [partitionKey(flight), flight]));
  return (course, target, bytes) => {
    const flight = flights.get(partitionKey(course));
    if (flight) return Math.min(bytes, flight.gapBytes / flight.added.length || 0);
    return inSyncOn(seen, course).includes(target) ? 0 : bytes;
  };
}
