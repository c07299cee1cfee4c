import { uniq } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { APPROVER, createWorld, dead, GB, MB, MINUTE, noRacks, REQUESTER, ring, SECOND, topic } from './world.ts';

const states = (world) => [...world.cluster.partitions()].map(([, state]) => state);
const holds = (world, id) => states(world).some(({ replicas }) => replicas.includes(id));

describe('drain', () => {
  it('moves only what is on the broker, protected topics included, and its leadership first', async () => {
    const world = await createWorld({
      racks: noRacks(4),
      topics: [topic('t', ring(8, 2, 4)), topic('_schemas', [[4, 1]], MB), topic('other', [[1, 2]])],
    });
    const ledWhileCopying = [];
    world.afterWrite = () =>
      ledWhileCopying.push(...states(world).filter(({ adding, leader }) => adding.length > 0 && leader === 4));
    const plan = await world.plan('drain 4');
    expect([plan.names, plan.text]).toEqual([
      ['_schemas', 't'],
      expect.stringContaining('Copies 201 MB, the least possible'),
    ]);
    await world.run('drain 4');
    expect([holds(world, 4), ledWhileCopying, world.cluster.replicas('t').slice(0, 2)]).toEqual([
      false,
      [],
      [
        [1, 2],
        [2, 3],
      ],
    ]);
    expect(states(world).filter(({ leader, replicas }) => leader !== replicas[0])).toEqual([]);
    expect(await world.summary()).toContain('Broker 4 is empty, and safe to switch off.');
    expect((await world.ask('drain 4')).text).toContain('Nothing changes\nBroker 4 is empty.');

    await world.run('undo 1');
    expect(world.cluster.replicas('t')).toEqual(ring(8, 2, 4));
  });

  it('is undone at its own pace, however often', async () => {
    const world = await createWorld({
      racks: noRacks(4),
      topics: ['a', 'b'].map((name) => topic(name, ring(4, 2, 4))),
    });
    for (const words of ['drain 4', 'undo 1', 'undo 2', 'undo 3 parallel=1']) await world.run(words);
    const [drained, ...undone] = await Promise.all([1, 2, 3, 4].map(async (id) => (await world.job(id)).pacing));
    expect(undone).toEqual([drained, drained, { ...drained, parallel: 1 }]);
    expect(drained.parallel).toBeGreaterThan(1);
  });

  it('works on a dead broker, under a throttle, without waiting for it', async () => {
    const world = await createWorld({ racks: noRacks(4), topics: [topic('t', ring(8, 2, 4))] });
    dead(world, 4);
    await world.start('drain 4');
    expect(await world.card()).toMatch(
      /Copies 200 MB.*A broker that returns under the same id catches up by itself, and needs no drain/s,
    );
    await world.finish(1, MINUTE);
    expect([holds(world, 4), world.alerts(), world.cluster.allSettings()]).toEqual([false, [], {}]);
    expect((await world.ask('drain 4')).text).toMatch(/^(?!.*safe).*No live broker and no replica has the id 4/s);
  });

  it('takes the partitions with the fewest in-sync replicas first', async () => {
    const world = await createWorld({
      topics: [
        topic('a', [[1, 2, 6]]),
        topic(
          'b',
          [
            [1, 2, 6],
            [1, 6],
          ],
          6 * GB,
        ),
      ],
    });
    dead(world, 6);
    const order = [];
    world.afterWrite = (call, items) =>
      call === 'reassign' && order.push(...items.map((item) => `${item.topic}${item.partition}`));
    await world.run('drain 6 canary=0 parallel=1');
    expect(order).toEqual(['b1', 'b0', 'a0']);
  });

  it('looks again before it says empty, and offers a plan for what is new', async () => {
    const world = await createWorld({ racks: noRacks(4), topics: [topic('t', ring(8, 2, 4), 8 * GB)] });
    await world.start('drain 4');
    await world.untilMoving('t');
    world.cluster.createTopic(topic('newcomer', [[4, 1]]));
    await world.finish();
    expect(await world.summary()).toMatch(
      /^Partly done.*Broker 4 is not empty: newcomer still has replicas there.\n\[Plan for what is left\]/s,
    );
    await world.click('Plan for what is left', REQUESTER);
    await world.ask('approve 2', APPROVER);
    await world.finish(2);
    expect(holds(world, 4)).toBe(false);
  });

  it('names a partition whose replicas are all dead, and moves the rest of its topic', async () => {
    const world = await createWorld({
      topics: [
        topic('t', [
          [5, 6],
          [1, 5],
          [6, 2],
          [4, 5],
        ]),
      ],
    });
    dead(world, 5, 6);
    expect((await world.plan('drain 5, 6')).blocked).toEqual(['t:0 offline']);
    await world.run('drain 5 6');
    expect(world.cluster.replicas('t').map((ids) => ids.filter((id) => id > 4))).toEqual([[5, 6], [], [], []]);
    expect(await world.summary()).toContain('Blocked t:0: no replica that is in sync is alive');
  });

  it('names a partition that another dead broker would hold up, or that has nowhere to go', async () => {
    const world = await createWorld({
      racks: noRacks(4),
      topics: [
        topic('t', [
          [1, 3, 4],
          [1, 4],
        ]),
        topic('u', [[1, 2, 3, 4]]),
      ],
    });
    expect((await world.plan('drain 4')).blocked).toEqual(['u:0 too-few-brokers']);
    dead(world, 3, 4);
    expect(await world.plan('drain 4')).toMatchObject({
      blocked: ['t:0 broker-down', 'u:0 broker-down'],
      names: ['t'],
    });
  });

  it('names a partition with more dead replicas than homes, and moves the rest of its topic', async () => {
    const assignment = [
      [1, 3, 4],
      [1, 2, 3],
    ];
    const world = await createWorld({ racks: noRacks(5), topics: [topic('t', assignment)] });
    dead(world, 3, 4);
    expect((await world.plan('drain 3,4 to=5')).blocked).toEqual(['t:0 too-few-brokers']);
    await world.run('drain 3,4 to=5');
    expect(world.cluster.replicas('t')).toEqual([assignment[0], [1, 2, 5]]);
  });

  it("times a dead broker's copies by the brokers that will send them", async () => {
    const assignment = [1, 2, 3, 4, 5].map((follower) => [6, follower]);
    const world = await createWorld({ racks: noRacks(6), topics: [topic('t', assignment, 15 * GB)] });
    dead(world, 6);
    const id = await world.start('drain 6');
    const [{ startedAt, endedAt }, { totals }] = [await world.finish(id), await world.job(id)];
    expect(totals.copyMs / (endedAt - startedAt)).toBeCloseTo(1, 0);
  });

  it('does not put a topic first for a partition that cannot move', async () => {
    const offline = [[6], [1, 2, 3, 6]];
    const world = await createWorld({ topics: [topic('a', offline), topic('b', [[1, 6]], 6 * GB)] });
    dead(world, 6);
    expect((await world.plan('drain 6')).names).toEqual(['b', 'a']);
  });

  it('gives distinct homes to several replicas of one partition, however empty one broker is', async () => {
    const world = await createWorld({
      racks: noRacks(6),
      topics: [topic('t', [[1, 2, 3]]), topic('ballast', [[4], [5]], 900 * GB)],
    });
    await world.run('drain 1 2 3');
    expect(world.cluster.replicas('t')[0].toSorted()).toEqual([4, 5, 6]);
  });

  it('sends only to= where it is told, and warns when that loses a rack', async () => {
    const world = await createWorld({
      topics: [
        topic('t', [
          [1, 2, 3],
          [4, 5, 3],
        ]),
      ],
    });
    expect((await world.plan('drain 3')).findings).toEqual([]);
    const plan = await world.plan('drain 3 to=1,4');
    expect(uniq(plan.tasks[0].steps.at(-1).to.map((ids) => ids.at(-1))).sort()).toEqual([1, 4]);
    expect(plan.text).toContain('2 partitions will have more than one replica in a rack');
    await expect(world.plan('drain 3 to=3,9')).rejects.toThrow('to= names brokers 3 and 9');
  });
});

describe('an urgent drain', () => {
  it('needs a reason, and ignores the window', async () => {
    const window = { zone: 'UTC', days: [6], opens: '01:00', closes: '02:00' };
    const world = await createWorld({ topics: [topic('t', [[1, 2]])], policy: { window } });
    await expect(world.plan('drain 2 urgent=yes')).rejects.toThrow('needs a reason');
    await world.finish(await world.start('drain 2 urgent=yes reason=smoke'), MINUTE);
    expect(holds(world, 2)).toBe(false);
  });

  it('goes ahead of a job that is stuck on that very broker, and pauses it', async () => {
    const world = await createWorld({
      racks: noRacks(4),
      topics: [topic('a', [[1, 2]], 20 * GB), topic('b', [[2, 3]], 30 * GB)],
    });
    await world.start('scale a b replicas=3');
    await world.untilMoving('a');
    dead(world, 2);
    await world.runFor(10 * SECOND);
    expect((await world.plan('drain 2')).blocked).toEqual(['a moving']);
    await world.finish(await world.start('drain 2 urgent=yes reason="disk on fire"'), 25 * MINUTE);
    expect([holds(world, 2), world.cluster.harms, world.cluster.moving()]).toEqual([false, [], []]);
    expect(await world.summary(2)).toContain('Broker 2 is empty');
    expect(await world.card(1)).toContain('Paused because urgent job 2 goes first');
    await world.ask('resume 1', APPROVER);
    await world.finish(1);
    expect(holds(world, 2)).toBe(false);
  });

  it('names the job to cancel, if its moves are all that the broker has', async () => {
    const world = await createWorld({ racks: noRacks(2), topics: [topic('a', [[1]], 20 * GB)] });
    await world.start('scale a replicas=2');
    await world.untilMoving('a');
    dead(world, 2);
    const { text, blocked } = await world.plan('drain 2 urgent=yes reason=smoke');
    expect(blocked).toEqual(['a moving']);
    expect(text).toMatch(/^(?!.*No live broker).*To take it back: cancel 1/s);
    await world.ask('cancel 1', APPROVER);
    await world.finish(1);
    expect(holds(world, 2)).toBe(false);
  });

  it('does not count on another urgent job to give way', async () => {
    const world = await createWorld({ racks: noRacks(4), topics: [topic('t', [[1, 4]], 20 * GB)] });
    await world.start('drain 4 urgent=yes reason=smoke');
    await world.untilMoving('t');
    expect((await world.plan('drain 1 urgent=yes reason=fire')).blocked).toEqual(['t moving']);
  });

  it("lets another job's unrelated wave finish", async () => {
    const world = await createWorld({
      topics: [topic('a', [[1]], 20 * GB), topic('b', [[4, 5]]), topic('ballast', [[4]], 90 * GB)],
    });
    await world.start('scale a replicas=2');
    await world.untilMoving('a');
    const writes = [];
    world.afterWrite = (call, items) => call === 'reassign' && writes.push(...items.map((item) => item.topic));
    await world.finish(await world.start('drain 4 exclude=ballast urgent=yes reason=smoke'), MINUTE);
    expect([world.cluster.moving(), uniq(writes)]).toEqual([['a'], ['b']]);
    expect((await world.finish(1)).tally.done).toBe(1);
  });
});
