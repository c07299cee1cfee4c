import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { countBy, range } from 'es-toolkit';
import { expect, it, onTestFinished } from 'vitest';
import { REASSIGN_TOOL } from '../../sandbox/kafka/cluster.ts';
import { createTopics, deleteTopics } from '../../sandbox/kafka/data.ts';
import {
  CRAWL,
  cluster,
  configure,
  eventually,
  heavy,
  isOn,
  kafka,
  killBroker,
  light,
  MB,
  onlyOurs,
  ownSettings,
  partitionsOf,
  racksOf,
  replicasOf,
  soon,
  stage,
  untilMoving,
  untilUnthrottled,
} from './stage.ts';

it('rebalances onto empty brokers, past a cordoned one, and then has nothing to do', async () => {
  const topics = range(1, 9).map((n) => ({
    name: `skew-${n}`,
    assignment: range(6).map((p) => [(p % 3) + 1, ((p + 1) % 3) + 1]),
    bytes: n * MB,
  }));
  const { steward } = await stage(topics);
  await configure(6, { 'cordoned.log.dirs': '*' });
  onTestFinished(() => configure(6, { 'cordoned.log.dirs': null }));
  await soon(() => ownSettings(6)).toHaveProperty('6');

  const plan = JSON.parse((await steward.run('rebalance', 'skew-*', '--dry-run', '--json')).stdout);
  expect((await steward.run('rebalance', 'skew-*', '--yes')).exitCode).toBe(0);
  const partitions = (await Promise.all(topics.map(({ name }) => partitionsOf(name)))).flat();
  const counts = countBy(
    partitions.flatMap(({ replicas }) => replicas),
    (broker) => broker,
  );
  expect([counts[4] > 10, counts[5] > 10, counts[6]]).toEqual([true, true, undefined]);
  expect(plan.copyBytes).toBeLessThan(1.1 * plan.least.amount);
  expect(partitions.filter(({ replicas, leader }) => racksOf(replicas) < 2 || leader !== replicas[0])).toEqual([]);
  expect((await steward.run('rebalance', 'skew-*', '--yes')).stdout).toContain('Nothing changes');
});

it('elects even leaders without copying', async () => {
  const { steward } = await stage([light('lead', ...Array(36).fill([1, 2, 3]))]);
  expect((await steward.run('elect', 'lead', '--yes')).stdout).toMatch(/Copies nothing.*Done in/s);
  await soon(async () => countBy(await partitionsOf('lead'), ({ leader }) => leader)).toHaveProperty('3');
  // Kafka's own topics count as load too, so any one topic need not be even.
  const all = [...(await kafka.layout()).topics.values()].flatMap(({ partitions }) => partitions);
  const counts = [1, 2, 3].map((broker) => all.filter(({ replicas }) => replicas[0] === broker).length);
  expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
  expect((await partitionsOf('lead')).filter(({ leader, replicas }) => leader !== replicas[0])).toEqual([]);
});

it("writes files that Apache's tool runs, and applies the ones that it writes", async () => {
  const { steward } = await stage([light('filed', [1, 2], [2, 3])]);
  const tool = (...args) => cluster.tool(REASSIGN_TOOL, ['--bootstrap-server', cluster.bootstrap[0], ...args]);
  const path = (name) => join(steward.dir, name);
  await steward.run('snapshot', 'filed', '--out', 'cluster.json');
  await steward.run('scale', 'filed', 'replicas=3', '--from', 'cluster.json', '--out', 'moves.json');

  const printed = await tool('--execute', '--reassignment-json-file', path('moves.json'));
  const { partitions } = JSON.parse(readFileSync(path('moves.json'), 'utf8'));
  await soon(async () => (await partitionsOf('filed')).map(({ isr }) => isr.toSorted())).toEqual(
    partitions.map(({ replicas }) => replicas.toSorted()),
  );
  await soon(() => kafka.moves()).toEqual([]);

  // What the tool prints as the way back has log_dirs in it.
  writeFileSync(
    path('back.json'),
    printed.split('\n').find((line) => line.startsWith('{')),
  );
  expect((await steward.run('apply', 'back.json', '--yes')).exitCode).toBe(0);
  await soon(() => replicasOf('filed')).toEqual([
    [1, 2],
    [2, 3],
  ]);
});

it('drains a live broker, leadership first, and does not call it empty when a topic has appeared there', async () => {
  const { steward, slack, begin, summaryOf, tell } = await stage([
    heavy('leaving', [6, 1]),
    light('also-leaving', [2, 6]),
  ]);
  onTestFinished(() => deleteTopics(cluster.bootstrap, ['newcomer']));
  await steward.serve();
  const card = await begin(`drain 6 ${CRAWL} ${await onlyOurs('leaving', 'also-leaving')}`);
  await untilMoving('leaving');
  expect((await partitionsOf('leaving'))[0].leader).toBe(1);
  await createTopics(cluster.bootstrap, [light('newcomer', [6])]);
  await tell('throttle 1 off');
  expect(await summaryOf(card)).toMatch(/Broker 6 is not empty: .*newcomer.*\[Plan for what is left]/s);
  expect(await isOn(6, 'leaving', 'also-leaving')).toBe(false);

  await slack.click('UREQUESTER', slack.latest(card), 'Plan for what is left');
  await eventually(() => expect(slack.replies(slack.messages()[1])).not.toEqual([]));
  await tell('approve 2');
  expect(await summaryOf(slack.messages()[1])).toContain('Broker 6 is empty, and safe to switch off.');
  expect(
    [...(await kafka.layout()).topics.values()].flatMap(({ partitions }) =>
      partitions.flatMap(({ replicas }) => replicas),
    ),
  ).not.toContain(6);
});

it('drains a dead broker urgently, ahead of a job that is stuck on it', async () => {
  const { steward, begin, summaryOf, onCard, tell } = await stage([
    heavy('stuck', [1, 5]),
    light('stranded', [5, 2], [5, 3]),
  ]);
  await kafka.reassign([{ topic: 'stranded', partition: 0, replicas: [5] }]);
  await steward.serve();
  const stuck = await begin(`scale stuck replicas=3 ${CRAWL}`);
  await untilMoving('stuck');
  await killBroker(5);

  const drain = await begin(`drain 5 urgent=yes ${await onlyOurs('stuck', 'stranded')} reason="its disk has failed"`);
  expect(await summaryOf(drain)).toMatch(/2 topics changed.*Blocked stranded:0: no replica that is in sync is alive/s);
  expect([await isOn(5, 'stuck'), (await replicasOf('stranded')).map((replicas) => replicas.includes(5))]).toEqual([
    false,
    [true, false],
  ]);
  await onCard(stuck, /Paused because urgent job 2 goes first/);
  await tell('cancel 1');
  await cluster.startBroker(5);
  await untilUnthrottled('stuck', 'stranded');
});
