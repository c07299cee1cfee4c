import { expect, it } from 'vitest';
import { LISTS, RATES } from '../../src/domain/throttle.ts';
import { createWorld, dead, GB, MB, MINUTE, noRacks, ring, topic } from '../engine/world.ts';
import { at, withoutRedis } from './helpers.ts';

const sound = (more) => topic('orders', ring(6, 3), 6 * MB, more);
const findingsOf = async (world) => (await world.ask('health')).view.data.findings;
const codesOf = async (world) => (await findingsOf(world)).map(({ code }) => code);

it('finds nothing wrong with a sound cluster, or an empty one', async () => {
  for (const topics of [[sound()], []]) {
    const { view, text } = await (await createWorld({ topics })).ask('health');
    expect(view).toMatchObject({ failed: false, data: { status: 'healthy', findings: [] } });
    expect(text).toMatch(/^Health · prod\nHealthy · 6 brokers/);
  }
});

const strict = { settings: { 'min.insync.replicas': '2' } };

it.each([
  ['broker-down', 'drain 4,5', { topics: [topic('orders', ring(6, 4), MB)] }, (world) => dead(world, 4, 5)],
  ['below-min-isr', 'drain 2', { topics: [topic('pairs', [[1, 2]], MB, strict)] }, (world) => dead(world, 2)],
  ['out-of-sync', 'drain 2', { topics: [sound()] }, ({ cluster }) => cluster.lag('orders', 0, 2)],
  ['one-replica', 'scale solo replicas=3', { topics: [topic('solo', [[1]], MB)] }],
  [
    'one-replica',
    'scale __consumer_offsets replicas=2',
    { racks: noRacks(2), topics: [topic('__consumer_offsets', [[1]], MB)] },
  ],
  ['no-spare-replica', 'scale pairs replicas=3', { topics: [topic('pairs', [[1, 2]], MB, strict)] }],
  ['rack-spread', 'rebalance flat', { topics: [topic('flat', [[1, 4, 2]], MB)] }],
  ['uneven-data', 'rebalance', { topics: [topic('orders', ring(12, 3, 3), GB)] }],
  ['uneven-leaders', 'elect', { racks: [...'abc'], topics: [topic('orders', Array(6).fill([1, 2, 3]), MB)] }],
  [
    'not-preferred',
    'elect',
    { topics: [sound()] },
    ({ cluster }) => Object.assign(cluster.topics.get('orders').partitions[0], { leader: 2 }),
  ],
  ['left-throttle', 'unthrottle', { topics: [sound({ settings: { [LISTS.leader]: '*' } })] }],
  [
    'past-end',
    'offsets billing orders to=earliest only=1-2',
    { topics: [sound()] },
    ({ cluster }) => cluster.groups.set('billing', { committed: at('orders', 5, 2000, 2000) }),
  ],
  [
    'before-start',
    'offsets billing orders to=earliest only=0',
    { topics: [sound()] },
    ({ cluster }) => {
      cluster.groups.set('billing', { committed: at('orders', 5, 5) });
      cluster.topics.get('orders').partitions[0].log.start = 500;
    },
  ],
  [
    'moving',
    'abort orders',
    { topics: [sound()] },
    (world) => {
      world.cluster.kill(4);
      world.cluster.reassign('orders', 0, [4, 2, 3]);
      world.cluster.advance(MINUTE);
    },
  ],
])('%s is mended by %s', async (code, command, setup, breakIt = undefined) => {
  const world = await createWorld(setup);
  breakIt?.(world);
  expect(await findingsOf(world)).toContainEqual(expect.objectContaining({ code, command }));
  expect((await world.ask('health')).text).toContain(`: ${command}`);
  await world.run(command);
  expect(await codesOf(world)).not.toContain(code);
});

it.each([
  ['disk', 'rebalance', ({ brokers }) => Object.assign(brokers.get(2), { otherBytes: 9e12 })],
  [
    'disk',
    'topics unused=30d',
    ({ brokers }) => brokers.forEach((broker) => Object.assign(broker, { otherBytes: 9e12 })),
  ],
  ['disk-offline', 'drain 2', ({ brokers }) => Object.assign(brokers.get(2), { diskOffline: true })],
  ['racks', 'brokers', ({ brokers }) => Object.assign(brokers.get(2), { rack: undefined })],
])('%s points to %s', async (code, command, breakIt) => {
  const world = await createWorld({ topics: [sound()] });
  breakIt(world.cluster);
  expect((await findingsOf(world))[0]).toMatchObject({ code, command });
});

it('does not call for a rebalance that could not help', async () => {
  expect(await codesOf(await createWorld({ topics: [topic('giant', [[1, 2, 3]], 100 * GB)] }))).toEqual([]);
});

it("tells a job's move from anyone else's, and without Redis says that it cannot", async () => {
  const world = await createWorld({ topics: [topic('orders', ring(6, 3), 60 * GB)] });
  await world.start('scale orders replicas=4');
  await world.untilMoving('orders');
  const { view, text } = await world.ask('health');
  expect(view.data).toMatchObject({ findings: [], copying: [1] });
  expect(text).toContain('Replicas are moving for job 1.');
  expect((await withoutRedis(world, 'health')).text).toContain(
    'Without Redis, Steward cannot tell whether a job owns that.',
  );
});

it('without Redis still reports a throttle, and does not claim that nobody owns it', async () => {
  const world = await createWorld({ topics: [sound()] });
  world.cluster.brokers.get(2).settings[RATES.leader] = '1000';
  expect((await withoutRedis(world, 'health')).text).toMatch(/throttle is set on broker 2\..*Without Redis/);
});

it('is not "healthy" when it could not see everything', async () => {
  const world = await createWorld({ topics: [sound()] });
  world.cluster.controllerUp = false;
  expect((await world.ask('health')).view.data.status).toBe('unknown');
});

it('names the cluster in every button, and in the commands when it had to be named', async () => {
  const world = await createWorld({ topics: [topic('solo', [[1]], MB)] });
  const { view, text } = await world.ask('health cluster=prod');
  expect(view.actions.map(({ words }) => words)).toEqual(['scale solo replicas=3 cluster=prod']);
  expect(text).toContain(': scale solo replicas=3 cluster=prod');
});
