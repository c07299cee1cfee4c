import { countBy, range, uniq } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { createWorld, GB, MB, MINUTE, noRacks, ring } from './world.ts';

const states = (world) => [...world.cluster.partitions()].map(([, state]) => state);
const replicaCounts = (world) =>
  Object.values(
    countBy(
      states(world).flatMap(({ replicas }) => replicas),
      (id) => id,
    ),
  );
const leaderCounts = (world) => Object.values(countBy(states(world), ({ leader }) => leader));
const bytesOn = (world, id) => states(world).reduce((sum, { sizes }) => sum + (sizes.get(id) ?? 0), 0);
/** Thirty topics of unlike sizes, on the first four brokers. */
const skewed = () =>
  range(30).map((n) => ({ name: `t${n}`, assignment: ring(8, 2, 4), bytes: 100 * MB + 37_000_003 * n }));

describe('rebalance', () => {
  it('brings a new broker in with the fewest copies, and a second run moves nothing', async () => {
    const world = await createWorld({
      racks: noRacks(3),
      topics: [{ name: 't', assignment: ring(8, 2, 2), bytes: 800 * MB }],
    });
    expect((await world.plan('rebalance')).text).toContain('Copies 5 replicas (500 MB), the least possible');
    await world.run('rebalance');
    expect(replicaCounts(world).sort()).toEqual([5, 5, 6]);
    expect(leaderCounts(world).sort()).toEqual([2, 3, 3]);
    expect((await world.ask('rebalance')).text).toMatch(/Nothing changes · 1 already there\nEvery broker is within 5%/);
  });

  it('shows its cost beside the lower bound, ends in the bands, and ignores a little growth', async () => {
    const world = await createWorld({ racks: noRacks(6), topics: skewed() });
    const plan = await world.plan('rebalance');
    expect(plan.text).toMatch(
      /Copies [\d.]+ GB; no plan can do with less than [\d.]+ GB · about .* · all topics at once/,
    );
    await world.run('rebalance');
    const share = range(1, 7).reduce((sum, id) => sum + bytesOn(world, id), 0) / 6;
    for (const id of range(1, 7))
      expect(Math.abs(bytesOn(world, id) - share)).toBeLessThanOrEqual(Math.ceil(share / 20));

    for (const [index, { sizes }] of states(world).entries()) {
      for (const [id, size] of sizes) sizes.set(id, Math.round(size * (1 + (index % 7) / 100)));
    }
    expect((await world.plan('rebalance')).tasks).toEqual([]);
  });

  it('repairs rack spread', async () => {
    const world = await createWorld({
      topics: [
        {
          name: 't',
          assignment: [
            [1, 4],
            [2, 5],
            [3, 6],
          ],
          bytes: 30 * MB,
        },
      ],
    });
    await world.run('rebalance');
    expect(world.cluster.replicas('t').map((ids) => uniq(ids.map((id) => id % 3)).length)).toEqual([2, 2, 2]);
  });

  it('counts unselected and protected topics as load, and leaves them put', async () => {
    const fixed = (name) => ({ name, assignment: [[1]], bytes: 400 * MB });
    const world = await createWorld({
      racks: noRacks(2),
      topics: [fixed('_schemas'), fixed('other'), { name: 't', assignment: ring(8, 1, 2), bytes: 800 * MB }],
    });
    await world.run('rebalance exclude=other');
    expect([
      world.cluster.replicas('_schemas'),
      world.cluster.replicas('other'),
      uniq(world.cluster.replicas('t').flat()),
    ]).toEqual([[[1]], [[1]], [2]]);
  });

  it('stops short of piling a topic on a new broker, stays there, and goes on if the tolerance is named', async () => {
    // Broker 3 needs 9 of the 12 partitions of t, since each of the others fills most of a share.
    const lump = (id) => ({ name: `lump${id}`, assignment: [[id]], bytes: 750 * MB });
    const world = await createWorld({
      racks: noRacks(3),
      topics: [lump(1), lump(2), { name: 't', assignment: ring(12, 1, 2), bytes: 1200 * MB }],
    });
    await world.run('rebalance');
    expect(bytesOn(world, 3)).toBe(600 * MB);
    expect((await world.ask('rebalance')).text).toMatch(
      /Nothing changes[^]*pile a topic on one broker. Running this again will not help. Say tolerance=5% to insist/,
    );
    await world.run('rebalance tolerance=5%');
    expect(bytesOn(world, 3)).toBe(900 * MB);
  });

  it('says what stops a better balance', async () => {
    const huge = await createWorld({
      racks: noRacks(4),
      topics: [...skewed(), { name: 'giant', assignment: [[1]], bytes: 90 * GB }],
    });
    expect((await huge.plan('rebalance')).text).toContain(
      'Partition 0 of giant has 90 GB, more than a fair share, and so has broker 1 to itself',
    );
    const lopsided = await createWorld({ racks: [...'abaa'], topics: skewed() });
    expect((await lopsided.plan('rebalance')).text).toContain('Rack b has few brokers');
  });

  it.each([3, 30])('names what stays put on %i brokers, if the chosen topics cannot fill a new one', async (old) => {
    const topics = [
      { name: 'large', assignment: ring(old, 1, old), bytes: old * 100 * GB },
      { name: 'small', assignment: ring(6, 3, old), bytes: GB },
    ];
    const world = await createWorld({ racks: noRacks(old + 1), topics });
    expect((await world.plan('rebalance small')).text).toContain('more than an even share in partitions that stay put');
  });

  it.each([
    [2, true],
    [20, false],
  ])('promises the bands only if all of its plan will run, with %i topics that it may not move', async (many, kept) => {
    // Each is the best fit in its turn, so each placement meets one more.
    const theirs = range(many).map((n) => ({ name: `theirs${n}`, assignment: [[1]], bytes: 100 * MB + n }));
    const topics = [
      ...theirs,
      { name: 'ours', assignment: [[1]], bytes: 110 * MB },
      { name: 'led', assignment: Array(30).fill([1, 2]), bytes: 0 },
      { name: '_schemas', assignment: [[2]], bytes: (100 * many - 100) * MB },
    ];
    const rights = (name) => (name?.startsWith('theirs') ? ['describe', 'describeConfigs'] : undefined);
    const world = await createWorld({ racks: noRacks(2), topics, rights });
    const { text, names } = await world.plan('rebalance tolerance=3%');
    expect([text.includes('Every broker'), names]).toEqual([kept, kept ? ['ours', 'led'] : ['led']]);
  });

  it('does not claim to know the time or the sizes where it sees no data', async () => {
    const world = await createWorld({
      racks: noRacks(3),
      topics: [{ name: 't', assignment: ring(8, 2, 2), bytes: 0 }],
    });
    expect((await world.plan('rebalance')).text).toMatch(
      /at 50 MB\/s per broker, if they are empty.*no partition is known to hold data/s,
    );
  });

  it('shows twelve brokers in Slack, with a file for the rest, and all in a terminal', async () => {
    const topics = [{ name: 't', assignment: ring(60, 1, 2), bytes: GB }];
    const world = await createWorld({ racks: noRacks(15), topics });
    expect((await world.plan('rebalance', 'cli:operator')).text).not.toContain('change less');
    expect((await world.ask('rebalance')).text).toContain('3 other brokers change less');
    await world.runFor(MINUTE);
    expect(world.chat.messages.map(({ file }) => file?.name)).toContain('job-1-plan.txt');
    expect((await world.ask('status 1')).text).toContain('3 other brokers change less');
  });

  it('gives nothing to a cordoned broker, and obeys a cordon that comes after the plan', async () => {
    const world = await createWorld({ racks: noRacks(6), topics: skewed() });
    world.cluster.brokers.get(6).settings['cordoned.log.dirs'] = '*';
    await world.start('rebalance');
    world.cluster.brokers.get(5).settings['cordoned.log.dirs'] = '/data';
    await world.finish();
    expect([bytesOn(world, 5), bytesOn(world, 6)]).toEqual([0, 0]);
    expect(await world.summary()).toContain('broker 5 is cordoned, and must receive nothing');
  });

  it.each([
    ['one of them nearly full', { totalBytes: 100 * GB, usableBytes: 16 * GB }, GB],
    ['both on one volume', { totalBytes: 20 * GB, usableBytes: 5 * GB }, 2 * GB],
  ])('does not overfill a broker with two directories, %s', async (kind, volume, room) => {
    const world = await createWorld({ racks: noRacks(5), topics: skewed() });
    const broker = world.cluster.brokers.get(5);
    broker.moreDirs = [{ path: '/more', offline: false, volume, sizes: new Map() }];
    if (kind.startsWith('both'))
      Object.assign(broker, { totalBytes: volume.totalBytes, otherBytes: volume.totalBytes - volume.usableBytes });
    const plan = await world.plan('rebalance');
    expect(plan.brokers.at(-1).after.bytes).toSatisfy((received) => received > room / 2 && received <= room);
    expect([plan.blocked, plan.text]).toEqual([[], expect.stringContaining('Broker 5 lacks the disk space')]);
  });

  it('leaves put the partitions of a dead broker, and moves the rest', async () => {
    const world = await createWorld({ racks: noRacks(6), topics: skewed() });
    world.cluster.kill(4);
    world.cluster.advance(MINUTE);
    const { tally, totals } = await world.run('rebalance');
    expect([tally.done, totals.blocked, bytesOn(world, 5) > 0]).toEqual([totals.tasks, 0, true]);
  });
});

describe('elect', () => {
  it('evens out the leaders by reordering alone', async () => {
    const world = await createWorld({
      racks: noRacks(3),
      topics: ['a', 'b'].map((name) => ({ name, assignment: Array(3).fill([1, 2, 3]), bytes: GB })),
    });
    expect((await world.plan('elect')).text).toContain('Copies nothing');
    await world.run('elect');
    expect([leaderCounts(world), replicaCounts(world)]).toEqual([
      [2, 2, 2],
      [6, 6, 6],
    ]);
    expect((await world.plan('elect')).tasks).toEqual([]);
  });

  it('does not warn of racks that it leaves as they are', async () => {
    const world = await createWorld({ topics: [{ name: 't', assignment: Array(4).fill([1, 4]), bytes: MB }] });
    expect(await world.plan('elect')).toMatchObject({ names: ['t'], findings: [] });
  });

  it('hands back what a restart has left with the wrong leader', async () => {
    const world = await createWorld({
      racks: noRacks(3),
      topics: [{ name: 't', assignment: ring(3, 2, 3), bytes: MB }],
    });
    world.cluster.kill(1);
    world.cluster.advance(MINUTE);
    world.cluster.start(1);
    world.cluster.advance(MINUTE);
    await world.run('elect');
    expect([states(world).map(({ leader }) => leader), world.cluster.replicas('t')]).toEqual([
      [1, 2, 3],
      ring(3, 2, 3),
    ]);
  });
});
