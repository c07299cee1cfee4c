import { setTimeout as sleep } from 'node:timers/promises';
import { chunk, median, range } from 'es-toolkit';
import pWaitFor from 'p-wait-for';
import pidusage from 'pidusage';
import { pino } from 'pino';
import { createTopics, deleteTopics, fillTopics } from '../sandbox/kafka/data.ts';
import { defaultPolicy } from '../src/config/config.ts';
import { present } from '../src/domain/errors.ts';
import { createService } from '../src/engine/service.ts';
import { createWatch } from '../src/engine/watch.ts';
import { openStore } from '../src/redis/store.ts';
import { printTable, printTarget, seconds, timed } from './report.ts';
import { countRequests } from './requests.ts';
import type { Stage } from './stage.ts';

const GROUPS_TOOL = 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand';
const PARTITIONS_EACH = 10;
const [FEW, MANY] = [50, 500];
const RUNS = 3;
/** Two rounds, at this size. */
const IDLE_MS = 160_000;

const topicName = (n: number) => `watched-${n}`;

/** A round of the watch and the evidence for a deletion, on topics of ten partitions that each have a group. */
export async function watch(stage: Stage): Promise<void> {
  await populate(stage, range(FEW));
  const few = await measure(stage, FEW);
  await populate(stage, range(FEW, MANY));
  const many = await measure(stage, MANY);
  const share = await idleShare(stage);
  await deleteTopics(stage.cluster.bootstrap, range(MANY).map(topicName));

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

async function populate({ cluster, kafka }: Stage, numbers: readonly number[]): Promise<void> {
  const { bootstrap, brokerIds } = cluster;
  for (const some of chunk(numbers, 50)) {
    const specs = some.map((n) => ({
      name: topicName(n),
      assignment: range(PARTITIONS_EACH).map((partition) => [present(brokerIds[(n + partition) % brokerIds.length])]),
    }));
    await createTopics(bootstrap, specs);
    await fillTopics(
      bootstrap,
      specs.map(({ name }) => ({ name, bytes: 100 })),
    );
    const offsets = specs.flatMap(({ name }) =>
      range(PARTITIONS_EACH).map((partition) => ({ group: `reads-${name}`, topic: name, partition, offset: '1' })),
    );
    // On a new cluster, the first commit finds its coordinator still loading.
    await pWaitFor(async () => (await kafka.commit(offsets)).length === 0, { interval: 500, timeout: 60_000 });
  }
}

async function medianMs(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  while (times.length < RUNS) times.push(await timed(work));
  return median(times);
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
  const plan = () => service.ask('delete watched-*', { actor: 'cli:bench', dryRun: true });
  const expectEvery = (what: string, text: string) => {
    const named = new Set(text.match(/watched-\d+/g)).size;
    if (named !== topics) throw new Error(`${what} covered ${named} of ${topics} topics:\n${text.slice(0, 500)}`);
  };
  const dryRun = async () =>
    expectEvery('The plan', (await steward.run('delete', 'watched-*', '--dry-run', '--json')).stdout);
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
