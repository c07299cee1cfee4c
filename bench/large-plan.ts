import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { median, range } from 'es-toolkit';
import { build } from 'esbuild';
import { Redis } from 'ioredis';
import pWaitFor from 'p-wait-for';
import { stringify } from 'yaml';
import { createTopics, deleteTopics } from '../sandbox/kafka/data.ts';
import { type Daemon, openWorkspace, type Workspace } from '../sandbox/workspace.ts';
import { present } from '../src/domain/errors.ts';
import { hasEnded, succeeded } from '../src/domain/job.ts';
import { namesOf } from '../src/domain/names.ts';
import type { Store } from '../src/engine/ports.ts';
import { openStore } from '../src/redis/store.ts';
import { fileOf, grownCluster } from './clusters.ts';
import { printTable, printTarget, RUNS, sampleUntil, seconds, timed } from './report.ts';
import { ask, type Stage } from './stage.ts';

const PARTITIONS = 200_000;
/** The job takes about as long as the large plan. */
const TOPICS_IN_JOB = 6;
const WAIT = { interval: 10, timeout: 60_000 };

type Figure = `${'plan' | 'alone' | 'beside' | 'ack' | 'ping' | 'stall'}Ms`;

/** On SIGUSR2 the main thread prints its longest stall since the last one. */
const REPORT_STALLS = `data:text/javascript,${encodeURIComponent(`
  import { monitorEventLoopDelay } from 'node:perf_hooks';
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  process.on('SIGUSR2', () => (console.error('stalled ' + delays.max / 1e6 + ' ms'), delays.reset()));`)}`;

const inProject = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** What a plan for 200,000 partitions does to the rest of `serve`, and to a job on another cluster. */
export async function largePlan(stage: Stage, seed: number): Promise<void> {
  const { slack, cluster, redis } = stage;
  const topics = range(2 * RUNS + 1).flatMap((job) =>
    range(TOPICS_IN_JOB).map((n) => ({ name: `job${job}-${n}`, assignment: [[(n % 6) + 1]] })),
  );
  await createTopics(cluster.bootstrap, topics);
  const workspace = openWorkspace('bench');
  const [serve, store] = await Promise.all([
    startServe(workspace, stage, seed),
    openStore({ url: redis.url, prefix: 'steward' }),
  ]);
  const probe = new Redis(redis.url);

  const warmUp = await prepareJob(stage, store, 0);
  await warmUp();
  const rounds: Record<Figure, number>[] = [];
  for (const round of range(RUNS)) {
    const aloneMs = await timed(await prepareJob(stage, store, 2 * round + 1));
    const job = await prepareJob(stage, store, 2 * round + 2);
    await longestStall(serve);
    const planning = timed(() => planLarge(stage));
    const [planMs, besideMs, acks, pings] = await Promise.all([
      planning,
      timed(job),
      sampleUntil(planning, async () => (await slack.command('UBYSTANDER', '/kafka help')).ackMs),
      sampleUntil(planning, () => timed(() => probe.ping())),
    ]);
    const stallMs = await longestStall(serve);
    rounds.push({ planMs, aloneMs, besideMs, ackMs: Math.max(...acks), pingMs: Math.max(...pings), stallMs });
    for (const { id } of await store.unfinished()) await slack.command('UREQUESTER', `/kafka cancel ${id}`);
    await pWaitFor(async () => (await store.unfinished()).length === 0, WAIT);
  }
  probe.disconnect();
  store.close();
  await workspace.close();
  await deleteTopics(cluster.bootstrap, namesOf(topics));

  printTable(`A rebalance of ${PARTITIONS} partitions in a file, beside a job on Kafka`, [
    ['plan and files', 'job alone', 'job meanwhile', 'slowest acknowledgement', 'longest stall', 'slowest ping'],
    ...rounds.map(({ planMs, aloneMs, besideMs, ackMs, stallMs, pingMs }) =>
      [planMs, aloneMs, besideMs, ackMs, stallMs, pingMs].map(seconds),
    ),
  ]);
  const all = (key: Figure) => rounds.map((round) => round[key]);
  printTarget('ms for the slowest acknowledgement', Math.max(...all('ackMs')), 'at most', 300);
  printTarget("ms for the main thread's longest stall", Math.max(...all('stallMs')), 'at most', 300);
  printTarget("ms for Redis's slowest answer", Math.max(...all('pingMs')), 'at most', 300);
  printTarget('times as long for the job', median(all('besideMs')) / median(all('aloneMs')), 'at most', 1.5);
}

/** The program's own `serve` and planning threads, where the cluster `large` is a file. */
async function startServe(workspace: Workspace, { cluster, redis, slack }: Stage, seed: number): Promise<Daemon> {
  const { dir } = workspace;
  await symlink(inProject('node_modules'), join(dir, 'node_modules'));
  await writeFile(join(dir, 'package.json'), '{ "type": "module" }');
  await build({
    entryPoints: [inProject('src/main.ts'), inProject('src/planning-thread.ts')],
    outdir: dir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    plugins: [
      {
        name: 'file-kafka',
        setup(on) {
          on.onResolve({ filter: /^\.\/kafka\/client\.ts$/ }, () => ({ path: inProject('bench/file-kafka.ts') }));
          on.onLoad({ filter: /help-pages\.ts$/ }, () => ({ contents: 'export const HELP_PAGES = [];' }));
        },
      },
    ],
  });
  await writeFile(join(dir, 'large.json'), fileOf(grownCluster(seed, PARTITIONS)));
  const clusters = {
    large: { brokers: ['large:1'], channels: ['CALERTS'], approvers: ['UAPPROVER'] },
    real: { brokers: cluster.bootstrap, channels: ['CKAFKA'], approvers: ['UAPPROVER'] },
  };
  await writeFile(join(dir, 'steward.yaml'), stringify({ redis: { url: redis.url }, clusters }));
  const serve = workspace.start(process.execPath, ['--import', REPORT_STALLS, 'main.js', 'serve'], { ...slack.env });
  await serve.until(() => serve.output().includes('connected to Slack'));
  return serve;
}

/** Returns what approves the job and waits for its end. */
async function prepareJob({ slack }: Stage, store: Store, number: number) {
  const { card } = await ask(slack, `scale job${number}-* replicas=2`);
  const { id } = present((await store.unfinished()).at(-1));
  await sleep(2000);
  const job = async () => present(await store.job(id));
  return async () => {
    await slack.click('UAPPROVER', card, 'Approve');
    await pWaitFor(async () => hasEnded(await job()), WAIT);
    if (!succeeded(await job())) throw new Error(`Job ${id} failed`);
  };
}

async function planLarge({ slack }: Stage): Promise<void> {
  const files = () => slack.files().filter(({ channel, name }) => channel === 'CALERTS' && name.endsWith('.json'));
  const known = files().length;
  await slack.command('UREQUESTER', '/kafka rebalance', 'CALERTS');
  await pWaitFor(() => files().length > known, WAIT);
}

async function longestStall(serve: Daemon): Promise<number> {
  const reports = () => [...serve.output().matchAll(/^stalled (\S+) ms/gm)];
  const known = reports().length;
  serve.signal('SIGUSR2');
  await serve.until(() => reports().length > known);
  return Number(reports().at(-1)?.[1]);
}
