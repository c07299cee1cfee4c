// Runs Steward's commands from the manual and from `help`, with no container. Most of help's changes stop at their plan.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { execa } from 'execa';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { REASSIGN_TOOL } from '../../sandbox/kafka/cluster.ts';
import { deleteTopics } from '../../sandbox/kafka/data.ts';
import { textOf } from '../../sandbox/slack/server.ts';
import { PROGRAM } from '../../sandbox/steward.ts';
import { COMMANDS } from '../../src/operations/registry.ts';
import { keysUnder } from '../../src/redis/keys.ts';
import { EXAMPLES, examples, TERMINAL } from '../manual.ts';
import { application } from '../real/migration.ts';
import { cluster, eventually, kafka, light, replicasOf, soon, stage, untilScaled } from '../real/stage.ts';
import { clusterId, empty, storeOn } from '../real/watching.ts';

const [RESTORE] = examples(/^kafka-reassign-partitions/);
const HELP = COMMANDS.map(({ name, example }) => `${name} ${example}`.trim());

const pairs = (partitions) => range(partitions).map((n) => [(n % 6) + 1, ((n + 1) % 6) + 1]);
const located = (text) =>
  text.replace('kafka-1:9092', cluster.bootstrap[0]).replace('kafka-1:9093', cluster.secure.bootstrap[0]);

it('every example runs', async () => {
  onTestFinished(() => eventually(() => deleteTopics(cluster.bootstrap, ['orders', 'steward-trial', 'steward-test'])));
  const { steward, redis, slack, ask, begin, find, privately, summaryOf, tell } = await stage(
    [
      light('biz-orders', ...pairs(6)),
      light('biz-audit', ...pairs(3)),
      light('biz-small', [1, 2]),
      empty('old-orders', [3, 4]),
    ],
    // This holds a job still after its canary, to be steered.
    { settings: { defaults: { pause: '1h' } } },
  );
  const store = await storeOn(redis);
  const unrun = new Set([...Object.values(EXAMPLES).flat(), ...HELP, RESTORE]);
  const known = new Set(unrun);
  function take(example) {
    expect([...known]).toContain(example);
    unrun.delete(example);
    return example.replace('/kafka ', '').replace(TERMINAL, '');
  }
  const env = { PATH: process.env.PATH, ...slack.env };
  const sh = execa({ cwd: steward.dir, env, extendEnv: false, stdin: 'ignore', shell: true, all: true });
  /** The manual quotes what a shell would expand. Help is for Slack too, so its examples are quoted here. */
  async function typed(example, answers = '') {
    const words = example.includes('steward ') ? take(example) : take(example).replace(/\S*\*\S*/, "'$&'");
    return (await sh(`'${process.execPath}' '${PROGRAM}' ${located(words)} ${answers}`)).all;
  }
  const isPlanned = async (example) => expect(await typed(example, '--dry-run')).toMatch(/ · demo$/m);

  const before = await store.memory(clusterId);
  const after = { ...before, round: { ...before.round, number: 1, lastAlert: 6 } };
  await store.saveRound({ clusterId, before, after, spent: [] });
  take('steward serve');
  await steward.serve();

  // The first run, in Slack and then in a terminal.
  await tell(take('/kafka help'));
  await privately('UAPPROVER', /scale/);
  await tell(take('/kafka brokers'));
  await privately('UAPPROVER', /\[Share]/);
  for (const example of [
    '/kafka create steward-trial partitions=2 replicas=2 reason=<!channel>',
    '/kafka scale steward-trial replicas=3',
  ]) {
    expect(await summaryOf(await begin(take(example)))).toMatch(/^Done/);
  }
  const deletion = await ask(take('/kafka delete steward-trial grace=0'));
  await tell('approve 3 confirm=steward-trial:2');
  expect(await summaryOf(deletion)).toMatch(/^Done/);
  await typed('steward create steward-test partitions=2 replicas=2', '--yes');
  await typed('steward scale steward-test replicas=3', '--yes');
  await untilScaled(3, 'steward-test');
  await typed('steward delete steward-test grace=0', '--yes --confirm steward-test:2');
  expect((await kafka.layout(['steward-trial', 'steward-test'])).topics.size).toBe(0);

  // Plans.
  await typed('create orders partitions=12 replicas=3 retention.ms=14d', '--yes');
  await (await application('manual')).write('orders', 2000);
  const position = { group: 'billing', topic: 'orders', partition: 0, offset: '0' };
  await eventually(async () => expect(await kafka.commit([position])).toEqual([]));
  await ask(take('/kafka shrink orders partitions=8 to=orders-v2 soak=1d'));
  await typed('steward snapshot --out cluster.json');
  writeFileSync(join(steward.dir, 'reassignment.json'), readFileSync(join(steward.dir, 'cluster.json')));
  expect(await typed('steward rebalance --from cluster.json')).toMatch(/^Rebalance/);
  expect(await typed("steward scale 'biz-*' replicas=3 --dry-run --bootstrap-server kafka-1:9092")).toMatch(/3 topics/);
  await isPlanned('docker compose run --rm steward shrink biz-orders partitions=3 --dry-run');
  await isPlanned('delete * unused=30d');
  const plans = COMMANDS.filter(({ type, name }) => type === 'change' && name !== 'undo');
  for (const example of HELP.filter((text) => plans.some(({ name }) => text.split(' ')[0] === name))) {
    if (unrun.has(example)) await isPlanned(example);
  }

  // Job 42.
  const counter = new Redis(redis.url);
  await counter.set(keysUnder('steward').lastJob, 41);
  await counter.quit();
  const card = await ask(take('/kafka scale biz-* replicas=3'));
  await tell(take('approve 42'));
  await untilScaled(3, 'biz-small');
  await soon(async () => (await store.job(42)).tally.done).toBe(1);
  for (const example of ['throttle 42 80MB/s', 'skip 42 biz-audit', 'pause 42', 'resume 42', 'cancel 42']) {
    const events = (await store.events(42)).length;
    await tell(take(example));
    await soon(async () => (await store.events(42)).length).toBeGreaterThan(events);
  }
  expect(await summaryOf(card)).toMatch(/^Cancelled/);
  await isPlanned('undo 42');
  await isPlanned('retry 42');
  await typed('steward snapshot job=42', '> job-42-snapshot.json');
  const flags = located(take(RESTORE)).split(' ').slice(1);
  await cluster.tool(
    REASSIGN_TOOL,
    flags.map((flag) => (flag.endsWith('.json') ? join(steward.dir, flag) : flag)),
  );
  await soon(() => replicasOf('biz-small')).toEqual([[1, 2]]);

  // Alert 7.
  await soon(async () => (await store.memory(clusterId)).topics.has('old-orders')).toBe(true);
  await kafka.addPartitions([{ topic: 'old-orders', count: 2, added: [[1, 2]] }]);
  expect(textOf(await find(() => slack.messages('CALERTS'), /old-orders went/))).toMatch(/7/);
  expect(await typed('snooze 7 for=2h')).toMatch(/alert 7/);

  // What is left only looks.
  const { caFile, users } = cluster.secure;
  writeFileSync(
    join(steward.dir, 'client.properties'),
    `security.protocol=SASL_SSL
    sasl.mechanism=SCRAM-SHA-256
    sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="admin" password="${users.admin.password}";
    ssl.truststore.type=PEM
    ssl.truststore.location=${caFile}`,
  );
  await typed('steward history since=2026-01-01 until=2026-04-01 --json > first-quarter.json');
  expect(JSON.parse(readFileSync(join(steward.dir, 'first-quarter.json'), 'utf8'))).toBeTypeOf('object');
  for (const example of unrun) expect([example, await typed(example)]).toEqual([example, expect.stringMatching(/\S/)]);
});
