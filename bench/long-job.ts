import { mapValues, meanBy, range } from 'es-toolkit';
import { Redis } from 'ioredis';
import { present } from '../src/domain/errors.ts';
import { bytes } from '../src/domain/wording.ts';
import { printTable, printTarget, seconds, timed } from './report.ts';
import { converse, type Stage } from './stage.ts';

const JOBS = { 'warm-up': 200, before: 200, long: 2000, after: 200 };
const COSTS = { ms: 'time', commands: 'Redis commands', traffic: 'Redis traffic', calls: 'Slack calls' } as const;

/**
 * What one topic costs in a job of 200 and in one of 2,000, through Slack with its rate limits on. Kafka itself slows
 * as it gains topics and replicas, so all the jobs share one cluster, and a short one runs on either side of the long.
 */
export async function longJob(stage: Stage): Promise<void> {
  const specs = Object.entries(JOBS).flatMap(([job, topics]) =>
    range(topics).map((n) => ({ name: `${job}-${n}`, assignment: [[(n % 6) + 1]] })),
  );
  const serve = await stage.steward.serve();
  const costs = new Map<string, Awaited<ReturnType<typeof measure>>>();
  const { copies } = await stage.trial(specs, () =>
    Promise.resolve(async () => {
      for (const [job, topics] of Object.entries(JOBS)) costs.set(job, await measure(stage, job, topics));
    }),
  );
  await serve.end('SIGTERM');
  if (copies !== specs.length) throw new Error(`Only ${copies} of ${specs.length} topics were scaled`);

  printTable('Cost per topic of replicas 1 to 2, with parallel=10', [
    ['job', 'topics', ...Object.values(COSTS), 'command to card'],
    ...[...costs].map(([job, { topics, ms, commands, traffic, calls, cardMs }]) => [
      job,
      topics,
      `${ms.toFixed(0)} ms`,
      commands.toFixed(1),
      bytes(traffic),
      calls.toFixed(3),
      seconds(cardMs),
    ]),
  ]);
  for (const [key, name] of Object.entries(COSTS)) {
    const costOf = (job: string) => present(costs.get(job))[key as keyof typeof COSTS];
    printTarget(
      `${name} per topic, 2,000 over 200`,
      costOf('long') / meanBy(['before', 'after'], costOf),
      'at most',
      1,
    );
  }
  printTarget("breaches of Slack's limits", stage.slack.violations.length, 'at most', 0);
}

async function measure({ slack, redis: { url } }: Stage, job: string, topics: number) {
  const redis = new Redis(url);
  const counters = async () => {
    const info = await redis.info('stats');
    const read = (name: string) => Number(present(new RegExp(`${name}:(\\d+)`).exec(info)?.[1]));
    return {
      commands: read('total_commands_processed'),
      traffic: read('total_net_input_bytes') + read('total_net_output_bytes'),
      calls: slack.calls.length,
    };
  };

  const before = await counters();
  let cardMs = 0;
  const ms = await timed(async () => ({ cardMs } = await converse(slack, `scale ${job}-* replicas=2 parallel=10`)));
  const after = await counters();
  redis.disconnect();
  return { topics, cardMs, ms: ms / topics, ...mapValues(after, (total, key) => (total - before[key]) / topics) };
}
