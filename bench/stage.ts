import { setTimeout as sleep } from 'node:timers/promises';
import { range, sumBy } from 'es-toolkit';
import pWaitFor from 'p-wait-for';
import { startKafka } from '../sandbox/kafka/cluster.ts';
import { createTopics, deleteTopics, type TopicSpec } from '../sandbox/kafka/data.ts';
import { startRedis } from '../sandbox/redis.ts';
import { type StandInSlack, startSlack, textOf } from '../sandbox/slack/server.ts';
import { openSteward } from '../sandbox/steward.ts';
import { present } from '../src/domain/errors.ts';
import { brokerResource, ownValue, topicResource } from '../src/domain/seen.ts';
import { THROTTLE_KEYS } from '../src/domain/throttle.ts';
import { connectKafka } from '../src/kafka/client.ts';
import { surveyOf } from '../src/operations/planning/survey.ts';
import { observe } from '../src/operations/reading/observe.ts';
import { diceOf } from '../src/placement/dice.ts';
import { judge } from '../src/placement/judge.ts';
import { timed } from './report.ts';

/** Slack takes a message a second, and one command's thread would otherwise delay the next one's card. */
export const BETWEEN_CARDS_MS = 2000;

export type Stage = Awaited<ReturnType<typeof openStage>>;

/** Six brokers in three racks, Redis, the stand-in for Slack, and the built program. */
export async function openStage() {
  const [cluster, redis, slack] = await Promise.all([startKafka(), startRedis(), startSlack()]);
  const kafka = connectKafka({ brokers: cluster.bootstrap });
  const steward = openSteward({ brokers: cluster.bootstrap, redisUrl: redis.url, env: slack.env });
  const survey = async () => surveyOf(await observe(kafka), 1);

  async function untilStill(): Promise<void> {
    while ((await kafka.moves()).length > 0) await sleep(20);
  }

  /** Returns how many there were. */
  async function clearThrottles(topics: readonly string[]): Promise<number> {
    const resources = [...cluster.brokerIds.map(brokerResource), ...topics.map(topicResource)];
    const answers = await kafka.settings(resources);
    const left = resources.flatMap((resource, index) => {
      const answer = present(answers[index]);
      if (!answer.ok) throw new Error(answer.failure.message);
      const keys = THROTTLE_KEYS[resource.type].filter((key) => ownValue(answer.value, key) !== null);
      return keys.length > 0 ? { resource, settings: Object.fromEntries(keys.map((key) => [key, null])) } : [];
    });
    await kafka.configure(left);
    return sumBy(left, ({ settings }) => Object.keys(settings).length);
  }

  return {
    cluster,
    redis,
    slack,
    kafka,
    steward,
    untilStill,

    async steer(...args: string[]): Promise<string> {
      const { exitCode, stdout, stderr } = await steward.run(...args);
      if (exitCode !== 0) throw new Error(`steward ${args.join(' ')} failed:\n${stdout}\n${stderr}`);
      return stdout;
    },

    /** Makes the topics, times the contender until Kafka lists no move, and judges what it did from the outside. */
    async trial(topics: readonly TopicSpec[], prepare: () => Promise<() => Promise<unknown>>) {
      await createTopics(cluster.bootstrap, topics);
      const before = await survey();
      const contender = await prepare();
      const ms = await timed(async () => {
        await contender();
        await untilStill();
      });
      await sleep(500);
      const after = await survey();
      const pieces = [...before.pieces.values()].flat().map((piece) => ({
        ...piece,
        target: present(after.pieces.get(piece.topic)?.[piece.partition]).replicas,
      }));
      const names = topics.map(({ name }) => name);
      const settingsLeft = await clearThrottles(names);
      await deleteTopics(cluster.bootstrap, names);
      return { ms, settingsLeft, ...judge(before.sites, pieces) };
    },

    close: () => Promise.all([steward.close(), kafka.close(), slack.close(), redis.stop(), cluster.stop()]),
  };
}

/** Returns once the plan's card is in the channel. */
export async function ask(slack: StandInSlack, words: string) {
  const known = slack.messages().length;
  const newCard = () => slack.messages()[known];
  const cardMs = await timed(async () => {
    await slack.command('UREQUESTER', `/kafka ${words}`);
    await pWaitFor(() => newCard() !== undefined, { interval: 5, timeout: 30_000 });
  });
  const card = present(newCard());
  // The thread's first reply shows that the card has been recorded, and can be approved.
  while (slack.replies(card).length === 0) await sleep(5);
  return { card, cardMs };
}

/** Asks and approves as two people would, and returns once the card says that the job has ended. */
export async function converse(slack: StandInSlack, words: string, onCard?: (text: string) => void) {
  const { card, cardMs } = await ask(slack, words);
  await slack.click('UAPPROVER', card, 'Approve');
  let shown = '';
  while (!shown.includes('[Undo]')) {
    await sleep(20);
    const text = textOf(present(slack.latest(card)));
    if (text !== shown) onCard?.(text);
    shown = text;
  }
  return { cardMs };
}

/** Twenty topics of six partitions, topic n holding a share of 1/n, each with two replicas in two racks. */
export function businessTopics(seed: number, totalBytes: number, brokers = 6): TopicSpec[] {
  const { pick } = diceOf(seed);
  const ids = range(1, brokers + 1);
  const shares = sumBy(range(1, 21), (n) => 1 / n);
  return range(1, 21).map((n) => {
    const [start, shift] = [pick(ids), pick(ids)];
    const assignment = range(6).map((partition) => {
      const leader = present(ids[(start + partition) % ids.length]);
      const otherRacks = ids.filter((id) => id % 3 !== leader % 3);
      return [leader, present(otherRacks[(shift + partition) % otherRacks.length])];
    });
    return { name: `biz-${n}`, assignment, bytes: Math.round(totalBytes / shares / n) };
  });
}
