import { setTimeout as sleep } from 'node:timers/promises';
import parseDuration from 'parse-duration';
import type { TopicSpec } from '../sandbox/kafka/data.ts';
import { present } from '../src/domain/errors.ts';
import { startProbe } from './probe.ts';
import { p99, printTable, printTarget, sampleUntil, seconds } from './report.ts';
import { businessTopics, converse, type Stage } from './stage.ts';

const QUIET_MS = 10_000;

/** Moves that their throttle holds to a couple of minutes: how true the card is, and what others feel meanwhile. */
export async function throttled(stage: Stage, seed: number): Promise<void> {
  await measure(stage, '20 topics, 600 MB', businessTopics(seed, 600e6));
  const assignment = [1, 1, 1, 1, 3, 5].map((leader) => [leader, leader + 1]);
  await measure(stage, 'one topic, 330 MB, mostly led by one broker', [{ name: 'biz-1', assignment, bytes: 330e6 }]);
}

async function measure(stage: Stage, what: string, topics: readonly TopicSpec[]): Promise<void> {
  const { slack, steward } = stage;
  const serve = await steward.serve();
  const cards: { at: number; said: string; leftMs: number }[] = [];
  function onCard(text: string): void {
    const [said, left] = /(?:about|under) (\d[^·]*?) left/.exec(text) ?? [];
    if (said) cards.push({ at: performance.now(), said, leftMs: present(parseDuration(left) ?? undefined) });
  }

  let [end, quietMs, busyMs, acks] = [NaN, NaN, NaN, [NaN]];
  await stage.trial(topics, async () => {
    const quiet = await startProbe(stage, 'biz-1');
    await sleep(QUIET_MS);
    quietMs = await quiet.stop();
    return async () => {
      const probe = await startProbe(stage, 'biz-1');
      const job = converse(slack, 'scale biz-* replicas=3 throttle=2MB/s', onCard);
      acks = await sampleUntil(job, async () => (await slack.command('UBYSTANDER', '/kafka help')).ackMs, 250);
      end = performance.now();
      busyMs = await probe.stop();
    };
  });
  await serve.end('SIGTERM');

  const shown = cards.map(({ at, said, leftMs }) => {
    const error = 100 * (leftMs / (end - at) - 1);
    return { said, trueMs: end - at, error: said.startsWith('under') ? Math.min(0, error) : error };
  });
  printTable(`Replicas 2 to 3 at 2MB/s: ${what}`, [
    ['truly left', 'the card said', 'error'],
    ...shown.map(({ trueMs, said, error }) => [seconds(trueMs), said, `${error.toFixed(0)}%`]),
  ]);
  const errors = shown.map(({ error }) => Math.abs(error));
  console.log(`A producer's p99 is ${quietMs.toFixed(0)} ms before, and ${busyMs.toFixed(0)} ms meanwhile.`);
  printTarget('percent error in the time left, at worst', errors.length > 0 ? Math.max(...errors) : NaN, 'at most', 20);
  printTarget(`ms for an acknowledgement, p99 of ${acks.length}`, p99(acks), 'at most', 300);
}
