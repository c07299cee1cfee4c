import { range } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { APPROVER, createWorld, GB, HOUR, MB, MINUTE, ring, SECOND, topic } from './world.ts';

const topics = (count, bytes = 300 * MB, prefix = 't') =>
  range(count).map((n) => ({ name: `${prefix}${n}`, assignment: ring(3, 2), bytes }));
/** Two waves of one partition each, a minute apiece. */
const twoWaves = () => [
  {
    name: 't',
    assignment: [
      [1, 2],
      [1, 2],
    ],
    bytes: 6 * GB,
  },
];
const factors = (world, topic) => world.cluster.replicas(topic).map(({ length }) => length);
const abc = [...'abc'];

function recordStarts(world) {
  const starts = [];
  world.afterWrite = (call, items) =>
    call === 'reassign' &&
    starts.push({ topic: items[0].topic, at: world.cluster.now, moving: world.cluster.moving() });
  return starts;
}

describe('batches', () => {
  it("rest for pause= after one that copied, as the card's estimate says", async () => {
    const world = await createWorld({ topics: topics(5) });
    const starts = recordStarts(world);
    await world.start('scale t* replicas=3 batch=2 pause=15m');
    expect(await world.card()).toMatch(
      /about 30m 10s at 50 MB\/s.*\nCanary: t0 · then batches of 2 · 15m between batches/,
    );
    await world.runFor(MINUTE);
    expect(await world.card()).toContain('Waiting for the pause between batches, until Mon 2030-01-07 12:15 UTC');
    await world.finish();
    expect(starts.map(({ at }) => Math.floor((at - starts[0].at) / MINUTE))).toEqual([0, 15, 15, 30, 30]);
  });

  it('do not rest after one that copied nothing', async () => {
    const world = await createWorld({ topics: topics(3) });
    const { startedAt, endedAt } = await world.run('scale t* replicas=1 batch=1 pause=15m');
    expect(endedAt - startedAt).toBeLessThan(MINUTE);
  });

  it('wait until the last one is in sync, say so in time, and can be told to stop waiting', async () => {
    const world = await createWorld({ topics: topics(2) });
    world.afterWrite = (call, save) =>
      call === 'savePass' && save.changes?.[0]?.job.tally.done === 1 && world.cluster.lag('t0', 0, 2);
    await world.start('scale t* replicas=3');
    await world.runFor(6 * MINUTE);
    expect(factors(world, 't1')).toEqual([2, 2, 2]);
    expect(world.alerts()).toEqual([expect.stringContaining('The next batch has waited 5m for t0 to be in sync')]);
    await world.click('Skip t0');
    expect((await world.finish()).tally.done).toBe(2);
    expect(await world.card()).toContain('Done in');
  });

  it("show the affected groups' lag before and after", async () => {
    const world = await createWorld({ topics: [{ ...topics(1)[0], inbound: 3 * MB }, ...topics(1, GB, 'u')] });
    const at = (topic) => range(3).map((partition) => ({ topic, partition, offset: '100000' }));
    world.cluster.groups.set('billing', { committed: at('t0') }).set('elsewhere', { committed: at('other') });
    await world.run('scale * replicas=3');
    const [, before, after] = /Canary over: 1 of 2 topics done. Lag in records: billing ([\d,]+) → ([\d,]+)\./.exec(
      (await world.thread()).join('\n'),
    );
    expect(Number(after.replaceAll(',', ''))).toBeGreaterThan(Number(before.replaceAll(',', '')) + 5000);
  });

  it('copy at most parallel= topics at once', async () => {
    const world = await createWorld({ topics: topics(8) });
    const starts = recordStarts(world);
    await world.run('scale t* replicas=3 parallel=3 canary=0');
    expect(Math.max(...starts.map(({ moving }) => moving.length))).toBe(3);
  });
});

describe('the clock', () => {
  it('holds a job until at=', async () => {
    const world = await createWorld({ topics: topics(1) });
    const starts = recordStarts(world);
    await world.start('scale t* replicas=3 at=12:30');
    await world.runFor(MINUTE);
    expect(await world.card()).toContain('Waiting for its start time, until Mon 2030-01-07 12:30 UTC');
    await world.finish();
    expect(new Date(starts[0].at).toISOString()).toMatch(/T12:30:0/);
  });

  it('starts no wave after until=, and offers the rest again', async () => {
    const world = await createWorld({ racks: abc, topics: [...twoWaves(), { ...twoWaves()[0], name: 'u' }] });
    await world.run('scale * replicas=3 until=30s');
    expect([factors(world, 't'), factors(world, 'u')]).toEqual([
      [3, 2],
      [2, 2],
    ]);
    expect(await world.summary()).toMatch(
      /partition 0 is new; partition 1 is as before.*Not started: u\nThe time given by until= has passed/s,
    );
    await world.click('Retry', 'UREQUESTER');
    await world.ask('approve 2', APPROVER);
    expect((await world.finish(2)).tally.done).toBe(2);
  });

  it('lets a wave finish as the window closes, and carries on when it opens in its own zone', async () => {
    const window = { zone: 'Asia/Tokyo', days: [1, 2], opens: '20:00', closes: '21:01' };
    const world = await createWorld({ racks: abc, topics: twoWaves(), policy: { window, zone: 'Asia/Tokyo' } });
    await world.start('scale t replicas=3');
    expect(await world.card()).toContain('ends about Tue 2030-01-08 20:01 GMT+9');
    await world.runFor(5 * MINUTE);
    expect([factors(world, 't'), world.cluster.allSettings()]).toEqual([[3, 2], {}]);
    expect(await world.card()).toContain('Waiting for the change window, until Tue 2030-01-08 20:00');
    world.cluster.advance(22.8 * HOUR);
    expect(new Date((await world.finish()).endedAt).toISOString()).toMatch(/^2030-01-08T11:01/);
  });

  const lopsided = [...ring(4, 2), ...range(3).map(() => [1, 2])];
  const SIDE_BY_SIDE = 'parallel=all batch=all canary=0';
  it.each([
    ['alike', topics(3, 18 * GB)],
    [
      'first spread over the brokers, and then on one',
      [topic('t-1', ring(6, 2), 30 * GB), topic('t-2', [[1, 2]], 31 * GB)],
    ],
    ['one, whose copies mostly leave one broker', [topic('t', lopsided, 21 * GB)]],
    ['side by side, and mostly leave one broker', lopsided.map((at, n) => topic(`t-${n}`, [at], 3 * GB)), SIDE_BY_SIDE],
  ])('is not far out in the time left, with topics that are %s', async (_, topics, options = '') => {
    const world = await createWorld({ topics });
    await world.start(`scale t* replicas=3 ${options}`);
    await world.runFor(MINUTE);
    const [, minutes, seconds = 0] = /about (\d+)m(?: (\d+)s)? left/.exec(await world.card());
    const shownAt = world.cluster.now;
    const truth = (await world.finish()).endedAt - shownAt;
    expect(Math.abs((minutes * MINUTE + seconds * SECOND) / truth - 1)).toBeLessThan(0.2);
  });
});

describe('steering', () => {
  it('pauses after the current wave, and resumes', async () => {
    const world = await createWorld({ racks: abc, topics: twoWaves() });
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    await world.ask('pause 1');
    await world.runFor(10 * MINUTE);
    expect([factors(world, 't'), world.cluster.allSettings()]).toEqual([[3, 2], {}]);
    await world.ask('resume 1');
    expect((await world.finish()).tally.done).toBe(1);
  });

  it('skips a moving topic and one not yet reached', async () => {
    const world = await createWorld({ topics: topics(4, 3 * GB) });
    await world.start('scale t* replicas=3 batch=1');
    await world.untilMoving('t1');
    await expect(world.ask('skip 1 t0')).rejects.toThrow('already finished');
    await expect(world.ask('skip 1 t9')).rejects.toThrow('does not change t9');
    for (const topic of ['t1', 't3']) await world.ask(`skip 1 ${topic}`);
    await world.finish();
    expect(range(4).map((n) => factors(world, `t${n}`)[0])).toEqual([3, 2, 3, 2]);
  });

  it.each([0, 400])(
    'cancels part-way with each partition wholly old or new, order included (reads %i ms stale)',
    async (staleMs) => {
      const assignment = range(12).map(() => [3, 1, 2]);
      const world = await createWorld({ racks: abc, topics: [{ name: 't', assignment, bytes: 12 * GB }], staleMs });
      await world.run('scale t replicas=1');
      const lowered = world.cluster.replicas('t');
      for (const partition of range(12)) world.cluster.reassign('t', partition, [2, 1]);
      await world.runFor(5 * MINUTE);
      await world.start('undo 1');
      await world.runUntil(
        () =>
          world.cluster.moving().length > 0 &&
          world.cluster.topics.get('t').partitions[0].isr.length === 3 &&
          world.cluster.replicas('t')[3].length === 3,
      );
      await world.ask('cancel 2');
      await world.finish(2);
      expect(lowered).toEqual(Array(12).fill([3]));
      expect(world.cluster.replicas('t')).toEqual([...Array(3).fill([3, 1, 2]), ...Array(9).fill([2, 1])]);
      expect(await world.card(2)).toContain('[Undo]');
      expect(await world.summary(2)).toContain('Stopped t: partitions 0-2 are new; partitions 3-11 are as before.');
    },
  );
});

describe('rival jobs', () => {
  it('queue in order of approval, and say whom they wait for', async () => {
    const world = await createWorld({ topics: [...topics(3, 3 * GB), ...topics(1, MB, 'u')] });
    const starts = recordStarts(world);
    await world.ask('scale u* replicas=3');
    await world.start('scale t* replicas=3 batch=1');
    await world.step();
    await world.ask('approve 1', APPROVER);
    await world.runFor(10 * SECOND);
    expect(await world.card(1)).toContain('Waiting for job 2');
    await world.finish(1);
    expect(starts.map(({ moving }) => moving)).toEqual([['t0'], ['t1'], ['t2'], ['u0']]);
  });

  it('are not held up by one that is paused, resting or left by its terminal', async () => {
    const world = await createWorld({ topics: [...'abcd'].flatMap((prefix) => topics(2, MB, prefix)) });
    await world.ask(`pause ${await world.start('scale a* replicas=3')}`);
    await world.start('scale b* replicas=3 pause=1h');
    world.unattended.push(await world.start('scale c* replicas=3'));
    await world.finish(await world.start('scale d* replicas=3'), MINUTE);
    expect([...'abcd'].map((prefix) => factors(world, `${prefix}1`)[0])).toEqual([2, 2, 2, 3]);
  });

  it('for one topic never move it at once, and the later plan is found stale', async () => {
    const world = await createWorld({ topics: topics(1, 3 * GB) });
    await world.start('scale t0 replicas=3');
    await world.start('scale t0 replicas=1');
    await world.finish(2);
    expect(factors(world, 't0')).toEqual([3, 3, 3]);
    expect(await world.summary(2)).toContain('Blocked t0: partition 0 is on [1,2,');
  });
});

describe("the cluster's health", () => {
  const withBystander = () =>
    createWorld({ racks: [...'abca'], topics: [...twoWaves(), { name: 'elsewhere', assignment: [[4]] }] });

  it('holds the next wave while a partition elsewhere is newly offline', async () => {
    const world = await withBystander();
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    world.cluster.kill(4);
    await world.runFor(10 * MINUTE);
    expect(factors(world, 't')).toEqual([3, 2]);
    expect(world.alerts()).toEqual([
      expect.stringContaining('1 partition of elsewhere went offline or below min.insync.replicas'),
    ]);
    world.cluster.start(4);
    await world.finish();
    expect(world.alerts()).toEqual([expect.stringContaining('Cleared')]);
  });

  it('can be overruled, by an approver', async () => {
    const world = await withBystander();
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    world.cluster.kill(4);
    await world.runUntil(() => world.alerts().length > 0);
    await expect(world.click('Go on regardless', 'UREQUESTER')).rejects.toThrow('needs an approver');
    await world.click('Go on regardless');
    expect((await world.finish()).tally.done).toBe(1);
  });

  it('is not held against a job if it was bad already', async () => {
    const world = await withBystander();
    world.cluster.kill(4);
    world.cluster.advance(MINUTE);
    expect((await world.run('scale t replicas=3')).tally.done).toBe(1);
    expect(world.alerts()).toEqual([]);
  });

  it('does not hold up a repair', async () => {
    const world = await createWorld({
      topics: [
        { name: 'a', assignment: [[1, 6]], bytes: MB },
        { name: 'b', assignment: [[1, 6]], bytes: GB },
        { name: 'elsewhere', assignment: [[5]] },
      ],
    });
    world.cluster.kill(6);
    world.cluster.advance(MINUTE);
    await world.start('scale a b replicas=1');
    await world.runUntil(async () => (await world.job()).state === 'running');
    world.cluster.kill(5);
    world.cluster.advance(MINUTE);
    expect((await world.finish(1, MINUTE)).tally.done).toBe(2);
  });
});
