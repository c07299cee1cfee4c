import { randomUUID } from 'node:crypto';
import { range } from 'es-toolkit';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { startRedis } from '../../sandbox/redis.ts';
import { defaultPolicy } from '../../src/config/config.ts';
import { Unreachable } from '../../src/domain/errors.ts';
import { hasEnded } from '../../src/domain/job.ts';
import { expirePlans } from '../../src/engine/jobs.ts';
import { createNotifier } from '../../src/engine/notify.ts';
import { createPass } from '../../src/engine/pass.ts';
import { createService } from '../../src/engine/service.ts';
import { createWatch } from '../../src/engine/watch.ts';
import { watchMoves } from '../../src/engine/watch-moves.ts';
import { openStore } from '../../src/redis/store.ts';
import { connectModel } from '../model/client.ts';
import { ModelCluster } from '../model/cluster.ts';
import { RecordingChat, textOf } from './chat.ts';

export const [MB, GB, SECOND, MINUTE, HOUR] = [1e6, 1e9, 1000, 60_000, 3_600_000];
export const [REQUESTER, APPROVER, BYSTANDER] = ['UREQUESTER', 'UAPPROVER', 'UBYSTANDER'];

const POLICY = { ...defaultPolicy('prod'), alertChannel: 'CALERTS', approvers: [APPROVER, 'UAPPROVER2', REQUESTER] };

const WRITES = [
  'savePass',
  'saveRound',
  'newEpoch',
  'saveDelivery',
  'markSent',
  'reassign',
  'configure',
  'addPartitions',
  'elect',
  'commit',
  'createTopic',
  'deleteTopic',
  'truncate',
  'post',
  'update',
  'upload',
];

let redis;
beforeAll(async () => {
  redis = await startRedis({ durable: false });
});
afterAll(() => redis.stop());

export const redisUrl = () => redis.url;

/** Replica lists that go round the brokers, so that neighbours are in different racks. */
export const ring = (partitions, replicas, brokers = 6, first = 1) =>
  range(partitions).map((partition) => range(replicas).map((n) => ((partition + n) % brokers) + first));

export const noRacks = (brokers) => Array(brokers).fill(undefined);

export const topic = (name, assignment, bytes = 400 * MB, more = {}) => ({ name, assignment, bytes, ...more });

/** Kills brokers, and lets Kafka notice. */
export function dead({ cluster }, ...ids) {
  for (const id of ids) cluster.kill(id);
  cluster.advance(MINUTE);
}

export class Crash extends Error {}

/** Steward's engine on real Redis, with the model for Kafka and a manual clock. `watching` adds the watch's rules. */
export async function createWorld({
  racks,
  firstId,
  topics = [],
  policy: overrides,
  watching = false,
  prefix = randomUUID(),
  access = { url: redis.url, prefix },
  cluster = new ModelCluster(racks, firstId),
  ...options
} = {}) {
  const kafka = connectModel(cluster, options);
  for (const topic of topics) cluster.createTopic(topic);
  const store = await openStore(access);
  onTestFinished(() => store.close());
  const chat = new RecordingChat();
  const policy = { ...POLICY, ...overrides };
  const shared = { now: () => cluster.now, log: pino({ level: 'silent' }) };
  const clusters = [{ policy, kafka: async () => kafka, records: async () => world.records, id: async () => 'model' }];
  const service = createService({
    ...shared,
    clusters,
    store: async () => store,
    wait: async (ms) => cluster.advance(ms),
    directory: { groupsOf: (user) => world.groupsOf(user) },
    audit: (lines) => world.audit.push(...lines),
    readFile: async (path) => world.files[path],
  });

  /** A process, which does nothing more once a hook has thrown a `Crash`. */
  function spawn(hooks = world) {
    let crash;
    const hooked = (port) =>
      new Proxy(port, {
        get:
          (_, call) =>
          async (...args) => {
            const writes = WRITES.includes(call) && args[0]?.length !== 0;
            if (crash) throw crash;
            try {
              if (writes) await hooks.beforeWrite?.(call, ...args);
              const result = await port[call](...args);
              if (writes) await hooks.afterWrite?.(call, ...args);
              return result;
            } catch (error) {
              if (error instanceof Crash) crash = error;
              throw error;
            }
          },
      });
    const deps = { ...shared, clusterId: 'model', kafka: hooked(kafka), store: hooked(store), onEvents() {} };
    const pass = createPass({ ...deps, isAttended: async ({ id }) => !world.unattended.includes(id) });
    const notify = createNotifier({ ...deps, chat: hooked(chat), alertChannel: () => policy.alertChannel });
    const watch = createWatch(deps, policy);
    let watchDue = 0;
    return {
      hasCrashed: () => crash !== undefined,
      async turn() {
        if (world.watching) await watch.tick();
        const epoch = await deps.store.newEpoch('model');
        const next = await pass(epoch);
        if (next !== 'fenced' && cluster.now >= watchDue) {
          watchDue = cluster.now + 5000;
          await watchMoves(deps, policy, epoch);
        }
        return next;
      },
      notify,
      watch,
    };
  }

  let worker;
  /** One pass and one round of notifying, then as long as the reconciler would wait. */
  async function step(mostMs = Infinity) {
    if (!worker || worker.hasCrashed()) worker = spawn();
    const survive = (error) => {
      if (!(error instanceof Crash || error instanceof Unreachable)) throw error;
      return { inMs: 1000, landing: [] };
    };
    const { inMs, landing } = await worker.turn().catch(survive);
    await expirePlans({ ...shared, store }, cluster.now);
    await worker.notify().catch(survive);
    const until = cluster.now + Math.max(5, Math.min(inMs, mostMs));
    do cluster.advance(landing.length > 0 ? Math.min(100, until - cluster.now) : until - cluster.now);
    while (cluster.now < until && landing.every((topic) => cluster.moving().includes(topic)));
  }

  const world = {
    cluster,
    kafka,
    options,
    store,
    chat,
    service,
    spawn,
    step,
    close: () => store.close(),
    watching,
    restart: () => {
      worker = undefined;
    },
    policy,
    audit: [],
    groupsOf: async () => [],
    files: {},
    unattended: [],
    beforeWrite: undefined,
    afterWrite: undefined,
    job: (id = 1) => store.job(id),

    /** As Slack would: a plan's card is posted, and any other answer is returned. */
    async ask(words, actor = REQUESTER) {
      const reply = await service.ask(words, { actor, channel: actor.startsWith('cli:') ? undefined : 'CKAFKA' });
      if (reply.kind === 'plan' && reply.job) {
        await service.shown(reply.job.id, {
          channel: 'CKAFKA',
          ts: await chat.post({ channel: 'CKAFKA' }, reply.view),
        });
      }
      return { ...reply, text: textOf(reply.view) };
    },
    async plan(words, actor = REQUESTER) {
      const { plan, view } = await service.ask(words, { actor, dryRun: true });
      const blocked = plan.findings
        .filter(({ level }) => level === 'blocker')
        .map(({ subject, code }) => `${subject} ${code}`);
      return { ...plan, blocked, names: plan.tasks.map(({ name }) => name), text: textOf(view) };
    },
    async start(words) {
      if (options.staleMs) cluster.advance(SECOND);
      const { job } = await world.ask(words);
      await world.ask(`approve ${job.id}${job.confirm ? ` confirm=${job.confirm}` : ''}`, APPROVER);
      return job.id;
    },
    /** Clicks the newest button whose label starts so. */
    click(label, actor = APPROVER) {
      const action = chat.messages
        .flatMap(({ view }) => view.actions ?? [])
        .findLast((button) => button.label.startsWith(label));
      return world.ask(action.words, actor);
    },

    async runFor(ms) {
      for (const end = cluster.now + ms; cluster.now < end; ) await step(end - cluster.now);
    },
    /** Returns how long it took. */
    async runUntil(condition, mostMs = 2 * HOUR) {
      const start = cluster.now;
      while (!(await condition())) {
        if (cluster.now - start > mostMs)
          expect.fail(`Gave up. Slack has:\n${chat.messages.map(({ view }) => textOf(view)).join('\n--\n')}`);
        await step();
      }
      return cluster.now - start;
    },
    untilMoving: (topic) => world.runUntil(async () => cluster.moving().includes(topic) && (await step(20), true)),
    /** Runs until the job has ended and Slack has heard everything. */
    async finish(id = 1, mostMs = undefined) {
      await world.runUntil(
        async () => hasEnded(await store.job(id)) && !(await store.unsent()).some(({ feed }) => feed.job === id),
        mostMs,
      );
      return store.job(id);
    },
    run: async (words) => world.finish(await world.start(words)),

    card: async (id = 1) => textOf(chat.messages[(await store.job(id)).thread.ts].view),
    async thread(id = 1) {
      const { ts } = (await store.job(id)).thread;
      return chat.messages.filter(({ thread }) => thread === ts).map(({ view }) => textOf(view));
    },
    summary: async (id = 1) => (await world.thread(id)).at(-1),
    alerts: () =>
      chat.messages
        .filter(({ broadcast, channel }) => broadcast || channel === 'CALERTS')
        .map(({ view }) => textOf(view)),
  };
  return world;
}
