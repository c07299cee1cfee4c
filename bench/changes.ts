import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'es-toolkit';
import pWaitFor from 'p-wait-for';
import { fillTopics } from '../sandbox/kafka/data.ts';
import { present } from '../src/domain/errors.ts';
import { hasEnded, succeeded } from '../src/domain/job.ts';
import { brokerResource, topicResource } from '../src/domain/seen.ts';
import type { Store } from '../src/engine/ports.ts';
import { openStore } from '../src/redis/store.ts';
import { depopulate, FEW, MANY, PARTITIONS_EACH, populate } from './population.ts';
import { printTable, seconds, timed } from './report.ts';
import { ask, BETWEEN_CARDS_MS, type Stage } from './stage.ts';

const PARTITIONS = 12;
const BYTES = 12e6;
const WAIT = { interval: 10, timeout: 300_000 };

type Through = 'terminal' | 'Slack';

/** Runs a change to its end, and returns its job's number. */
type Run = (words: string, label?: string) => Promise<number>;

/** Each change from its command to its job's end, on a small cluster and on one of ten times the size. */
export async function changes(stage: Stage, seed: number): Promise<void> {
  const store = await openStore({ url: stage.redis.url, prefix: 'steward' });
  const columns: { heading: string; times: Map<string, number> }[] = [];
  for (const numbers of [range(FEW), range(FEW, MANY)]) {
    await populate(stage, numbers, seed);
    const partitions = (present(numbers.at(-1)) + 1) * PARTITIONS_EACH;
    for (const through of ['terminal', 'Slack'] as const) {
      const times = await measure(stage, store, through, `${through}-${partitions}`);
      columns.push({ heading: `${through}, ${partitions}`, times });
    }
  }
  store.close();
  await depopulate(stage);
  printTable('Each change once, to its end', [
    ['', ...columns.map(({ heading }) => heading)],
    ...[...present(columns[0]).times.keys()].map((label) => [
      label,
      ...columns.map(({ times }) => (times.has(label) ? seconds(present(times.get(label))) : '')),
    ]),
  ]);
}

async function measure(stage: Stage, store: Store, through: Through, topic: string) {
  const serve = through === 'Slack' ? await stage.steward.serve() : undefined;
  const times = new Map<string, number>();
  const run: Run = async (words, label = present(words.split(' ')[0])) => {
    await sleep(2 * BETWEEN_CARDS_MS);
    let id = 0;
    const change = () => (serve ? inSlack(stage, store, words) : inTerminal(stage, words, topic));
    times.set(label, await timed(async () => (id = await change())));
    if (!succeeded(await store.job(id))) throw new Error(`${words} did not succeed`);
    return id;
  };
  await liveAndDie(stage, topic, run, through);
  await serve?.end('SIGTERM');
  return times;
}

async function inTerminal(stage: Stage, words: string, topic: string): Promise<number> {
  const confirm = /^(purge|delete)/.test(words) ? ['--confirm', `${topic}:${PARTITIONS}`] : [];
  const answer = await stage.steer(...words.split(' '), '--yes', '--json', ...confirm);
  return (JSON.parse(answer) as { job: number }).job;
}

async function inSlack({ slack }: Stage, store: Store, words: string): Promise<number> {
  await ask(slack, words);
  const { id, confirm } = present((await store.unfinished()).at(-1));
  await slack.command('UAPPROVER', `/kafka approve ${id} ${confirm ? `confirm=${confirm}` : ''}`);
  await pWaitFor(async () => hasEnded(await store.job(id)), WAIT);
  return id;
}

/** One topic's life, in which each command finds something to do. */
async function liveAndDie(stage: Stage, topic: string, run: Run, through: Through): Promise<void> {
  const { kafka, cluster } = stage;
  const partitions = range(PARTITIONS).map((partition) => ({ topic, partition }));
  const moveTo = (replicas: number[]) => kafka.reassign(partitions.map((at) => ({ ...at, replicas })));

  await run(`create ${topic} partitions=${PARTITIONS} replicas=2`);
  await fillTopics(cluster.bootstrap, [{ name: topic, bytes: BYTES }]);
  await run(`config ${topic} max.message.bytes=3000000`);
  await run(`undo ${await run(`scale ${topic} replicas=3`)}`);

  const postponed = await inTerminal(stage, `scale ${topic} replicas=3 at=2h`, topic);
  await stage.steward.run('cancel', String(postponed));
  await run(`retry ${postponed}`);
  if (through === 'terminal') {
    await stage.steer('scale', topic, 'replicas=4', '--dry-run', '--out', 'four.json');
    await run('apply four.json');
  }

  await moveTo([1, 2]);
  await stage.untilStill();
  await run(`elect ${topic}`);
  await run(`rebalance ${topic}`);
  await run(`undo ${await run('drain 6')}`, 'undo of the drain');

  // Someone else's move, which its throttle keeps from ending. Kafka lets the first ten megabytes or so through.
  await fillTopics(cluster.bootstrap, [{ name: topic, bytes: 4 * BYTES }]);
  await moveTo([1, 2]);
  await stage.untilStill();
  await kafka.configure([
    { resource: topicResource(topic), settings: { 'follower.replication.throttled.replicas': '*' } },
    { resource: brokerResource(3), settings: { 'follower.replication.throttled.rate': '1' } },
  ]);
  await sleep(1000);
  await moveTo([1, 3]);
  await run(`abort ${topic}`);
  await run('unthrottle');

  await kafka.commit(partitions.map((at) => ({ ...at, group: `reads-${topic}`, offset: '0' })));
  await run(`offsets reads-${topic} ${topic} to=latest`);
  await run(`purge ${topic} before=10 grace=0s`);
  await run(`delete ${topic} grace=0s accept=recent-writes`);
}
