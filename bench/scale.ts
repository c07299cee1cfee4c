import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy, median, range, sumBy } from 'es-toolkit';
import { execa } from 'execa';
import which from 'which';
import type { Writes } from '../src/domain/kafka.ts';
import { brokerResource, topicResource } from '../src/domain/seen.ts';
import { LISTS, RATES } from '../src/domain/throttle.ts';
import { bytes } from '../src/domain/wording.ts';
import { printTable, printTarget, seconds } from './report.ts';
import { businessTopics, converse, type Stage } from './stage.ts';

const ROUNDS = 3;
const WORDS = ['scale', 'biz-*', 'replicas=3'];

type Trial = Awaited<ReturnType<Stage['trial']>>;

/** Replicas from 2 to 3 with Steward's defaults, beside the least that any tool must do. */
export async function scale(stage: Stage, seed: number): Promise<void> {
  const trials: Record<string, Trial[]> = {};
  const run = async (name: string, round: number, prepare: Parameters<Stage['trial']>[1]) =>
    (trials[name] ??= []).push(await stage.trial(businessTopics(seed + round, 200e6, 6), prepare));

  // The brokers' JVMs are slow at first, which would count against whoever went first.
  await stage.trial(businessTopics(seed, 200e6, 6), () => bareLoop(stage));
  for (const round of range(ROUNDS)) {
    await run('bare loop', round, () => bareLoop(stage));
    await run('Steward, terminal', round, () => Promise.resolve(() => stage.steer(...WORDS, '--yes')));
    const serve = await stage.steward.serve();
    await run('Steward, Slack', round, () => Promise.resolve(() => converse(stage.slack, WORDS.join(' '))));
    await serve.end('SIGTERM');
    await sleep(4000);
  }
  if (which.sync('kafkactl', { nothrow: true })) await run('kafkactl', 0, () => Promise.resolve(() => kafkactl(stage)));
  else console.log('kafkactl is not on the PATH, and is left out.');

  const ms = (name: string) => median((trials[name] ?? []).map((trial) => trial.ms));
  const most = (results: Trial[], count: (trial: Trial) => number) => Math.max(...results.map(count));
  printTable('Replicas 2 to 3: 20 topics of 6 partitions, 200 MB', [
    ['', 'median', 'runs', 'copied', 'short of a rack', 'leaders changed'],
    ...Object.entries(trials).map(([name, results]) => [
      name,
      seconds(ms(name)),
      results.map((trial) => seconds(trial.ms)).join(', '),
      bytes(most(results, (trial) => trial.copiedBytes)),
      most(results, (trial) => trial.shortOfRacks.length),
      most(results, (trial) => trial.leadersChanged),
    ]),
  ]);
  for (const name of ['Steward, terminal', 'Steward, Slack']) {
    printTarget(`${name}, times the bare loop`, ms(name) / ms('bare loop'), 'at most', 1.2);
    const flaws = sumBy(
      trials[name] ?? [],
      (trial) => trial.shortOfRacks.length + trial.leadersChanged + Math.abs(trial.copies - 120),
    );
    printTarget(`${name}, wrong racks, leaders or copies`, flaws, 'at most', 0);
  }
}

/** Is handed Steward's plan, and has no checks, no state and no clean-up on the clock. */
async function bareLoop(stage: Stage): Promise<() => Promise<void>> {
  const { kafka, cluster, steward } = stage;
  await stage.steer(...WORDS, '--dry-run', '--out', 'plan.json');
  const { partitions } = JSON.parse(await readFile(join(steward.dir, 'plan.json'), 'utf8')) as {
    partitions: Writes['reassign'][];
  };
  const setRates = (rate: string | null) =>
    kafka.configure(
      cluster.brokerIds.map((id) => ({
        resource: brokerResource(id),
        settings: { [RATES.leader]: rate, [RATES.follower]: rate },
      })),
    );

  return async () => {
    await setRates('50000000');
    for (const [topic, moves] of Object.entries(groupBy(partitions, (move) => move.topic))) {
      await kafka.configure([
        { resource: topicResource(topic), settings: { [LISTS.leader]: '*', [LISTS.follower]: '*' } },
      ]);
      await kafka.reassign(moves);
      while ((await kafka.moves()).length > 0) await sleep(20);
    }
    void setRates(null);
  };
}

async function kafkactl({ cluster, steward }: Stage): Promise<void> {
  const env = { BROKERS: cluster.bootstrap.join(' '), HOME: steward.dir };
  for (const n of range(1, 21))
    await execa('kafkactl', ['alter', 'topic', `biz-${n}`, '--replication-factor', '3'], { env });
}
