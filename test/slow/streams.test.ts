import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { deleteTopics } from '../../sandbox/kafka/data.ts';
import { KAFKA_VERSION, streamsJars } from '../../sandbox/kafka/jars.ts';
import { javaPath } from '../../sandbox/tools.ts';
import { openWorkspace } from '../../sandbox/workspace.ts';
import { cluster, kafka, light, replicasOf, soon, stage } from '../real/stage.ts';

const jars = await streamsJars();
const brokerHasStreamsGroups = KAFKA_VERSION.localeCompare('4.2', 'en', { numeric: true }) >= 0;

const countOf = async (topic) => (await replicasOf(topic)).length;
const groupOf = async (id) => (await kafka.groups()).find((group) => group.id === id);

/** Runs Joiner.java until the test ends, and returns once it has its partitions. */
async function stageJoiner(id, protocol) {
  const inputs = [`${id}-orders`, `${id}-customers`];
  const { steward } = await stage(inputs.map((name) => light(name, [1, 2], [2, 3])));
  const internalTopics = async () =>
    [...(await kafka.layout()).topics.keys()].filter((name) => name.startsWith(`${id}-`) && !inputs.includes(name));
  const workspace = openWorkspace('streams');
  onTestFinished(async () => {
    await workspace.close();
    await deleteTopics(cluster.bootstrap, await internalTopics());
  });
  const application = workspace.start(javaPath(), [
    ...['-XX:TieredStopAtLevel=1', '-XX:-UsePerfData', `-Djava.io.tmpdir=${workspace.dir}`, '-cp', join(jars, '*')],
    join(import.meta.dirname, 'Joiner.java'),
    ...[`application.id=${id}`, `bootstrap.servers=${cluster.bootstrap.join()}`, `group.protocol=${protocol}`],
    // So that it notices new partitions in seconds, and not in five minutes.
    'metadata.max.age.ms=1000',
  ]);
  await application.until(async () => (await groupOf(id))?.members[0]?.get(inputs[0])?.length === 2);
  const grow = (...words) => steward.run('scale', ...words, 'partitions=4', '--yes');
  return { steward, grow, internalTopics };
}

it('grows a compacted topic only when that is accepted', async () => {
  const compacted = (name, policy) => ({ ...light(name, [1, 2]), settings: { 'cleanup.policy': policy } });
  const { steward } = await stage([compacted('kept-a', 'compact'), compacted('kept-b', 'compact,delete')]);
  const grow = (...words) => steward.run('scale', 'kept-*', 'partitions=2', '--yes', ...words);

  expect(await grow()).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/Blocked kept-a and kept-b: it is compacted.*accept=compacted waives this/),
  });
  expect((await grow('accept=compacted:*-b')).stdout).toMatch(/Blocked kept-a: .*\nWaived kept-b: it is compacted/);
  expect([await countOf('kept-a'), await countOf('kept-b')]).toEqual([1, 2]);
});

it.for(['classic', 'streams'])(
  "guards a Streams application's inputs and its own topics, under the %s protocol",
  async (protocol, { skip }) => {
    skip(protocol === 'streams' && !brokerHasStreamsGroups, 'Streams groups came with Kafka 4.2');
    const id = `${protocol}-shop`;
    const { steward, grow, internalTopics } = await stageJoiner(id, protocol);
    // Kafka names a classic group's assignor only between rebalances, and a new application has several.
    await soon(() => groupOf(id)).toMatchObject({ protocol: 'streams' });
    const internal = await internalTopics();
    for (const kind of ['changelog', 'repartition', 'REGISTRATION', 'RESPONSE', 'registration', 'response'])
      expect(internal.join()).toContain(kind);

    for (const topic of internal) {
      const { stdout } = await grow(topic, 'accept=compacted');
      expect(stdout).toContain(`Blocked ${topic}: it looks like a Kafka Streams topic`);
    }
    expect(await grow(`${id}-orders`)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining(`Blocked ${id}-orders: Kafka Streams reads it (${id})`),
    });
    for (const topic of [`${id}-orders`, ...internal]) expect([topic, await countOf(topic)]).toEqual([topic, 2]);

    // Not run to its end, which comes only when Kafka drops the broken application from its group.
    const waived = steward.start('scale', `${id}-orders`, 'partitions=4', 'accept=streams', '--yes');
    await soon(waived.output).toContain(`nobody in group ${id} owns partitions 2-3`);
    expect(await countOf(`${id}-orders`)).toBe(4);

    const changelog = internal.find((name) => name.endsWith('-changelog'));
    expect((await grow(changelog, 'accept=streams')).stdout).toContain(`Blocked ${changelog}: it is compacted`);
    expect(await grow(changelog, 'accept=streams,compacted')).toMatchObject({ exitCode: 0 });
    await soon(() => countOf(changelog)).toBe(4);
  },
);
