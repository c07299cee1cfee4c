import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { Redis } from 'ioredis';
import pWaitFor from 'p-wait-for';
import { stringify } from 'yaml';
import { startRedis } from '../sandbox/redis.ts';
import { type StandInSlack, startSlack } from '../sandbox/slack/server.ts';
import { ensureTools } from '../sandbox/tools.ts';
import { type Daemon, openWorkspace, type Workspace } from '../sandbox/workspace.ts';
import { fileOf, grownCluster } from './clusters.ts';
import { printTable, printTarget, sampleUntil, seconds, timed } from './report.ts';

const PARTITIONS = { large: 200_000, small: 2000 };
const CHANNELS = { large: 'CKAFKA', small: 'CALERTS' } as const;
const WAIT = { interval: 10, timeout: 60_000 };
type Name = keyof typeof PARTITIONS;

/** On SIGUSR2 the main thread prints its longest stall since the last one. */
const REPORT_STALLS = `data:text/javascript,${encodeURIComponent(`
  import { monitorEventLoopDelay } from 'node:perf_hooks';
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  process.on('SIGUSR2', () => (console.error('stalled ' + delays.max / 1e6 + ' ms'), delays.reset()));`)}`;

const inProject = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** What a plan for 200,000 partitions does to the rest of `serve`, from the command until its files are posted. */
export async function largePlan(seed: number): Promise<void> {
  await ensureTools(['redis']);
  const workspace = openWorkspace('bench');
  const [redis, slack] = await Promise.all([startRedis(), startSlack()]);
  const serve = await startServe(workspace, seed, redis.url, slack.env);
  const probe = new Redis(redis.url);

  const aloneMs = await timed(() => cardFor(slack, 'small'));
  await filesFor(slack, 'small');
  await longestStall(serve);
  const start = performance.now();
  const sinceStart = () => performance.now() - start;
  const card = cardFor(slack, 'large').then(sinceStart);
  const files = filesFor(slack, 'large').then(sinceStart);
  const [cardMs, filesMs, besideMs, acks, pings] = await Promise.all([
    card,
    files,
    sleep(300).then(() => timed(() => cardFor(slack, 'small'))),
    sampleUntil(files, async () => (await slack.command('UBYSTANDER', '/kafka help')).ackMs),
    sampleUntil(files, () => timed(() => probe.ping())),
  ]);
  const stallMs = await longestStall(serve);
  probe.disconnect();
  await workspace.close();
  await Promise.all([slack.close(), redis.stop()]);

  printTable(
    'A rebalance of 200,000 partitions in serve. Kafka (cluster files) and Slack are stand-ins; Redis and Bolt are real',
    [
      ['until', 'time'],
      ['its card', seconds(cardMs)],
      ["its thread's files", seconds(filesMs)],
      ["another cluster's card, asked for alone, on a new thread", seconds(aloneMs)],
      ["another cluster's card, asked for meanwhile", seconds(besideMs)],
    ],
  );
  printTarget(`ms for the slowest of ${acks.length} acknowledgements`, Math.max(...acks), 'at most', 300);
  printTarget("times as long for another cluster's card, meanwhile", besideMs / aloneMs, 'at most', 2);
  // A job's passes need only these two, beside Kafka.
  printTarget("ms for the main thread's longest stall", stallMs, 'at most', 300);
  printTarget("ms for Redis's slowest answer", Math.max(...pings), 'at most', 300);
}

/** The program's own `serve` and planning threads, with cluster files where the Kafka client would be. */
async function startServe(workspace: Workspace, seed: number, redisUrl: string, env: object): Promise<Daemon> {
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
        setup: (on) =>
          on.onResolve({ filter: /\/kafka\/client\.ts$/ }, () => ({ path: inProject('bench/file-kafka.ts') })),
      },
    ],
  });
  const clusters: Record<string, object> = {};
  for (const [name, partitions] of Object.entries(PARTITIONS)) {
    await writeFile(join(dir, `${name}.json`), fileOf(grownCluster(seed, partitions)));
    clusters[name] = { brokers: [`${name}:1`], approvers: ['UAPPROVER'] };
  }
  await writeFile(join(dir, 'steward.yaml'), stringify({ redis: { url: redisUrl }, clusters }));
  const serve = workspace.start(process.execPath, ['--import', REPORT_STALLS, 'main.js', 'serve'], { ...env });
  await serve.until(() => serve.output().includes('connected to Slack'));
  return serve;
}

async function cardFor(slack: StandInSlack, cluster: Name): Promise<void> {
  const cards = () => slack.messages(CHANNELS[cluster]).length;
  const known = cards();
  await slack.command('UREQUESTER', `/kafka rebalance cluster=${cluster}`, CHANNELS[cluster]);
  await pWaitFor(() => cards() > known, WAIT);
}

const filesFor = (slack: StandInSlack, cluster: Name) =>
  pWaitFor(
    () => slack.files().some(({ channel, name }) => channel === CHANNELS[cluster] && name.endsWith('.json')),
    WAIT,
  );

async function longestStall(serve: Daemon): Promise<number> {
  const reports = () => [...serve.output().matchAll(/^stalled (\S+) ms/gm)];
  const known = reports().length;
  serve.signal('SIGUSR2');
  await serve.until(() => reports().length > known);
  return Number(reports().at(-1)?.[1]);
}
