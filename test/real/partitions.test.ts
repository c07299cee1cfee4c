import { range } from 'es-toolkit';
import { expect, it, onTestFinished } from 'vitest';
import { KAFKA_VERSION } from '../../sandbox/kafka/jars.ts';
import { textOf } from '../../sandbox/slack/server.ts';
import { cluster, kafka, light, racksOf, replicasOf, soon, stage, untilScaled, untilUnthrottled } from './stage.ts';
import { startReader } from './witness.ts';

const membersOf = async (id) => (await kafka.groups()).find((group) => group.id === id)?.members;

it('adds partitions and replicas in one command, and starts a stopped group at 0 on the new ones', async () => {
  const { steward } = await stage([light('grown', [1, 2], [2, 3], [3, 1])]);
  const positions = range(3).map((partition) => ({ topic: 'grown', partition, offset: '2' }));
  await soon(() => kafka.commit(positions.map((position) => ({ group: 'asleep', ...position })))).toEqual([]);

  const { exitCode, stdout } = await steward.run('scale', 'grown', 'partitions=10', 'replicas=3', '--yes');
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/Cannot be undone[^]*90% of keys will change partition[^]*Read by group asleep/);
  await untilScaled(3, 'grown');
  expect((await replicasOf('grown')).map(racksOf)).toEqual(Array(10).fill(3));
  const offsets = (await kafka.committed(['asleep'])).get('asleep').sort((a, b) => a.partition - b.partition);
  expect(offsets.map(({ offset }) => offset).join('')).toBe('2220000000');
  await untilUnthrottled('grown');
});

it('moves no replica until live groups of both protocols have taken up the new partitions', async () => {
  const { steward, begin, onCard, summaryOf } = await stage([light('awaited', [1, 2], [2, 3])]);
  const modern = cluster.spawnTool('org.apache.kafka.tools.consumer.ConsoleConsumer', [
    ...['--bootstrap-server', cluster.bootstrap.join(), '--topic', 'awaited', '--group', 'modern'],
    ...[KAFKA_VERSION.startsWith('3.') ? '--consumer-property' : '--command-property', 'group.protocol=consumer'],
  ]);
  onTestFinished(() => modern.end());
  await Promise.all([startReader('classic', 'awaited'), steward.serve()]);
  for (const group of ['classic', 'modern'])
    await soon(() => membersOf(group)).toEqual([new Map([['awaited', [0, 1]]])]);
  // Kafka hands new partitions out itself under the new protocol, but only to a member that answers.
  modern.signal('SIGSTOP');

  const card = await begin('scale awaited partitions=4 replicas=3');
  expect(textOf(card)).toMatch(/Read by groups (classic and modern|modern and classic)/);
  await onCard(card, /group classic owns partitions 2-3/);
  await onCard(card, /group modern owns partitions 2-3/);
  expect((await replicasOf('awaited')).map(({ length }) => length)).toEqual([2, 2, 2, 2]);

  modern.signal('SIGCONT');
  await startReader('classic', 'awaited');
  expect(await summaryOf(card)).toMatch(/^Done/);
  await untilScaled(3, 'awaited');
});
