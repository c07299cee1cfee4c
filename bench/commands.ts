import { setTimeout as sleep } from 'node:timers/promises';
import { difference, medianBy, range } from 'es-toolkit';
import pWaitFor from 'p-wait-for';
import { textOf } from '../sandbox/slack/server.ts';
import { PROGRAM } from '../sandbox/steward.ts';
import { present } from '../src/domain/errors.ts';
import { clip } from '../src/domain/wording.ts';
import { COMMANDS } from '../src/operations/registry.ts';
import { openStore } from '../src/redis/store.ts';
import { asShipped, generate } from './apache.ts';
import { depopulate, FEW, MANY, PARTITIONS_EACH, populate, topicName } from './population.ts';
import { p99, printTable, printTarget, sampleUntil, seconds, timed } from './report.ts';
import { ask, BETWEEN_CARDS_MS, type Stage } from './stage.ts';
import { timeStarts } from './starts.ts';

const SCALE = 'scale shop-* replicas=2';
const CARDS = 7;
const WATCHING = { interval: 500, timeout: 180_000 };

const LOOKS = ['help', 'status', 'history', 'topics', 'describe shop-1', 'brokers', 'lag', 'health'].concat(
  'advise shop-1',
  'doctor',
  'snapshot',
);
const plans = (done: number, cancelled: number) => [
  SCALE,
  'rebalance tolerance=1%',
  'drain 6',
  'elect',
  'apply proposed.json',
  'shrink shop-1 partitions=5 accept=skew',
  'delete shop-* accept=recent-writes',
  'purge shop-* before=1',
  'offsets reads-shop-1 shop-1 to=earliest',
  'create new-shop partitions=12 replicas=3',
  'config shop-* max.message.bytes=3000000',
  'abort shop-*',
  'unthrottle',
  `undo ${done}`,
  `retry ${cancelled}`,
];
const steering = (job: number) =>
  ['approve $', 'throttle $ 10MB/s', 'skip $ shop-1', 'pause $', 'resume $', 'cancel $'].map((words) =>
    words.replace('$', String(job)),
  );

const nameOf = (words: string) => present(words.split(' ')[0]);

type Answer = { ms: number; text: string };
type Row = { words: string; terminal: Answer; slack: Answer };

/** Every command until its answer or its plan, on a small cluster and on one of ten times the size. */
export async function commands(stage: Stage, seed: number): Promise<void> {
  await populate(stage, range(FEW), seed);
  const alert = await raiseAlert(stage);
  const few = await measure(stage, FEW, alert);
  await populate(stage, range(FEW, MANY), seed);
  const many = await measure(stage, MANY, alert);
  await depopulate(stage);

  const sizes = [FEW, MANY].map((topics) => topics * PARTITIONS_EACH);
  printTable(`Each command once, on ${sizes.join(' and on ')} partitions`, [
    ['', ...sizes.flatMap((size) => [`terminal, ${size}`, `Slack, ${size}`]), 'the last answer'],
    ...many.rows.map((large, index) => [
      nameOf(large.words),
      ...[present(few.rows[index]), large].flatMap(({ terminal, slack }) => [seconds(terminal.ms), seconds(slack.ms)]),
      clip(large.slack.text.replaceAll('\n', ' '), 70),
    ]),
  ]);
  printTable('Medians', [
    [
      'partitions',
      'scale, to its card',
      "Apache's --generate",
      'in a tuned JVM',
      'node -e 0',
      'steward help',
      'steward topics',
    ],
    ...[few, many].map(({ cardMs, generateMs, tunedMs, nodeMs, helpMs, topicsMs }, index) => [
      present(sizes[index]),
      ...[cardMs, generateMs, tunedMs, nodeMs, helpMs, topicsMs].map((ms) => `${ms.toFixed(0)} ms`),
    ]),
  ]);
  const timedNames = many.rows.map(({ words }) => nameOf(words));
  printTarget(
    'commands left out',
    difference(
      COMMANDS.map(({ name }) => name),
      timedNames,
    ).length,
    'at most',
    0,
  );
  printTarget("a card, times as fast as Apache's --generate", many.generateMs / many.cardMs, 'at least', 5);
  printTarget('the same, with that tool in a tuned JVM', many.tunedMs / many.cardMs, 'at least', 5);
  printTarget(`ms for an acknowledgement meanwhile, p99 of ${many.acks.length}`, p99(many.acks), 'at most', 300);
  printTarget('help, times node -e 0', few.helpMs / few.nodeMs, 'at most', 3);
  printTarget('topics, times node -e 0', few.topicsMs / few.nodeMs, 'at most', 6);
}

/** Gives snooze its work, by adding a partition behind Steward's back. Returns the alert's number. */
async function raiseAlert({ steward, kafka, redis }: Stage): Promise<number> {
  const topic = topicName(0);
  const [serve, store] = await Promise.all([steward.serve(), openStore({ url: redis.url, prefix: 'steward' })]);
  const { clusterId } = await kafka.layout([]);
  const memory = () => store.memory(clusterId);
  await pWaitFor(async () => (await memory()).topics.has(topic), WATCHING);
  const { lastAlert } = (await memory()).round;
  await kafka.addPartitions([{ topic, count: PARTITIONS_EACH + 1, added: [[1]] }]);
  await pWaitFor(async () => (await memory()).round.lastAlert > lastAlert, WATCHING);
  store.close();
  await serve.end('SIGTERM');
  return lastAlert + 1;
}

async function measure(stage: Stage, topics: number, alert: number) {
  const { steward, slack } = stage;
  const [nodeMs = NaN, helpMs = NaN, topicsMs = NaN] = await timeStarts(
    steward.dir,
    ['-e', '0'],
    [PROGRAM, 'help'],
    [PROGRAM, 'topics'],
  );
  const [serve, store] = await Promise.all([steward.serve(), openStore({ url: stage.redis.url, prefix: 'steward' })]);
  const newest = async () => present((await store.unfinished()).at(-1)).id;
  async function withdrawPlans() {
    for (const { id } of await store.unfinished()) await stage.steer('cancel', String(id));
    // Their threads would otherwise still be posting while the next command is timed.
    await pWaitFor(async () => (await store.unsent()).length === 0, WATCHING);
    await sleep(BETWEEN_CARDS_MS);
  }

  const rows: Row[] = [];
  // Gives undo a job: the one before the two that are steered.
  await stage.steer('config', 'shop-*', `max.message.bytes=${2e6 + topics}`, '--yes');
  const jobs: number[] = [];
  for (const _ of ['terminal', 'Slack']) {
    await ask(slack, `${SCALE} at=2h`);
    jobs.push(await newest());
  }
  const [first, second] = [present(jobs[0]), present(jobs[1])];
  for (const [index, words] of steering(first).entries()) {
    const terminal = await (nameOf(words) === 'resume' ? untilItSpeaks : inTerminal)(stage, `${words} --yes`);
    rows.push({ words, terminal, slack: await inSlack(stage, present(steering(second)[index]), 'UAPPROVER') });
  }
  for (const words of [...LOOKS, `snooze ${alert}`])
    rows.push({ words, terminal: await inTerminal(stage, words), slack: await inSlack(stage, words, 'UAPPROVER') });
  await withdrawPlans();
  const names = range(topics).map(topicName);
  await generate(stage, names);
  for (const words of plans(first - 1, first)) {
    rows.push({ words, terminal: await inTerminal(stage, `${words} --dry-run`), slack: await inSlack(stage, words) });
    await withdrawPlans();
  }

  const race = await raceForCards(stage, names, withdrawPlans);
  store.close();
  await serve.end('SIGTERM');
  return { rows, nodeMs, helpMs, topicsMs, ...race };
}

/** Steward and Apache's tool take turns to plan, and a bystander asks for help while a drain is planned. */
async function raceForCards(stage: Stage, topics: readonly string[], withdrawPlans: () => Promise<void>) {
  const { slack } = stage;
  const help = async () => (await slack.command('UBYSTANDER', '/kafka help')).ackMs;
  const rounds: Record<'card' | 'shipped' | 'tuned', number>[] = [];
  const acks: number[] = [];
  for (const _ of range(CARDS)) {
    const shipped = await timed(() => generate(stage, topics, asShipped));
    const tuned = await timed(() => generate(stage, topics));
    rounds.push({ shipped, tuned, card: (await ask(slack, SCALE)).cardMs });
    await withdrawPlans();
    acks.push(...(await sampleUntil(ask(slack, 'drain 6'), help)));
    await withdrawPlans();
  }
  const middle = (runner: keyof (typeof rounds)[number]) => medianBy(rounds, (round) => round[runner]);
  return { acks, cardMs: middle('card'), generateMs: middle('shipped'), tunedMs: middle('tuned') };
}

async function inTerminal({ steward }: Stage, words: string): Promise<Answer> {
  const { durationMs, stdout, stderr, exitCode } = await steward.run(...words.split(' '));
  if (exitCode !== 0 && exitCode !== 1) console.log(`steward ${words}: ${stderr}`);
  return { ms: durationMs, text: stdout };
}

/** `resume` stays with its job, however long that has to wait. */
async function untilItSpeaks({ steward }: Stage, words: string): Promise<Answer> {
  const daemon = steward.start(...words.split(' '));
  const ms = await timed(() => daemon.until(() => daemon.output() !== ''));
  await daemon.end('SIGTERM');
  return { ms, text: daemon.output() };
}

/** Until a card in the channel, or a private answer. */
async function inSlack({ slack }: Stage, words: string, user: 'UREQUESTER' | 'UAPPROVER' = 'UREQUESTER') {
  const [cards, answers] = [slack.messages().length, slack.ephemerals(user).length];
  const answer = () => slack.messages()[cards] ?? slack.ephemerals(user)[answers];
  const ms = await timed(async () => {
    await slack.command(user, `/kafka ${words}`);
    await pWaitFor(() => answer() !== undefined, { interval: 5, timeout: 30_000 });
  });
  return { ms, text: textOf(present(answer())) };
}
