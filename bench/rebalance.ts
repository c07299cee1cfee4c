import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { meanBy, range, sumBy } from 'es-toolkit';
import { execa } from 'execa';
import which from 'which';
import { stringify } from 'yaml';
import { withRouter } from '../sandbox/kafka/admin.ts';
import { deleteTopics, type TopicSpec } from '../sandbox/kafka/data.ts';
import { present } from '../src/domain/errors.ts';
import { bytes } from '../src/domain/wording.ts';
import { CreateTopics } from '../src/kafka/apis/topics.ts';
import { execute, generate } from './apache.ts';
import { printTable, printTarget, seconds } from './report.ts';
import { businessTopics, converse, type Stage } from './stage.ts';

const BYTES = 210e6;

/** A sixth broker joins five that hold the topics at two replicas. */
export async function rebalance(stage: Stage, seed: number): Promise<void> {
  await race(stage, 'five that each hold at least a share', eachWithAShare(seed));
  await race(stage, 'five that Kafka filled', await placedByKafkaOnFive(stage, businessTopics(seed, BYTES)));
}

async function race(stage: Stage, joined: string, topics: readonly TopicSpec[]): Promise<void> {
  let least = NaN;
  const terminal = await stage.trial(topics, async () => {
    least = (JSON.parse(await stage.steer('rebalance', '--dry-run', '--json')) as { least: { amount: number } }).least
      .amount;
    return () => stage.steer('rebalance', '--yes');
  });
  const serve = await stage.steward.serve();
  const slack = await stage.trial(topics, () => Promise.resolve(() => converse(stage.slack, 'rebalance')));
  await serve.end('SIGTERM');
  const apache = await stage.trial(topics, () =>
    Promise.resolve(async () =>
      execute(
        stage,
        await generate(
          stage,
          topics.map(({ name }) => name),
        ),
      ),
    ),
  );
  const topicctl = which.sync('topicctl', { nothrow: true })
    ? await stage.trial(topics, () => tunedTopicctl(stage))
    : undefined;

  const rows = Object.entries({
    'Steward, terminal': terminal,
    'Steward, Slack': slack,
    "Apache's tool": apache,
    'topicctl, tuned': topicctl,
  });
  const ends = ({ loads }: typeof terminal) => loads.map(({ after }) => after.bytes);
  printTable(
    `A sixth broker joins ${joined}: 20 topics of 6 partitions, 210 MB at 2 replicas. Steward's lower bound is ${bytes(least)}`,
    [
      ['', 'time', 'copied', 'brokers end at', 'short of a rack'],
      ...rows.flatMap(([name, trial]) =>
        trial
          ? [
              [
                name,
                seconds(trial.ms),
                bytes(trial.copiedBytes),
                `${bytes(Math.min(...ends(trial)))} to ${bytes(Math.max(...ends(trial)))}`,
                trial.shortOfRacks.length,
              ],
            ]
          : [],
      ),
    ],
  );
  const share = sumBy(ends(terminal), (size) => size) / 6;
  if (topicctl) printTarget('times faster than topicctl', topicctl.ms / Math.max(terminal.ms, slack.ms), 'at least', 5);
  else console.log('topicctl is not on the PATH, and is left out.');
  printTarget(
    'furthest from a fair share, in percent',
    100 * Math.max(...ends(terminal).map((size) => Math.abs(size / share - 1))),
    'at most',
    5,
  );
  printTarget('MB copied', Math.max(terminal.copiedBytes, slack.copiedBytes) / 1e6, 'at most', 71);
}

/** Only the new broker lacks anything, so that copying its 70 MB would do. */
function eachWithAShare(seed: number): TopicSpec[] {
  const topics = businessTopics(seed, BYTES, 5);
  const heldBy = (broker: number) =>
    sumBy(topics, ({ assignment, bytes = 0 }) => bytes * meanBy(assignment, (ids) => Number(ids.includes(broker))));
  return range(1, 6).every((broker) => heldBy(broker) >= (2 * BYTES) / 6) ? topics : eachWithAShare(seed + 1);
}

/** Where Kafka itself puts the topics while the sixth broker is down. Every contender then starts from that. */
async function placedByKafkaOnFive({ cluster, kafka }: Stage, specs: readonly TopicSpec[]): Promise<TopicSpec[]> {
  const names = specs.map(({ name }) => name);
  await cluster.stopBroker(6);
  const counts = { numPartitions: 6, replicationFactor: 2, assignments: [], configs: [] };
  const request = { topics: names.map((name) => ({ name, ...counts })), timeoutMs: 10_000, validateOnly: false };
  await withRouter(cluster.bootstrap, ({ send }) => send(CreateTopics, request));
  await cluster.startBroker(6);
  const { topics } = await kafka.layout(names);
  await deleteTopics(cluster.bootstrap, names);
  return specs.map((spec) => ({
    ...spec,
    assignment: present(topics.get(spec.name)).partitions.map(({ replicas }) => replicas),
  }));
}

async function tunedTopicctl({ cluster, steward }: Stage) {
  const config = {
    meta: { name: 'bench', environment: 'dev', region: 'local' },
    spec: { bootstrapAddrs: cluster.bootstrap },
  };
  await writeFile(join(steward.dir, 'cluster.yaml'), stringify(config));
  await mkdir(join(steward.dir, 'topics'), { recursive: true });
  const topicctl = (...args: string[]) =>
    execa('topicctl', [...args, '--cluster-config', 'cluster.yaml'], { cwd: steward.dir });
  await topicctl('bootstrap', '--match', '^biz-', '--placement-strategy', 'cross-rack', '-o', 'topics');
  const tuning = ['--partition-batch-size', '1000', '--sleep-loop-duration', '250ms', '--broker-throttle-mb', '10000'];
  return () => topicctl('rebalance', '--path-prefix', 'topics', ...tuning);
}
