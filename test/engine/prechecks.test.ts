import { range, uniq } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { createWorld, dead, GB, MB, ring, SECOND } from './world.ts';

const topic = (name, assignment = ring(3, 2), more = {}) => ({ name, assignment, bytes: 30 * MB, ...more });
const targets = (plan) => plan.tasks.flatMap(({ steps }) => steps.find(({ kind }) => kind === 'reassign').to);

describe('the replica count', () => {
  it('cannot be below one, or above the live brokers', async () => {
    const world = await createWorld({ topics: [topic('t', ring(1, 2))] });
    await expect(world.plan('scale t replicas=0')).rejects.toThrow('the least is 1');
    expect((await world.plan('scale t replicas=6')).blocked).toEqual([]);
    dead(world, 6);
    expect((await world.plan('scale t replicas=6')).blocked).toEqual(['t too-few-brokers']);
  });

  it('cannot go below a minimum that only the brokers set, and warns at it', async () => {
    const world = await createWorld({ topics: [topic('t', ring(3, 3))] });
    world.cluster.topicDefaults = { 'min.insync.replicas': '2' };
    expect((await world.plan('scale t replicas=1')).blocked).toEqual(['t min-isr']);
    await expect(world.plan('scale t replicas=1 accept=min-isr')).rejects.toThrow('can be waived');
    expect(await world.plan('scale t replicas=2')).toMatchObject({
      names: ['t'],
      findings: [{ level: 'warning', code: 'min-isr-equal' }],
    });
  });
});

describe("a topic's state", () => {
  it("blocks only itself for someone else's move, which is not read as six replicas", async () => {
    const world = await createWorld({ topics: [topic('moved', [[1, 2, 3]]), topic('other')] });
    world.cluster.reassign('moved', 0, [4, 5, 6]);
    for (const replicas of [3, 6]) {
      expect(await world.plan(`scale * replicas=${replicas}`)).toMatchObject({
        blocked: ['moved moving'],
        names: ['other'],
        unchanged: [],
      });
    }
  });

  it('blocks for a lagging replica, unless that is accepted for the topic', async () => {
    const world = await createWorld({ topics: [topic('a'), topic('b')] });
    for (const name of ['a', 'b']) world.cluster.lag(name, 0, 2);
    expect((await world.plan('scale * replicas=3')).blocked).toEqual(['a lagging', 'b lagging']);
    const waived = await world.plan('scale * replicas=3 accept=lagging:a');
    expect(waived).toMatchObject({ blocked: ['b lagging'], names: ['a'] });
    expect(waived.text).toContain('Waived a: partition 0 has replicas that are not in sync');
  });

  it('never moves an offline partition, and blocks what depends on a dead broker', async () => {
    const world = await createWorld({
      topics: [topic('offline', [[6]]), topic('depends', [[1, 6]]), topic('free', [[1, 2]])],
    });
    dead(world, 6);
    const plan = await world.plan('scale * replicas=3');
    expect(plan.blocked).toEqual(['depends broker-down', 'offline offline']);
    expect(targets(plan)).toEqual([[1, 2, 3]]);
    expect(plan.text).toContain('Warning Broker 6 is down');
  });

  it('gives nothing to a broker that has died and is still listed', async () => {
    const world = await createWorld({
      topics: [
        topic('t', [
          [1, 2],
          [1, 2],
        ]),
      ],
    });
    world.cluster.kill(6);
    expect(targets(await world.plan('scale t replicas=3'))).toEqual([
      [1, 2, 3],
      [1, 2, 3],
    ]);
  });

  it('lowers off a dead preferred leader, and ends', async () => {
    const world = await createWorld({ topics: [topic('t', [[3, 1]])] });
    dead(world, 3);
    expect((await world.run('scale t replicas=1')).tally.done).toBe(1);
    expect(world.cluster.replicas('t')).toEqual([[1]]);
  });

  it('does not drop an in-sync replica for one that fell behind after the plan', async () => {
    const world = await createWorld({ topics: [topic('t', [[1, 2, 3]])] });
    const [kept] = targets(await world.plan('scale t replicas=2'));
    await world.start('scale t replicas=2');
    world.cluster.lag('t', 0, kept[1]);
    await world.runFor(60 * SECOND);
    expect(world.cluster.replicas('t')).toEqual([[1, 2, 3]]);
    world.cluster.catchUp('t');
    await world.finish();
    expect(world.cluster.replicas('t')).toEqual([kept]);
  });
});

describe('disk headroom', () => {
  const worldWith = async (usedGb, ...sizesGb) => {
    const world = await createWorld({
      racks: [...'ab'],
      topics: sizesGb.map((size, n) => topic(`t${n}`, [[1]], { bytes: size * GB })),
    });
    Object.assign(world.cluster.brokers.get(2), { totalBytes: 1000 * GB, otherBytes: usedGb * GB });
    return world;
  };

  it.each([
    ['fits under the mark', 800, [49], []],
    ['counts the whole batch', 800, [30, 30, 10], ['t1 disk']],
    ['lets under 1% of the free space past a full disk', 950, [0.4], []],
    ['but no more', 950, [0.6], ['t0 disk']],
    ['cannot be waived when it would not fit at all', 950, [60], ['t0 disk-full']],
  ])('%s', async (_, used, sizes, blocked) => {
    expect((await (await worldWith(used, ...sizes)).plan('scale * replicas=2')).blocked).toEqual(blocked);
  });

  it('is a blocker when it cannot be read', async () => {
    const world = await worldWith(0, 1);
    world.cluster.brokers.get(2).diskOffline = true;
    expect((await world.plan('scale * replicas=2')).blocked).toEqual(['t0 disk-unknown']);
  });

  it('is checked again before a topic starts', async () => {
    const world = await worldWith(500, 100);
    await world.start('scale * replicas=2');
    world.cluster.brokers.get(2).otherBytes = 800 * GB;
    await world.finish();
    expect(await world.summary()).toContain('Blocked t0: broker 2 is 80% full');
  });
});

describe('rights and protection', () => {
  it('are known at plan time, topic by topic', async () => {
    const rights = (name) => (name === 'theirs' ? ['describe', 'describeConfigs'] : undefined);
    const world = await createWorld({ topics: [topic('ours'), topic('theirs')], rights });
    expect((await world.plan('scale * replicas=3')).blocked).toEqual(['theirs permission']);
    expect((await world.plan('scale * replicas=3 throttle=off')).blocked).toEqual([]);
    world.options.rights = (name) => (name ? undefined : ['describe']);
    expect((await world.plan('scale ours replicas=3')).text).toContain(
      'lacks Alter, DescribeConfigs and AlterConfigs on the cluster',
    );
  });

  it('keep globs off protected topics, which by name can only gain replicas', async () => {
    const world = await createWorld({ topics: [topic('_schemas'), topic('__consumer_offsets'), topic('__orders')] });
    const globbed = await world.plan('scale _* replicas=3');
    expect(globbed.names).toEqual(['__orders']);
    expect(globbed.text).toContain('matched by no glob: __consumer_offsets and _schemas');
    expect((await world.plan('scale _schemas replicas=3')).names).toEqual(['_schemas']);
    expect((await world.plan('scale _schemas replicas=1')).blocked).toEqual(['_schemas protected']);
    expect((await world.plan('scale _schemas partitions=9')).blocked).toEqual(['_schemas protected']);
  });
});

describe('placement', () => {
  const racksOf = (world, replicas) => uniq(replicas.map((id) => world.cluster.brokers.get(id).rack)).length;

  it('keeps every preferred leader', async () => {
    const world = await createWorld({ racks: [...'abc'], topics: [topic('t', ring(50, 1, 3))] });
    await world.run('scale t replicas=3');
    expect(world.cluster.replicas('t').map(([leader, ...rest]) => [leader, rest.length])).toEqual(
      ring(50, 1, 3).map(([id]) => [id, 2]),
    );
  });

  it('uses three racks where there are three, and says what losing one of two costs', async () => {
    const wide = await createWorld({ topics: [topic('t', ring(6, 2))] });
    const spread = await wide.plan('scale t replicas=3');
    expect(targets(spread).map((replicas) => racksOf(wide, replicas))).toEqual([3, 3, 3, 3, 3, 3]);
    expect(spread.findings).toEqual([]);

    const narrow = await createWorld({
      racks: [...'abab'],
      topics: [topic('t', ring(4, 2, 4), { settings: { 'min.insync.replicas': '2' } })],
    });
    const doubled = await narrow.plan('scale t replicas=3');
    expect(targets(doubled).map((replicas) => racksOf(narrow, replicas))).toEqual([2, 2, 2, 2]);
    expect(doubled.text).toContain('Losing that rack leaves as few as 1 replica, which stops acks=all writes');
  });

  it('names a broker with no rack, and ignores racks only if that is accepted', async () => {
    const world = await createWorld({ racks: ['a', 'b', 'c', undefined], topics: [topic('t', ring(4, 2, 4))] });
    const refused = await world.plan('scale t replicas=3');
    expect(refused.blocked).toEqual(['t racks']);
    expect(refused.text).toContain('broker 4 has no rack');
    expect((await world.plan('scale t replicas=3 accept=racks')).names).toEqual(['t']);
  });

  it('reaches all ten brokers with twenty small topics, and counts the one at target as a success', async () => {
    const topics = range(20).map((n) =>
      topic(
        `t${n}`,
        ring(5, n === 0 ? 3 : 2, 10, 1).map((list) => list.map((id) => ((id + n) % 10) + 1)),
      ),
    );
    const world = await createWorld({ racks: Array(10).fill(undefined), topics });
    const plan = await world.plan('scale t* replicas=3');
    expect(uniq(targets(plan).map((replicas) => replicas[2]))).toHaveLength(10);
    await world.run('scale t* replicas=3');
    expect(await world.card()).toMatch(/Done in \d+s · 19 topics changed · 1 already there/);
  });

  it('plans each partition on its own', async () => {
    const world = await createWorld({ topics: [topic('t', [[1], [2, 3], [4, 5, 6]])] });
    const plan = await world.plan('scale t replicas=2');
    expect(targets(plan).map((replicas) => [replicas[0], replicas.length])).toEqual([
      [1, 2],
      [2, 2],
      [4, 2],
    ]);
    expect(plan.text).toContain('Copies 10 MB, the least possible');
  });
});

it('marks the options that are less careful than the defaults', async () => {
  const world = await createWorld({ topics: [topic('t')], policy: { defaults: { pauseMs: 900_000 } } });
  const { text } = await world.plan('scale t replicas=3 throttle=off parallel=all canary=0 batch=20 pause=0s');
  expect(text).toContain('Less careful than the default throttle=off parallel=all canary=0 batch=20 pause=0s');
  expect((await world.plan('scale t replicas=3 throttle=1MB/s batch=2')).text).not.toContain('Less careful');
});
