import { range } from 'es-toolkit';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseMessageBlocks } from '../../sandbox/slack/block-kit.ts';
import { textOf as inSlack } from '../../sandbox/slack/reading.ts';
import { Denied, Unreachable } from '../../src/domain/errors.ts';
import { lagOfGroup } from '../../src/domain/lag.ts';
import { createService } from '../../src/engine/service.ts';
import { toMessage } from '../../src/slack/blocks.ts';
import { groupData } from '../../src/views/lag.ts';
import { createWorld, dead, GB, HOUR, MB, ring, topic } from '../engine/world.ts';
import { at, member, withoutRedis } from './helpers.ts';

const LOOKS = ['topics', 'describe orders', 'brokers', 'lag', 'lag billing', 'health', 'advise orders'];

/** Each partition of orders ends at offset 1,000. */
async function shop() {
  const settings = { 'min.insync.replicas': '2', 'retention.ms': '86400000' };
  const world = await createWorld({
    topics: [topic('orders', ring(3, 3), 3 * MB, { settings }), topic('solo', [[4], [5]], 2 * MB)],
  });
  const { groups } = world.cluster;
  groups.set('billing', {
    members: [member('orders', 0), member('orders', 1)],
    committed: at('orders', 1000, 900, 400),
  });
  groups.set('audit', { protocol: 'consumer', committed: at('solo', 1000, 5000) });
  groups.set('queue', { protocol: 'share', members: [member('solo', 0, 1)], committed: at('solo', 1000, 1000) });
  groups.set('joiner', { protocol: 'streams', committed: at('orders', 1000) });
  return world;
}

describe.each([
  ['on a good day', []],
  ['with a dead broker and a leaderless partition', [4]],
])('%s', (_, down) => {
  it('every look reads well, names its cluster and needs no Redis', async () => {
    const world = await shop();
    dead(world, ...down);
    const texts = [];
    for (const words of [...LOOKS, 'describe solo']) {
      const { view, text } = await withoutRedis(world, words);
      expect(view.title).toMatch(/ · prod$/);
      texts.push(`$ ${words}\n${text}`);
    }
    expect(texts.join('\n\n')).toMatchSnapshot();
  });
});

it('goes on without the controller or the groups, and says so', async () => {
  const world = await shop();
  world.cluster.controllerUp = false;
  world.kafka.groups = () => Promise.reject(new Denied('Steward may not list groups.'));
  for (const words of ['topics', 'describe orders', 'brokers', 'health', 'advise orders'])
    expect((await withoutRedis(world, words)).text).toMatch(/^Not seen .*(controller|groups)/m);
  expect((await withoutRedis(world, 'describe orders')).text).not.toContain('No group reads it');
  await expect(world.ask('lag')).rejects.toThrow('may not list groups');
});

it('does not take a broker that has just died for a live one', async () => {
  const world = await shop();
  world.cluster.kill(1);
  const { text } = await world.ask('describe orders');
  expect(text).toContain('its leader is silent');
  expect(text).not.toContain('all in sync');
  expect((await world.ask('health')).text).toContain('Broker 1 is down');
  world.kafka.groups = () => Promise.reject(new Unreachable('Broker 1 refused the connection'));
  await expect(world.ask('lag')).rejects.toThrow('refused the connection. If a broker has just died, try again');
});

it('does not take sizes that it may not read for nothing', async () => {
  const world = await shop();
  const failure = { code: 'CLUSTER_AUTHORIZATION_FAILED', message: 'not allowed' };
  world.kafka.logDirs = async (ids) => new Map(ids.map((id) => [id, { ok: false, failure }]));
  for (const words of ['topics', 'describe orders', 'brokers', 'health', 'advise orders'])
    expect(
      (await world.ask(words)).text.match(/Not seen Sizes on brokers 1, 2, 3, 4, 5 and 6: not allowed/g),
    ).toHaveLength(1);
  expect((await world.ask('describe orders')).view.data.partitions[0].bytes).toBeNull();
});

it('hands a look at a cluster to another thread where there is one', async () => {
  const service = createService({
    clusters: [],
    now: Date.now,
    report: async (words) => ({ title: `elsewhere: ${words}`, parts: [] }),
  });
  const titleOf = async (words) => (await service.ask(words, { actor: 'U1' })).view.title;
  for (const words of LOOKS) expect(await titleOf(words)).toBe(`elsewhere: ${words}`);
  expect(await titleOf('help')).not.toContain('elsewhere');
});

it.each([
  ['describe order', 'There is no topic "order" on prod, or none that Steward may see. Did you mean orders?'],
  ['advise order', 'Did you mean orders?'],
  ['describe ord*', 'topics ord*'],
  ['describe', '<topic> is missing'],
  ['lag biling', 'Kafka lists no group "biling" on prod. Did you mean billing?'],
  ['advise orders peak=off', 'expected a rate'],
  ['advise orders peak=50', 'expected a rate'],
  ['advise orders consumers=0', 'the least is 1'],
])('refuses %s', async (words, message) => {
  await expect((await shop()).ask(words)).rejects.toThrow(message);
});

describe('lag', () => {
  it('is "caught up" only when every partition with records is committed at its end', () => {
    const place = fc.record({
      start: fc.integer({ min: 0, max: 3 }),
      records: fc.integer({ min: 0, max: 2 }),
      offset: fc.option(fc.integer({ min: 0, max: 6 }), { nil: undefined }),
      led: fc.boolean(),
    });
    const holds = (places) => {
      const logs = new Map(
        places.flatMap(({ start, records, led }, n) =>
          led ? [[`t:${n}`, { start: BigInt(start), end: BigInt(start + records) }]] : [],
        ),
      );
      const reader = {
        id: 'g',
        protocol: 'classic',
        members: [member('t')],
        committed: at('t', ...places.map(({ offset }) => offset)),
      };
      const { state } = groupData(lagOfGroup(reader, { topics: new Map([['t', { partitions: places }]]) }, logs));
      const done = ({ start, records, offset = records ? -1 : start, led }) => led && offset === start + records;
      expect(state === 'caught up').toBe(places.every(done));
    };
    fc.assert(fc.property(fc.array(place, { minLength: 1, maxLength: 2 }), holds), { seed: 1, numRuns: 2000 });
  });

  it('shows an offset before the start of an emptied log, and groups that may be hidden', async () => {
    const world = await shop();
    world.cluster.topics.get('orders').partitions[2].log.start = 1000;
    world.cluster.createTopic(topic('__consumer_offsets', [[6], [1]], 0));
    dead(world, 6);
    const { text, data } = await withoutRedis(world, 'lag');
    expect(data.groups.find(({ group }) => group === 'billing').state).toBe('before the start');
    expect(text).toContain('Not seen Any groups that are kept on the 1 offline partition of __consumer_offsets.');
  });

  it('finds a group with an odd id, and never puts one in a command', async () => {
    const world = await shop();
    world.cluster.groups.set('a $(b)', { committed: at('orders', 9000, 1, 1) });
    expect((await world.ask('lag a $(b)')).view.data.state).toBe('past the end');
    expect((await world.ask('lag')).text).toContain('By partition: lag <group>');
    expect((await world.ask('health')).text).toContain('offsets <group> orders to=earliest only=0');
  });
});

describe('advise', () => {
  const worldOf = (partitions, more) => createWorld({ topics: [topic('orders', ring(partitions, 3), GB, more)] });

  it.each([
    [4, 'peak=50MB/s consumers=8', 8, 16, ['scale orders partitions=8', 'scale orders partitions=16']],
    [8, 'peak=50MB/s consumers=8', 8, 16, ['scale orders partitions=16']],
    [16, 'peak=50MB/s consumers=8', 8, 16, []],
    [12, 'peak=101MB/s consumers=2', 11, 22, ['scale orders partitions=22']],
    [48, 'peak=1MB/s', 1, 2, ['shrink orders partitions=2']],
    [60, 'peak=50MB/s each=2MB/s', 25, 50, []],
    [1, 'peak=1000GB/s', 20_000, 20_000, ['scale orders partitions=20000']],
  ])('with %i partitions and %s', async (partitions, figures, needed, withRoom, commands) => {
    const { view } = await (await worldOf(partitions)).ask(`advise orders ${figures}`);
    expect(view.data).toMatchObject({ needed, withRoom, commands });
  });

  it('shows its sum, and its button makes the plan', async () => {
    const world = await worldOf(4);
    const { view, text } = await world.ask('advise orders peak=50MB/s consumers=8');
    expect(text).toMatchSnapshot();
    expect((await world.plan(view.actions[1].words)).title).toBe('Scale orders to 16 partitions');
  });

  it('measures writes and counts the largest group, other than a share group', async () => {
    const world = await worldOf(4, { inbound: 45 * MB });
    world.cluster.groups.set('billing', { members: range(3).map((n) => member('orders', n)) });
    world.cluster.groups.set('queue', { protocol: 'share', members: range(9).map(() => member('orders', 0)) });
    expect((await world.ask('advise orders')).view.data).toMatchObject({
      peak: 45 * MB,
      consumers: 3,
      group: 'billing',
      needed: 5,
    });
  });

  it('is not misled by new records that are smaller than the old', async () => {
    const world = await worldOf(4, { inbound: 45 * MB });
    const { endOf, now: start } = world.cluster;
    world.cluster.endOf = (partition) => endOf(partition) + 100 * (world.cluster.now - start);
    expect((await world.ask('advise orders')).view.data.measured.now).toBe(45 * MB);
  });

  it("finds the day's busiest hour while nothing is being written, and after that has nothing to go by", async () => {
    const world = await worldOf(1);
    world.cluster.advance(2 * HOUR);
    world.cluster.produce('orders', 0, 3600 * 25_000);
    world.cluster.advance(5.5 * HOUR);
    expect((await world.ask('advise orders')).view.data).toMatchObject({
      measured: { now: 0, busiestHour: 25 * MB },
      needed: 3,
    });
    world.cluster.advance(24 * HOUR);
    expect((await world.ask('advise orders')).view.data).toMatchObject({ needed: null, commands: [] });
  });
});

describe('at 5,000 partitions and 500 groups', () => {
  const long = (name) => name.padStart(200, 'x');
  async function large(topics) {
    const world = await shop();
    world.cluster.createTopic(topic('wide', ring(topics * 2, 3), GB));
    for (const n of range(topics)) {
      world.cluster.createTopic(topic(long(`t${n}`), ring(8, 1 + (n % 3)), (n + 1) * 8 * MB));
      world.cluster.groups.set(long(`g${n}`), {
        committed: [...at(long(`t${n}`), ...Array(8).fill(n % 50 ? 0 : 1e9))],
      });
    }
    dead(world, 4);
    return world;
  }

  it('each fits in Slack whole, and keeps the worst', async () => {
    const world = await large(500);
    const texts = {};
    for (const words of [...LOOKS, 'describe wide', `lag ${long('g1')}`]) {
      const { text, blocks } = toMessage((await world.ask(words)).view, '/kafka', words);
      texts[words] = inSlack({ text, blocks: parseMessageBlocks(JSON.parse(JSON.stringify(blocks))) });
      expect(texts[words]).not.toContain('does not fit');
    }
    expect(texts.lag).toMatch(/state\n(.*past the end\n){11}.*g498 .*no leader\n/);
    expect(texts.lag).toContain('These are the 20 worst groups of 504.');
    expect(texts['describe wide']).toMatch(/records\n.*4 out of sync\n/);
    expect(texts.topics).toMatch(/one copy\n.*t498 .*1 offline\n/);
    expect(texts.health).toMatch(/Broker 4 is down[\s\S]*And 165 more like it[\s\S]*have only one replica/);
    expect((await world.ask('lag')).view.data.groups).toHaveLength(504);
  });

  it('asks Kafka no more often than for a few', async () => {
    const callsFor = async (topics) => {
      const world = await large(topics);
      const calls = [];
      for (const [name, call] of Object.entries(world.kafka))
        world.kafka[name] = (...args) => calls.push(name) && call(...args);
      for (const words of [...LOOKS, 'describe wide', 'advise wide']) await world.ask(words);
      return calls.sort();
    };
    expect(await callsFor(500)).toEqual(await callsFor(3));
  });
});
