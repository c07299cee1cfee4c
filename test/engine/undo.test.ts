import { describe, expect, it } from 'vitest';
import { APPROVER, createWorld, GB, MB, MINUTE, ring } from './world.ts';

const topic = (name, assignment = ring(3, 2), bytes = 300 * MB) => ({ name, assignment, bytes });
const leaders = (world, name) => world.cluster.topics.get(name).partitions.map(({ leader }) => leader);

describe('undo', () => {
  it('restores the layout, order and leaders, and says what that copies', async () => {
    const assignment = [
      [3, 1, 2],
      [6, 4, 5],
    ];
    const world = await createWorld({ topics: [topic('t', assignment, 2 * GB)] });
    world.cluster.lag('t', 0, 3);
    world.cluster.topics.get('t').partitions[0].leader = 1;
    await world.run('scale t replicas=1');
    world.cluster.catchUp('t');
    expect(world.cluster.replicas('t')[0]).not.toEqual([3]);
    expect((await world.click('Undo', 'UREQUESTER')).text).toContain('Copies 4 GB, the least possible');
    await world.ask('approve 2', APPROVER);
    await world.finish(2);
    expect([world.cluster.replicas('t'), leaders(world, 't')]).toEqual([assignment, [3, 6]]);
    expect((await world.ask('undo 1')).text).toContain('Nothing changes · 1 already there');
  });

  it('says that partitions cannot come back, and takes back the replicas', async () => {
    const world = await createWorld({ topics: [topic('t')] });
    await world.run('scale t partitions=4 replicas=3');
    await world.start('undo 1');
    expect(await world.card(2)).toContain('Not everything can come back. Kafka cannot remove partitions');
    await world.finish(2);
    expect(world.cluster.replicas('t').map(({ length }) => length)).toEqual([2, 2, 2, 2]);
  });

  it('touches only what the job touched, spares a namesake, and warns of later changes', async () => {
    const world = await createWorld({ topics: [topic('a'), topic('b'), topic('c'), topic('d')] });
    await world.start('scale * replicas=3');
    await world.ask('skip 1 d');
    await expect(world.ask('undo 1')).rejects.toThrow('has not ended');
    await world.finish();
    world.cluster.createTopic(topic('b'));
    world.cluster.reassign('c', 0, world.cluster.replicas('c')[0].toReversed());
    world.cluster.reassign('d', 0, [2, 1]);
    const plan = await world.plan('undo 1');
    expect([plan.names.toSorted(), plan.blocked]).toEqual([['a', 'c'], ['b gone']]);
    expect(plan.text).toContain('Warning c: it has been changed again since that job');
  });

  it('is not offered after a cancel that reverted everything, which is no part of the history either', async () => {
    const world = await createWorld({ topics: [topic('t', ring(3, 2), 9 * GB)] });
    await world.start('scale t replicas=3');
    await world.untilMoving('t');
    await world.ask('cancel 1');
    await world.finish();
    expect(await world.summary()).toMatch(/Stopped t: partitions 0-2 are as before.\n\[Retry the rest]$/);
    expect((await world.ask('history t')).view.data).toEqual([]);
  });

  it('is refused for a job that changed nothing', async () => {
    const world = await createWorld({ topics: [topic('t')] });
    await world.ask('scale t replicas=3');
    await world.ask('cancel 1');
    await expect(world.ask('undo 1')).rejects.toThrow('changed nothing');
    await expect(world.ask('undo 7')).rejects.toThrow('There is no job 7');
  });
});

describe('retry', () => {
  it('plans again for just what failed or was blocked, with the same options and any new ones', async () => {
    let refused = ['failed', 'twice'];
    const refuse = (call, item) =>
      call === 'reassign' && refused.includes(item.topic) ? 'POLICY_VIOLATION' : undefined;
    const world = await createWorld({
      topics: [topic('a', ring(3, 2), MB), topic('blocked'), topic('failed'), topic('twice')],
      refuse,
    });
    world.cluster.lag('blocked', 0, 2);
    await world.run('scale * replicas=3 throttle=20MB/s reason="as agreed"');
    world.cluster.createTopic(topic('newcomer'));
    expect((await world.plan('retry 1 accept=lagging')).names).toEqual(['blocked', 'failed', 'twice']);

    world.cluster.catchUp('blocked');
    await world.runFor(MINUTE);
    refused = ['twice'];
    expect(await world.run('retry 1')).toMatchObject({
      throttle: 20 * MB,
      reason: 'as agreed',
      tally: { done: 2, failed: 1 },
    });
    refused = [];
    expect(await world.run('retry 2')).toMatchObject({ title: 'Retry: Scale * to 3 replicas', tally: { done: 1 } });
    await expect(world.ask('retry 3')).rejects.toThrow('Nothing in job 3 failed or was blocked');
  });
});

it('history says who changed a topic, when and why, and who approved', async () => {
  const world = await createWorld({ topics: [topic('orders'), topic('other')] });
  await world.run('scale orders replicas=3 reason=rack outage drill');
  await world.run('scale other replicas=3');
  await world.ask('scale orders replicas=1');
  await world.run('undo 1');
  expect((await world.ask('history orders')).text.split('\n')).toEqual([
    'History of orders',
    'Undo job 1: Scale orders to 3 replicas · prod · job 4',
    'Asked by @UREQUESTER · approved by @UAPPROVER',
    'Mon 2030-01-07 12:00 UTC · orders',
    'Scale orders to 3 replicas · prod · job 1',
    'Asked by @UREQUESTER · approved by @UAPPROVER · reason: rack outage drill',
    'Mon 2030-01-07 12:00 UTC · orders',
  ]);
  expect((await world.ask('history')).view.data.map(({ job }) => job)).toEqual([4, 2, 1]);
  expect((await world.ask('status')).text).toBe(
    'Scale orders to 1 replica · prod · job 3\nAwaiting approval · asked by @UREQUESTER',
  );
});
