import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'es-toolkit';
import { Redis } from 'ioredis';
import { present } from '../src/domain/errors.ts';
import { bytes } from '../src/domain/wording.ts';
import { printTable, printTarget, seconds } from './report.ts';
import { converse, type Stage } from './stage.ts';

/** What one topic costs in a job of 200 and in one of 2,000, through Slack with its rate limits on. */
export async function longJob(stage: Stage): Promise<void> {
  const serve = await stage.steward.serve();
  const [small, large] = [await measure(stage, 200), await measure(stage, 2000)];
  await serve.end('SIGTERM');

  printTable('Cost per topic of replicas 1 to 2, with parallel=10', [
    ['topics', 'time', 'Redis commands', 'Redis traffic', 'Slack calls', 'command to card', 'slowest acknowledgement'],
    ...[small, large].map(({ topics, ms, commands, traffic, calls, cardMs, ackMs }) => [
      topics,
      `${ms.toFixed(0)} ms`,
      commands.toFixed(1),
      bytes(traffic),
      calls.toFixed(3),
      seconds(cardMs),
      `${ackMs.toFixed(0)} ms`,
    ]),
  ]);
  for (const [name, key] of [
    ['time', 'ms'],
    ['Redis commands', 'commands'],
    ['Redis traffic', 'traffic'],
    ['Slack calls', 'calls'],
  ] as const) {
    printTarget(`${name} per topic, 2,000 over 200`, large[key] / small[key], 'at most', 1);
  }
  printTarget("breaches of Slack's limits", stage.slack.violations.length, 'at most', 0);
}

async function measure(stage: Stage, topics: number) {
  const { slack } = stage;
  const redis = new Redis(stage.redis.url);
  const counters = async () => {
    const info = await redis.info('stats');
    const read = (name: string) => Number(present(new RegExp(`${name}:(\\d+)`).exec(info)?.[1]));
    const calls = slack.calls.filter(({ method }) => method !== 'response_url').length;
    return {
      commands: read('total_commands_processed'),
      traffic: read('total_net_input_bytes') + read('total_net_output_bytes'),
      calls,
    };
  };

  const specs = range(topics).map((n) => ({ name: `many-${10_000 + n}`, assignment: [[(n % 6) + 1]] }));
  let cost = { commands: 0, traffic: 0, calls: 0, cardMs: 0, ackMs: 0 };
  const { ms, copies } = await stage.trial(specs, async () => {
    const before = await counters();
    return async () => {
      const talk = converse(slack, 'scale many-* replicas=2 parallel=10');
      const ackMs = await slowestAcknowledgement(stage, talk);
      const after = await counters();
      const perTopic = (key: keyof typeof after) => (after[key] - before[key]) / topics;
      cost = {
        commands: perTopic('commands'),
        traffic: perTopic('traffic'),
        calls: perTopic('calls'),
        ackMs,
        ...(await talk),
      };
    };
  });
  redis.disconnect();
  if (copies !== topics) throw new Error(`Only ${copies} of ${topics} topics were scaled`);
  return { topics, ms: ms / topics, ...cost };
}

/** Asks for help, which touches neither Redis nor Kafka, until the work is over. */
async function slowestAcknowledgement({ slack }: Stage, work: Promise<unknown>): Promise<number> {
  const over = work.then(() => true);
  let slowest = 0;
  while (!(await Promise.race([over, sleep(250, false)]))) {
    slowest = Math.max(slowest, (await slack.command('UBYSTANDER', '/kafka help')).ackMs);
  }
  return slowest;
}
