import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { groupBy, median, range, sumBy } from 'es-toolkit';
import { execa } from 'execa';
import which from 'which';
import type { Writes } from '../src/domain/kafka.ts';
import { brokerResource, topicResource } from '../src/domain/seen.ts';
import { LISTS, RATES } from '../src/domain/throttle.ts';
import { bytes } from '../src/domain/wording.ts';
import { execute } from './apache.ts';
import { startProbe } from './probe.ts';
import { printTable, printTarget, seconds } from './report.ts';
import { businessTopics, converse, type Stage } from './stage.ts';

const ROUNDS = 3;
/** One more, with a live producer. It is timed apart, since writes wake followers that would be waiting to fetch. */
const LIVE_ROUND = ROUNDS;
const WORDS = ['scale', 'biz-*', 'replicas=3'];

const UNPACED = [...WORDS, 'parallel=all', 'batch=all', 'canary=0'];
const DEFAULT_RATE = '50000000';

type Trial = Awaited<ReturnType<Stage['trial']>> & { producerMs?: number };

/** Replicas from 2 to 3, one topic at a time and all at once, each beside the least that any tool must do. */
export async function scale(stage: Stage, seed: number): Promise<void> {
  const trials: Record<string, Trial[]> = {};
  async function run(name: string, round: number, contender: (plan: string) => Promise<unknown>) {
    let producerMs: number | undefined;
    const trial = await stage.trial(businessTopics(seed + round, 200e6), async () => {
      await stage.steer(...WORDS, '--dry-run', '--out', 'plan.json');
      const probe = round === LIVE_ROUND ? await startProbe(stage, 'biz-1') : undefined;
      return async () => {
        await contender(join(stage.steward.dir, 'plan.json'));
        await stage.untilStill();
        producerMs = await probe?.stop();
      };
    });
    (trials[name] ??= []).push({ ...trial, producerMs });
  }

  // The brokers' JVMs are slow at first, which would count against whoever went first.
  await run('warm-up', 0, (plan) => bareLoop(stage, plan));
  for (const round of range(ROUNDS + 1)) {
    await run('bare loop', round, (plan) => bareLoop(stage, plan));
    await run('Steward, terminal', round, () => stage.steer(...WORDS, '--yes'));
    await run("Apache's tool", round, (plan) => execute(stage, plan, '--throttle', DEFAULT_RATE));
    await run('Steward, terminal, all at once', round, () => stage.steer(...UNPACED, '--yes'));
    const serve = await stage.steward.serve();
    await run('Steward, Slack', round, () => converse(stage.slack, WORDS.join(' ')));
    await run('Steward, Slack, all at once', round, () => converse(stage.slack, UNPACED.join(' ')));
    await serve.end('SIGTERM');
  }
  if (which.sync('kafkactl', { nothrow: true })) await run('kafkactl', LIVE_ROUND, () => kafkactl(stage));
  else console.log('kafkactl is not on the PATH, and is left out.');
  report(trials);
}

function report(trials: Record<string, Trial[]>): void {
  const ms = (name: string) => median((trials[name] ?? []).slice(0, ROUNDS).map((trial) => trial.ms));
  const most = (results: Trial[], count: (trial: Trial) => number) => Math.max(...results.map(count));
  printTable('Replicas 2 to 3: 20 topics of 6 partitions, 200 MB', [
    [
      '',
      'median',
      'runs, the last one live',
      'copied',
      'short of a rack',
      'leaders changed',
      'settings left',
      "producer's p99",
    ],
    ...Object.entries(trials).map(([name, results]) => [
      name,
      seconds(ms(name)),
      results.map((trial) => seconds(trial.ms)).join(', '),
      bytes(most(results, (trial) => trial.copiedBytes)),
      most(results, (trial) => trial.shortOfRacks.length),
      most(results, (trial) => trial.leadersChanged),
      most(results, (trial) => trial.settingsLeft),
      results.flatMap(({ producerMs }) => (producerMs ? `${Math.round(producerMs)} ms` : [])).join(),
    ]),
  ]);
  for (const name of ['Steward, terminal', 'Steward, Slack']) {
    const unpaced = `${name}, all at once`;
    printTarget(`${name}, times the bare loop`, ms(name) / ms('bare loop'), 'at most', 1.2);
    if (trials.kafkactl) printTarget(`${name}, times as fast as kafkactl`, ms('kafkactl') / ms(name), 'at least', 8);
    printTarget(`${unpaced}, times Apache's tool`, ms(unpaced) / ms("Apache's tool"), 'at most', 1.25);
    const flaws = sumBy(
      [name, unpaced].flatMap((each) => trials[each] ?? []),
      (trial) => trial.shortOfRacks.length + trial.leadersChanged + Math.abs(trial.copies - 120) + trial.settingsLeft,
    );
    printTarget(`${name}, wrong racks, leaders, copies or settings`, flaws, 'at most', 0);
  }
}

/** Is handed Steward's plan, and has no checks, no state and no clean-up. */
async function bareLoop({ kafka, cluster, untilStill }: Stage, plan: string): Promise<void> {
  const { partitions } = JSON.parse(await readFile(plan, 'utf8')) as { partitions: Writes['reassign'][] };
  const rates = { [RATES.leader]: DEFAULT_RATE, [RATES.follower]: DEFAULT_RATE };
  await kafka.configure(cluster.brokerIds.map((id) => ({ resource: brokerResource(id), settings: rates })));
  for (const [topic, moves] of Object.entries(groupBy(partitions, (move) => move.topic))) {
    await kafka.configure([
      { resource: topicResource(topic), settings: { [LISTS.leader]: '*', [LISTS.follower]: '*' } },
    ]);
    await kafka.reassign(moves);
    await untilStill();
  }
}

async function kafkactl({ cluster, steward }: Stage): Promise<void> {
  const env = { BROKERS: cluster.bootstrap.join(' '), HOME: steward.dir };
  for (const n of range(1, 21))
    await execa('kafkactl', ['alter', 'topic', `biz-${n}`, '--replication-factor', '3'], { env });
}
