import { range } from 'es-toolkit';
import fc from 'fast-check';
import { expect } from 'vitest';
import { Refusal, Unreachable } from '../../src/domain/errors.ts';
import { eventsOf } from '../../src/domain/events.ts';
import { hasEnded } from '../../src/domain/job.ts';
import { LISTS, RATES } from '../../src/domain/throttle.ts';
import { reassignsOf } from '../../src/steps/plan.ts';
import { APPROVER, Crash, createWorld, HOUR, MB, MINUTE, REQUESTER, SECOND } from './world.ts';

const TOPICS = ['a', 'b', 'c', 'd'];
const BROKERS = range(1, 6);
const same = (a, b) => String(a) === String(b);

/** Jobs, clicks, faults and crashes at random, with the promises checked at every write and again at the end. */
export async function simulate(seed: number, events: number) {
  const draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 40 * events + 200 });
  const pick = (choices) => choices[draws.pop() % choices.length];
  const spec = (name) => {
    const [first, replicas] = [pick(BROKERS), pick([1, 2, 3])];
    const assignment = range(pick([1, 2, 5])).map((partition) =>
      range(replicas).map((n) => ((first + partition + n) % 5) + 1),
    );
    const settings = pick([
      {},
      { 'unclean.leader.election.enable': 'true' },
      { [LISTS.leader]: '*' },
      { [LISTS.follower]: '8:1' },
    ]);
    return { name, assignment, settings, bytes: pick([0, 20, 900, 4000]) * MB, inbound: pick([0, 0, MB]) };
  };
  const policy = { brokerGraceMs: 2 * MINUTE, stuckAfterMs: MINUTE };
  const world = await createWorld({
    racks: [...'abcab'],
    topics: TOPICS.map(spec),
    staleMs: pick([0, 20, 300]),
    policy,
  });
  const { cluster, store } = world;
  cluster.brokers.get(pick(BROKERS)).settings[RATES[pick(['leader', 'follower'])]] = String(pick([30, 50, 500]) * MB);
  cluster.advance(SECOND);
  const settings = cluster.allSettings();
  const meddled = new Set();
  let lastJob = 0;
  const diary = [];
  const jobs = () => Promise.all(range(lastJob).map((index) => store.job(index + 1)));

  const broken = [];
  let crashIn = Infinity;
  world.beforeWrite = async (call, items) => {
    if (call === 'reassign') for (const item of items) broken.push(...(await judgeMove(world, await jobs(), item)));
  };
  world.afterWrite = (call) => {
    if (--crashIn !== 0) return;
    // It will be posted again, and only that copy can be edited.
    if (call === 'post') world.chat.messages.at(-1).view = { parts: [] };
    throw new Crash();
  };

  const say = async (words, actor) => {
    await world.ask(words, actor).catch((error) => {
      if (!(error instanceof Refusal || error instanceof Unreachable)) throw error;
    });
    lastJob = Math.max(lastJob, ...(await store.unfinished()).map(({ id }) => id));
    return `${actor}: ${words}`;
  };
  const job = () => Math.max(1, lastJob - pick([0, 0, 0, 1, 2]));
  const options = () =>
    pick(['', 'parallel=all canary=0', 'batch=1 pause=20s', 'throttle=20MB/s', 'until=1m', 'accept=lagging']);
  const scale = () =>
    say(
      `scale ${pick(['*', '*', 'a b', 'c'])} ${pick(['replicas=1', 'replicas=2', 'replicas=3', 'replicas=4', 'partitions=6 replicas=3'])} ${options()}`,
      REQUESTER,
    );
  const approve = () => say(`approve ${job()}`, APPROVER);
  const happenings = {
    scale,
    'scale and approve': async () => `${await scale()}; ${await say(`approve ${lastJob || 1}`, APPROVER)}`,
    approve,
    'go back': async () =>
      `${await say(`${pick(['undo', 'retry'])} ${job()}`, REQUESTER)}; ${await say(`approve ${lastJob || 1}`, APPROVER)}`,
    async reshape() {
      const words = pick([
        'rebalance',
        'elect',
        `drain ${pick(BROKERS)}`,
        `drain ${pick(BROKERS)} urgent=yes reason=fire`,
      ]);
      return `${await say(words, REQUESTER)}; ${await say(`approve ${lastJob || 1}`, APPROVER)}`;
    },
    'approve wrongly': () => say(`approve ${job()}`, pick([REQUESTER, 'UBYSTANDER'])),
    steer: () =>
      say(
        pick([
          `cancel ${job()}`,
          `pause ${job()}`,
          `resume ${job()}`,
          `skip ${job()} ${pick(TOPICS)}`,
          `throttle ${job()} ${pick([25, 90])}MB/s`,
        ]),
        APPROVER,
      ),
    kill: () => cluster.kill(pick(BROKERS)),
    revive: () => BROKERS.map((id) => cluster.start(id)).length,
    controller: () => (cluster.controllerUp = pick([true, true, false])),
    slack: () => (world.chat.fault = pick([undefined, new Unreachable('Slack is away')])),
    crash: () => (crashIn = pick(range(1, 9))),
    recreate() {
      const topic = spec(pick(TOPICS));
      cluster.createTopic(topic);
      meddled.add(topic.name);
      delete settings[topic.name];
      if (Object.keys(topic.settings).length > 0) settings[topic.name] = topic.settings;
      // Kafka has no compare-and-set, so a change within the time that reads trail is beyond anyone.
      cluster.advance(SECOND);
    },
  };
  const weighted = [
    ...Object.keys(happenings),
    'scale and approve',
    'scale and approve',
    'steer',
    'steer',
    'revive',
    'crash',
    'go back',
    'reshape',
  ];

  try {
    for (const event of range(events)) {
      const name = pick(weighted);
      diary.push(`${event} ${name}: ${await happenings[name]()}`);
      await world.runFor(pick([50, 700, 3 * SECOND, 20 * SECOND, MINUTE]));
      expect([...broken, ...cluster.harms]).toEqual([]);
      expect([...cluster.topics.keys()].sort()).toEqual(TOPICS);
    }
    happenings.revive();
    Object.assign(cluster, { controllerUp: true });
    world.chat.fault = undefined;
    await world.runUntil(async () => {
      for (const { id, state } of await jobs()) {
        if (['paused', 'proposed', 'draft'].includes(state))
          await say(`${state === 'paused' ? 'resume' : 'cancel'} ${id}`, APPROVER);
      }
      return (
        (await jobs()).every(hasEnded) &&
        !(await store.hasWork('model')) &&
        (await store.unsent()).length === 0 &&
        cluster.moving().length === 0
      );
    }, 3 * HOUR);

    expect([...broken, ...cluster.harms]).toEqual([]);
    expect(cluster.allSettings()).toEqual(settings);
    await judgeEnd(world, await jobs(), meddled);
    return jobs();
  } catch (error) {
    error.message = `Seed ${seed}: ${error.message}\n${diary.join('\n')}`;
    throw error;
  } finally {
    world.close();
  }
}

/** The promises that one move breaks. */
async function judgeMove({ cluster, store }, jobs, { topic: name, partition, replicas }) {
  const owner = jobs.find(({ work }) =>
    work.runs.some(({ flights }) => flights.some((flight) => flight.topic === name)),
  );
  if (owner?.approver !== APPROVER) return [`${name} was written to with no approved job`];
  const topic = cluster.topics.get(name);
  const task = (await store.plan(owner.id)).tasks.find((planned) => planned.name === name);
  const planned = reassignsOf(task).some(
    ({ from, to }) => same(to[partition], replicas) || same(from[partition], replicas),
  );
  const state = topic.partitions[partition];
  const added = (replicas ?? []).filter((id) => !state.replicas.includes(id));
  const copiers = jobs.filter(({ work }) =>
    work.runs.some(({ flights }) => flights.some(({ from, to }) => to.some((id) => !from.includes(id)))),
  );
  const rules = {
    'was not in the plan': replicas === null || planned,
    'went to a namesake': task.topics[0].id === topic.id,
    'came before the snapshot': (await store.snapshot(owner.id)) !== undefined,
    'was not throttled': added.every(
      (id) =>
        cluster.rateOn('follower', topic, partition, id) <=
        Math.max(...copiers.map(({ throttle }) => throttle)) + 5 * MB,
    ),
    'was beside another job':
      added.length === 0 ||
      copiers.length === 1 ||
      owner.pacing.urgent ||
      owner.work.runs.some((run) => run.sent?.tries > 1),
    'left no replica in sync': replicas === null || added.length > 0 || replicas.some((id) => state.isr.includes(id)),
  };
  return Object.keys(rules)
    .filter((rule) => !rules[rule])
    .map((rule) => `job ${owner.id}'s move of ${name}-${partition} ${rule}`);
}

async function judgeEnd(world, jobs, meddled) {
  const lastWord = new Map();
  for (const job of jobs.filter(({ startedAt }) => startedAt !== undefined)) {
    expect(await world.summary(job.id)).toMatch(/^(Done|Partly done|Not done|Cancelled) /);
    const { tasks } = await world.store.plan(job.id);
    for (const { at, task, outcome, detail, stepsStarted } of eventsOf(await world.store.events(job.id), 'finished')) {
      const { name } = tasks[task];
      // A task that found its topic changed by a rival job leaves that job the last word.
      if (stepsStarted > 0 && !detail?.includes('someone else arranged') && at >= (lastWord.get(name)?.at ?? 0))
        lastWord.set(name, { at, outcome, detail, steps: reassignsOf(tasks[task]) });
    }
  }
  for (const [name, { outcome, detail, steps }] of lastWord) {
    if (meddled.has(name) || steps.length === 0) continue;
    const ends = outcome === 'done' ? [steps.at(-1).to] : steps.flatMap(({ from, to }) => [from, to]);
    const halfway = world.cluster
      .replicas(name)
      .filter((replicas, partition) => !ends.some((end) => same(end[partition] ?? replicas, replicas)));
    expect(halfway, `${name} after being ${outcome}: ${detail}`).toEqual([]);
  }
  expect(world.alerts().filter((alert) => alert.includes('Alert: job'))).toEqual([]);
}
