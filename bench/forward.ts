import { setTimeout as sleep } from 'node:timers/promises';
import { range, sumBy } from 'es-toolkit';
import pidusage from 'pidusage';
import { deleteTopics } from '../sandbox/kafka/data.ts';
import type { Daemon } from '../sandbox/workspace.ts';
import { present } from '../src/domain/errors.ts';
import { hasEnded } from '../src/domain/job.ts';
import { openStore } from '../src/redis/store.ts';
import { startMirrorMaker } from './mirror-maker.ts';
import { createOrders, type Orders, PARTITIONS } from './orders.ts';
import { printTable, printTarget, sampleUntil, seconds, timed } from './report.ts';
import type { Stage } from './stage.ts';

const RECORDS = Number(process.env.RECORDS ?? 2_000_000);
/** About 16 kB, which is what Java's producer sends unless told otherwise. */
const USUAL_BATCH = 93;
const POLL_MS = 100;
const LONGEST_COPY_MS = 15 * 60_000;

/** For each topic, the counts to shrink it to, and how many times as fast as MirrorMaker that must be. */
const TRIALS: readonly (Orders & { targets: Record<number, number> })[] = [
  { name: 'uncompressed', records: RECORDS, codec: 'none', perBatch: USUAL_BATCH, targets: { 8: 3, 5: 1 } },
  { name: 'lz4', records: RECORDS, codec: 'lz4', perBatch: USUAL_BATCH, targets: { 8: 3 } },
  { name: 'larger', records: 4 * RECORDS, codec: 'none', perBatch: USUAL_BATCH, targets: { 8: 3 } },
  { name: 'one-to-a-batch', records: RECORDS, codec: 'none', perBatch: 1, targets: { 8: 1 } },
  // Nearly a megabyte, which is the most that Kafka takes unless told otherwise.
  { name: 'largest-batches', records: RECORDS, codec: 'none', perBatch: 5500, targets: { 8: 1, 5: 1 } },
];

/** `shrink` through `serve`, beside MirrorMaker 2. Each is timed from its first copied record to its last. */
export async function forward(stage: Stage, seed: number): Promise<void> {
  const { bootstrap } = stage.cluster;
  const results = [];
  for (const trial of TRIALS) {
    await createOrders(bootstrap, trial, seed);
    const mirrorMs = await mirror(stage, trial);
    for (const [count, times] of Object.entries(trial.targets)) {
      const what = `${trial.name}, ${PARTITIONS} to ${count}`;
      const serve = await stage.steward.serve();
      const measured = await shrink(stage, serve, trial, Number(count));
      await serve.end('SIGTERM');
      results.push({ what, times, mirrorMs, records: trial.records, ...measured });
    }
    await deleteTopics(bootstrap, [trial.name]);
  }

  printTable('Forwarding keyed records of 173 bytes', [
    ['', 'records', 'MirrorMaker 2', 'Steward', 'memory', 'slowest acknowledgement'],
    ...results.map(({ what, records, mirrorMs, ms, megabytes, ackMs }) => [
      what,
      records,
      seconds(mirrorMs),
      seconds(ms),
      `${Math.round(megabytes)} MB`,
      `${Math.round(ackMs)} ms`,
    ]),
  ]);
  for (const { what, times, mirrorMs, ms } of results)
    printTarget(`${what}, times as fast as MirrorMaker 2`, mirrorMs / ms, 'at least', times);
  printTarget('MB resident', Math.max(...results.map(({ megabytes }) => megabytes)), 'at most', 300);
  printTarget('ms for the slowest acknowledgement', Math.max(...results.map(({ ackMs }) => ackMs)), 'at most', 300);
}

/** Two cores leave a second process no room, so each is held to a fifth of the time, as if on a small machine. */
export async function manyServes(stage: Stage, seed: number): Promise<void> {
  const orders: Orders = { name: 'shared', records: RECORDS, codec: 'none', perBatch: USUAL_BATCH };
  await createOrders(stage.cluster.bootstrap, orders, seed);
  const times = [];
  for (const count of [1, 2]) {
    const serves = await Promise.all(range(count).map(() => stage.steward.serve()));
    const copied = shrink(stage, present(serves[0]), orders, 5);
    await Promise.all(serves.map((serve) => holdBack(serve, copied)));
    times.push((await copied).ms);
    await Promise.all(serves.map((serve) => serve.end('SIGTERM')));
  }
  await deleteTopics(stage.cluster.bootstrap, [orders.name]);
  printTable(`Forwarding ${RECORDS} records, ${PARTITIONS} to 5`, [['one serve', 'two'], times.map(seconds)]);
  printTarget('times as fast with two', present(times[0]) / present(times[1]), 'at least', 1.5);
}

async function holdBack(serve: Daemon, until: Promise<unknown>): Promise<void> {
  const freeze = async () => {
    serve.signal('SIGSTOP');
    await sleep(80);
    serve.signal('SIGCONT');
    return 0;
  };
  await sampleUntil(until, freeze, 20);
}

/** By the ends of the copy's partitions. Those count transaction markers too, so `isWhole` has the last word. */
async function timeCopy(
  { kafka }: Stage,
  by: Daemon,
  copy: { topic: string; count: number; records: number },
  isWhole = () => Promise.resolve(true),
) {
  const partitions = range(copy.count).map((partition) => ({ topic: copy.topic, partition }));
  const written = async () => sumBy(await kafka.offsets(partitions, 'end'), ({ offset }) => Number(offset));
  await by.until(async () => (await written()) > 0);
  return timed(() =>
    by.until(async () => {
      const done = (await written()) >= copy.records && (await isWhole());
      if (!done) await sleep(POLL_MS);
      return done;
    }, LONGEST_COPY_MS),
  );
}

async function mirror(stage: Stage, orders: Orders): Promise<number> {
  const { bootstrap } = stage.cluster;
  const { daemon, copy, close } = await startMirrorMaker(bootstrap, orders);
  const ms = await timeCopy(stage, daemon, { topic: copy, count: PARTITIONS, records: orders.records });
  await close();
  const made = [...(await stage.kafka.layout()).topics.keys()].filter((name) => /^(mm2|from)-/.test(name));
  await deleteTopics(bootstrap, made);
  return ms;
}

/** Asks and approves in Slack. */
async function begin({ slack }: Stage, serve: Daemon, words: string): Promise<void> {
  const known = slack.messages().length;
  await slack.command('UREQUESTER', `/kafka ${words}`);
  await serve.until(() => slack.messages().length > known);
  const card = present(slack.messages()[known]);
  await serve.until(() => slack.replies(card).length > 0);
  await slack.click('UAPPROVER', card, 'Approve');
}

/** Memory and acknowledgements are watched until Steward has verified the copy. */
async function shrink(stage: Stage, serve: Daemon, { name, records }: Orders, count: number) {
  const topic = `${name}-${count}-${serve.pid}`;
  const store = await openStore({ url: stage.redis.url, prefix: 'steward' });
  const latest = async () => present((await store.unfinished()).at(-1));
  const isWhole = async () => sumBy(await store.lanes((await latest()).id), (lane) => lane.records) === records;
  await begin(stage, serve, `shrink ${name} partitions=${count} to=${topic} throttle=off`);
  const copying = timeCopy(stage, serve, { topic, count, records }, isWhole);
  const verified = copying.then(async () => {
    while ((await latest()).work.runs[0]?.report?.stage.match(/copy|verify/)) await sleep(POLL_MS);
    const { report } = present((await latest()).work.runs[0]);
    if (report?.stage !== 'soak') throw new Error(`The copy was not verified: ${report?.text}`);
  });
  const [ms, acks, sizes] = await Promise.all([
    copying,
    sampleUntil(verified, async () => (await stage.slack.command('UBYSTANDER', '/kafka help')).ackMs, 250),
    sampleUntil(verified, async () => (await pidusage(present(serve.pid))).memory / 1e6, 50),
  ]);

  const { id } = await latest();
  await stage.slack.command('UAPPROVER', `/kafka cancel ${id}`);
  await serve.until(async () => hasEnded(await store.job(id)));
  store.close();
  pidusage.clear();
  await deleteTopics(stage.cluster.bootstrap, [topic]);
  return { ms, megabytes: Math.max(...sizes), ackMs: Math.max(...acks) };
}
