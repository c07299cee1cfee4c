import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'es-toolkit';
import pidusage from 'pidusage';
import { pino } from 'pino';
import { defaultPolicy } from '../src/config/config.ts';
import { present } from '../src/domain/errors.ts';
import { createService } from '../src/engine/service.ts';
import { createWatch } from '../src/engine/watch.ts';
import { openStore } from '../src/redis/store.ts';
import { depopulate, FEW, MANY, PARTITIONS_EACH, populate } from './population.ts';
import { medianMs, printTable, printTarget, RUNS, seconds } from './report.ts';
import { countRequests } from './requests.ts';
import type { Stage } from './stage.ts';

const GROUPS_TOOL = 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand';
/** Two rounds, at this size. */
const IDLE_MS = 160_000;

/** A round of the watch and the evidence for a deletion, on topics of ten partitions that each have a group. */
export async function watch(stage: Stage, seed: number): Promise<void> {
  await populate(stage, range(FEW), seed);
  const few = await measure(stage, FEW);
  await populate(stage, range(FEW, MANY), seed);
  const many = await measure(stage, MANY);
  const share = await idleShare(stage);
  await depopulate(stage);

  printTable(`Reading every topic and group, median of ${RUNS}`, [
    ['groups', 'partitions', 'round', 'requests', 'evidence', 'requests', 'delete --dry-run', "Apache's tool"],
    ...[few, many].map(({ topics, round, evidence, commandMs, toolMs }) => [
      topics,
      topics * PARTITIONS_EACH,
      seconds(round.ms),
      round.requests,
      seconds(evidence.ms),
      evidence.requests,
      seconds(commandMs),
      seconds(toolMs),
    ]),
  ]);
  for (const what of ['round', 'evidence'] as const) {
    printTarget(`${what}: times faster than Apache's tool`, many.toolMs / many[what].ms, 'at least', 5);
    printTarget(
      `${what}: growth in requests at ten times the size`,
      many[what].requests / few[what].requests,
      'at most',
      1.1,
    );
  }
  printTarget('percent of a core for a serve that only watches', 100 * share, 'at most', 1);
}

/**
 * The round and the evidence run in this process, on open connections, and the evidence without its pause between two
 * readings of the end offsets. The two commands are timed as whole processes, that pause included.
 */
async function measure({ cluster, kafka, redis, steward }: Stage, topics: number) {
  const store = await openStore({ url: redis.url, prefix: `watch-${topics}` });
  const { clusterId } = await kafka.layout([]);
  const policy = defaultPolicy('demo');
  const shared = { now: Date.now, wait: () => Promise.resolve(), log: pino({ level: 'silent' }) };
  // A new watch has nothing cached, so this is the costliest round: it loads its memory and reads every setting.
  const round = () => createWatch({ ...shared, kafka, store, clusterId, onEvents: () => undefined }, policy).round();
  const clusters = [
    {
      policy,
      records: () => Promise.reject(new Error('No record is read here')),
      kafka: () => Promise.resolve(kafka),
      id: () => Promise.resolve(clusterId),
    },
  ];
  const service = createService({
    ...shared,
    clusters,
    store: () => Promise.resolve(store),
    readFile: () => Promise.resolve(''),
  });
  const plan = () => service.ask('delete shop-*', { actor: 'cli:bench', dryRun: true });
  const expectEvery = (what: string, text: string) => {
    const named = new Set(text.match(/shop-\d+/g)).size;
    if (named !== topics) throw new Error(`${what} covered ${named} of ${topics} topics:\n${text.slice(0, 500)}`);
  };
  const dryRun = async () =>
    expectEvery('The plan', (await steward.run('delete', 'shop-*', '--dry-run', '--json')).stdout);
  const describe = ['--bootstrap-server', cluster.bootstrap.join(), '--describe', '--all-groups'];

  await Promise.all([round(), plan()]);
  const result = {
    topics,
    round: { ms: await medianMs(round), requests: await countRequests(round) },
    evidence: { ms: await medianMs(plan), requests: await countRequests(plan) },
    commandMs: await medianMs(dryRun),
    toolMs: await medianMs(async () => expectEvery("Apache's tool", await cluster.tool(GROUPS_TOOL, describe))),
  };
  expectEvery('The watch', [...(await store.memory(clusterId)).readings.keys()].join());
  store.close();
  return result;
}

async function idleShare({ steward }: Stage): Promise<number> {
  const serve = await steward.serve();
  await sleep(15_000);
  const before = await pidusage(present(serve.pid));
  await sleep(IDLE_MS);
  const { ctime } = await pidusage(present(serve.pid));
  pidusage.clear();
  await serve.end('SIGTERM');
  return (ctime - before.ctime) / IDLE_MS;
}
