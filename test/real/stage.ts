import { mapValues, pickBy } from 'es-toolkit';
import { expect, onTestFinished, vi } from 'vitest';
import { createTopics, deleteTopics } from '../../sandbox/kafka/data.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { startSlack, textOf } from '../../sandbox/slack/server.ts';
import { openSteward } from '../../sandbox/steward.ts';
import { connectKafka } from '../../src/kafka/client.ts';
import { sharedCluster } from './cluster.ts';

export const MB = 1_000_000;
export const LEADER_RATE = 'leader.replication.throttled.rate';
export const FOLLOWER_RATE = 'follower.replication.throttled.rate';
export const LEADER_LIST = 'leader.replication.throttled.replicas';
export const FOLLOWER_LIST = 'follower.replication.throttled.replicas';
/** Kafka lets a megabyte through every ten seconds at any rate, so this holds a `heavy` topic's move for minutes. */
export const CRAWL = 'throttle=50kB/s';

export const cluster = await sharedCluster();
export const kafka = connectKafka({ brokers: cluster.bootstrap });

const PATIENCE = { timeout: 60_000, interval: 100 };
export const soon = (read) => expect.poll(read, PATIENCE);
export const eventually = (check) => vi.waitFor(check, PATIENCE);

export const light = (name, ...assignment) => ({ name, assignment, bytes: assignment.length * 20_000 });
export const heavy = (name, ...assignment) => ({ name, assignment, bytes: assignment.length * 12 * MB });

export const partitionsOf = async (name) => (await kafka.layout([name])).topics.get(name).partitions;
export const replicasOf = async (name) => (await partitionsOf(name)).map(({ replicas }) => replicas);
export const movesOf = async (name) => (await kafka.moves()).filter(({ topic }) => topic === name);
export const racksOf = (replicas) => new Set(replicas.map((broker) => broker % 3)).size;

export const isOn = async (broker, ...topics) => (await Promise.all(topics.map(replicasOf))).flat(2).includes(broker);

/** The shared cluster may hold Kafka's own topics, which a drain would otherwise move too. */
export const onlyOurs = async (...ours) => {
  const others = [...(await kafka.layout()).topics.keys()].filter((topic) => !ours.includes(topic));
  return others.length > 0 ? `exclude=${others.join()}` : '';
};

export const untilMoving = (name) =>
  eventually(async () => {
    const moves = await movesOf(name);
    expect(moves).not.toEqual([]);
    return moves;
  });

/** Every partition has that many replicas, all in sync, and nothing is moving. */
export const untilScaled = (factor, ...names) =>
  eventually(async () => {
    for (const name of names) {
      expect(await movesOf(name)).toEqual([]);
      for (const { replicas, isr } of await partitionsOf(name))
        expect([name, replicas.length, isr.length]).toEqual([name, factor, factor]);
    }
  });

export const untilInSync = () =>
  eventually(async () => {
    const partitions = [...(await kafka.layout()).topics.values()].flatMap((topic) => topic.partitions);
    expect(partitions.filter(({ replicas, isr }) => isr.length < replicas.length)).toEqual([]);
    await kafka.groups();
  });

export async function killBroker(id) {
  await cluster.killBroker(id);
  await soon(async () => (await kafka.layout([])).brokers.map((broker) => broker.id)).not.toContain(id);
}

/** A number is a broker, and a text is a topic. */
const resourceOf = (subject) => ({ type: typeof subject === 'number' ? 'broker' : 'topic', name: String(subject) });

/** The settings that are set on these brokers and topics themselves. Those with none are left out. */
export async function ownSettings(...subjects) {
  const answers = await kafka.settings(subjects.map(resourceOf));
  const own = answers.map((answer, index) => {
    if (!answer.ok) throw new Error(answer.failure.message);
    const settings = pickBy(answer.value, (setting) => setting.own);
    return [subjects[index], mapValues(settings, ({ value }) => value)];
  });
  return Object.fromEntries(own.filter(([, settings]) => Object.keys(settings).length > 0));
}

export const untilUnthrottled = (...topics) => soon(() => ownSettings(...cluster.brokerIds, ...topics)).toEqual({});

export async function configure(subject, settings) {
  await eventually(async () =>
    expect(await kafka.configure([{ resource: resourceOf(subject), settings }])).toEqual([]),
  );
}

/** Steward never raises an operator's rate, so copies to this broker lag behind the rest. */
export async function slowDown(broker) {
  await configure(broker, { [FOLLOWER_RATE]: '1000' });
  await soon(() => ownSettings(broker)).toEqual({ [broker]: { [FOLLOWER_RATE]: '1000' } });
}

/** Someone else's throttled move of a topic's first partition. */
export async function moveByHand(topic, replicas) {
  await configure(topic, { [LEADER_LIST]: '*', [FOLLOWER_LIST]: '*' });
  const [leader] = (await replicasOf(topic))[0];
  await configure(leader, { [LEADER_RATE]: '1000' });
  await soon(async () => Object.keys(await ownSettings(leader, topic))).toHaveLength(2);
  expect(await kafka.reassign([{ topic, partition: 0, replicas }])).toEqual([]);
  await untilMoving(topic);
}

/** Topics, a Redis, a Slack and the built program for one test, after which the cluster is put back as it was. */
export async function stage(topics, { settings, env, redis: redisOptions, rateLimits = false } = {}) {
  const [redis, slack] = await Promise.all([startRedis(redisOptions), startSlack({ rateLimits })]);
  const steward = openSteward({
    brokers: cluster.bootstrap,
    redisUrl: redis.url,
    cluster: settings,
    env: { ...slack.env, ...env },
  });
  onTestFinished(async () => {
    await steward.close();
    await Promise.all([redis.stop(), slack.close(), restoreCluster(topics.map(({ name }) => name))]);
    expect(slack.violations).toEqual([]);
  });
  await createTopics(cluster.bootstrap, topics);
  return { redis, slack, steward, ...conversation(slack) };
}

async function restoreCluster(topics) {
  await cluster.startController();
  await Promise.all(cluster.brokerIds.map(cluster.startBroker));
  await eventually(() => deleteTopics(cluster.bootstrap, topics));
  await Promise.all(cluster.brokerIds.map((id) => configure(id, { [LEADER_RATE]: null, [FOLLOWER_RATE]: null })));
  await untilInSync();
}

function conversation(slack) {
  /** Waits for a message with these words, and shows all the others if none comes. */
  const find = (messages, words) =>
    eventually(() => {
      const found = messages().findLast((message) => textOf(message).match(words));
      if (!found) throw new Error(`No message matches ${words}:\n\n${messages().map(textOf).join('\n\n')}`);
      return found;
    });
  const onCard = (card, words) => find(() => [slack.latest(card)], words);
  const inThread = (card, words) => find(() => slack.replies(card), words);
  const privately = (user, words) => find(() => slack.ephemerals(user), words);
  const tell = (words, user = 'UAPPROVER') => slack.command(user, `/kafka ${words}`);

  /** Returns the plan's card, once its thread shows that it can be approved. */
  async function ask(words) {
    const earlier = slack.messages().length;
    await tell(words, 'UREQUESTER');
    const card = await find(
      () => [...slack.messages().slice(earlier), ...slack.ephemerals('UREQUESTER')],
      /\[Approve]/,
    );
    await inThread(card, /\[Approve]/);
    return card;
  }

  async function begin(words) {
    const card = await ask(words);
    await slack.click('UAPPROVER', card, 'Approve');
    return card;
  }

  const summaryOf = async (card) => textOf(await inThread(card, /^(Done|Partly done|Not done|Cancelled) (in|by) /));
  return { find, onCard, inThread, privately, tell, ask, begin, summaryOf };
}
