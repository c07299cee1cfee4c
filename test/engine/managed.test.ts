import { describe, expect, it } from 'vitest';
import { createWorld, MINUTE, ring, topic } from './world.ts';

const WORDS = 'Not on this plan';
const LONG_AGO = Date.UTC(2029, 0, 1);

async function service(options) {
  const topics = [topic('orders', ring(2, 2)), topic('logs', ring(2, 2)), topic('idle', ring(1, 2), 0)];
  const world = await createWorld({ topics, watching: true, ...options });
  world.cluster.produce('idle', 0, 5, { time: LONG_AGO });
  const committed = [0, 1].map((partition) => ({ topic: 'orders', partition, offset: '7' }));
  world.cluster.groups.set('billing', { committed });
  return world;
}

describe('a service that refuses a call', () => {
  it.each([[['moves']], [['logDirs']], [['moves', 'logDirs']]])('runs what does not need %j', async (calls) => {
    const world = await service({ denies: Object.fromEntries(calls.map((call) => [call, WORDS])) });
    const { cluster } = world;
    expect((await world.ask('topics unused=30d')).text).toContain('idle');
    expect((await world.plan('delete idle')).text).toContain(WORDS);
    const commands = [
      'config orders retention.ms=30d',
      'undo 1 accept=unread',
      'create fresh partitions=2 replicas=3',
      'offsets billing orders to=earliest',
      'purge logs before=all',
      'delete idle',
    ];
    for (const words of commands) expect([words, (await world.run(words)).tally.done]).toEqual([words, 1]);
    expect([...cluster.topics.keys()]).toEqual(['orders', 'logs', 'fresh']);
    expect(cluster.groups.get('billing').committed.map(({ offset }) => offset)).toEqual(['0', '0']);
    expect(cluster.topics.get('logs').partitions[0].log.start).toBeGreaterThan(0);
  });

  it.each([
    'scale orders replicas=3',
    'scale orders partitions=4',
    'rebalance',
    'drain 1',
    'elect',
    'abort orders',
    'unthrottle',
  ])("refuses %s in the broker's words, if it lists no moves", async (words) => {
    const world = await service({ denies: { moves: WORDS } });
    await expect(world.ask(words)).rejects.toMatchObject({ name: 'Denied', message: WORDS });
  });

  it.each([
    ['moves', 'config orders min.insync.replicas=2', 'orders no-evidence'],
    ['logDirs', 'config orders retention.bytes=1000', 'orders no-evidence'],
    ['logDirs', 'scale orders replicas=3', 'orders disk-unknown'],
    ['brokerSettings', 'scale orders replicas=3', 'orders forbidden'],
    ['groups', 'delete idle', 'idle no-evidence'],
    ['groups', 'purge logs before=all', 'logs no-evidence'],
    ['groups', 'scale orders partitions=4', 'orders no-evidence'],
    ['clusterRights', 'delete idle', 'idle no-evidence'],
  ])('takes the lack of %s for no pass in %s, and edits settings all the same', async (call, words, blocked) => {
    const world = await service({ denies: { [call]: WORDS } });
    expect(await world.plan(words)).toMatchObject({ blocked: [blocked], text: expect.stringContaining(WORDS) });
    expect((await world.run('config orders retention.ms=30d')).tally.done).toBe(1);
  });

  it.each([
    ['brokerSettings', 'throttle=off'],
    ['logDirs', 'accept=disk-unknown'],
  ])('copies without %s, given %s', async (call, option) => {
    const world = await service({ denies: { [call]: WORDS } });
    expect((await world.run(`scale orders replicas=3 ${option}`)).tally.done).toBe(1);
    expect(world.cluster.allSettings()).toEqual({});
  });

  it('does not call a cluster balanced by sizes that it cannot read', async () => {
    const world = await createWorld({ topics: [topic('even', ring(6, 2))], denies: { logDirs: WORDS } });
    expect((await world.plan('rebalance')).text).toContain(`since sizes cannot be read (${WORDS})`);
  });

  it.each(['topics', 'describe orders', 'brokers', 'health', 'lag billing'])(
    'answers %s without moves or sizes',
    async (words) => {
      const world = await service({ denies: { moves: WORDS, logDirs: WORDS } });
      expect((await world.ask(words)).text).toContain(words === 'lag billing' ? 'orders' : WORDS);
    },
  );

  it("fails a move that its policy forbids in the broker's words, and leaves no throttle", async () => {
    const world = await service({ refuse: (call) => (call === 'reassign' ? 'POLICY_VIOLATION' : undefined) });
    expect((await world.run('scale orders replicas=3')).tally.failed).toBe(1);
    expect(await world.summary()).toContain('POLICY_VIOLATION');
    expect(world.cluster.allSettings()).toEqual({});
    expect((await world.run('config orders retention.ms=30d')).tally.done).toBe(1);
  });

  it('keeps a running move throttled, and says why, if the listing is withdrawn', async () => {
    const world = await service();
    await world.start('scale orders replicas=3 throttle=1MB/s');
    await world.untilMoving('orders');
    const throttles = world.cluster.allSettings();
    world.options.denies = { moves: WORDS };
    for (let look = 0; look < 2; look++) {
      await expect(world.step()).rejects.toThrow(WORDS);
      world.cluster.advance(MINUTE);
    }
    expect(world.cluster.allSettings()).toEqual(throttles);
    expect((await world.job()).alerts).toMatchObject([{ message: expect.stringContaining(WORDS) }]);
    world.options.denies = {};
    expect((await world.finish()).tally.done).toBe(1);
  });
});

describe('an account that may describe everything and change only some topics', () => {
  const rights = (name) => (name === 'orders' ? ['describe', 'describeConfigs'] : undefined);

  it.each([
    'scale orders logs replicas=3',
    'scale orders logs partitions=4',
    'config orders logs retention.ms=30d',
    'purge orders logs before=all',
    'delete orders logs accept=recent-writes',
    'offsets billing orders logs to=earliest',
  ])('learns which from the plan of %s', async (words) => {
    const world = await service({ rights });
    expect(await world.plan(words)).toMatchObject({ blocked: ['orders permission'], names: ['logs'] });
  });

  it('learns it from the plan of unthrottle', async () => {
    const world = await service({ rights });
    for (const { settings } of world.cluster.topics.values()) settings['leader.replication.throttled.replicas'] = '*';
    expect(await world.plan('unthrottle')).toMatchObject({ blocked: ['orders permission'], names: ['idle', 'logs'] });
  });

  it.each(['offsets billing orders to=earliest', 'scale orders partitions=4'])(
    'learns from the plan of %s that it may not move a group',
    async (words) => {
      const world = await service({ groupRights: () => ['describe'] });
      expect((await world.plan(words)).text).toContain('lacks Read on group billing');
    },
  );

  it("learns from the plan of undo that it may not remove a group's offsets", async () => {
    const world = await service({ groupRights: () => ['describe', 'read'] });
    await world.run('offsets billing logs to=earliest');
    expect((await world.plan('undo 1')).text).toContain('lacks Delete on group billing');
  });
});
