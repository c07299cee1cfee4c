import { range } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { APPROVER, BYSTANDER, createWorld, GB, HOUR, MB, REQUESTER, ring, SECOND } from './world.ts';

const three = () => [
  { name: 'biz-a', assignment: ring(3, 2), bytes: 3 * GB },
  { name: 'biz-b', assignment: ring(3, 2), bytes: 30 * MB },
  { name: 'biz-c', assignment: ring(3, 2), bytes: 600 * MB },
];
const factors = (world, topic) => [...new Set(world.cluster.replicas(topic).map(({ length }) => length))];

describe('a conversation', () => {
  it('goes from plan to summary', async () => {
    const world = await createWorld({
      topics: [
        ...three(),
        { name: 'biz-d', assignment: ring(1, 3) },
        { name: 'biz-e', assignment: [[1, 2]], bytes: 900 * GB },
      ],
    });
    await world.kafka.configure([
      { resource: { type: 'topic', name: 'biz-e' }, settings: { 'min.insync.replicas': '4' } },
    ]);
    const { text } = await world.ask('scale biz-* replicas=3 reason=surviving a rack');
    await world.step();
    const asked = await world.thread();
    await world.click('Approve');
    await world.untilMoving('biz-a');
    await world.runFor(12 * SECOND);
    const running = await world.card();
    await world.finish();
    const conversation = [text, ...asked, running, await world.card(), ...(await world.thread())].join('\n----\n');
    await expect(`${conversation.replaceAll((await world.job()).planHash, '<hash>')}\n`).toMatchFileSnapshot(
      'golden/scale.txt',
    );
  });

  it('moves one topic at a time, the smallest that holds data first', async () => {
    const world = await createWorld({ topics: [...three(), { name: 'biz-0', assignment: ring(3, 2) }] });
    const order = [];
    world.afterWrite = (call) => call === 'reassign' && order.push(world.cluster.moving());
    await world.run('scale biz-* replicas=3');
    expect(order).toEqual([['biz-b'], ['biz-0'], ['biz-a'], ['biz-c']]);
  });

  it('does nothing when a finished command is run again', async () => {
    const world = await createWorld({ topics: three() });
    await world.run('scale biz-* replicas=3');
    const again = await world.ask('scale biz-* replicas=3');
    expect(again.job).toBeUndefined();
    expect(again.text).toContain('Nothing changes · 3 already there');
  });

  it('stores a snapshot, with the earlier throttle values, before the first write', async () => {
    const world = await createWorld({ topics: three() });
    world.cluster.brokers.get(2).settings['leader.replication.throttled.rate'] = '90000000';
    const snapshots = [];
    world.beforeWrite = async (call) =>
      ['configure', 'reassign'].includes(call) && snapshots.push(await world.store.snapshot(1));
    await world.run('scale biz-a replicas=3');
    expect(snapshots[0].partitions.map(({ replicas }) => replicas)).toEqual(ring(3, 2));
    expect(snapshots[0].brokers[1].settings).toEqual({ 'leader.replication.throttled.rate': '90000000' });
  });
});

describe('approval', () => {
  it('changes nothing before it', async () => {
    const world = await createWorld({ topics: three() });
    await world.ask('scale biz-* replicas=3');
    await world.runFor(60 * SECOND);
    expect(factors(world, 'biz-b')).toEqual([2]);
  });

  it('is not for the requester, even one who is an approver, nor for a bystander', async () => {
    const world = await createWorld({ topics: three() });
    await world.ask('scale biz-* replicas=3');
    await expect(world.click('Approve', REQUESTER)).rejects.toThrow('an approver other than you');
    await expect(world.click('Approve', BYSTANDER)).rejects.toThrow("Only prod's approvers");
    await expect(world.click('Cancel', BYSTANDER)).rejects.toThrow("Only prod's approvers and the requester");
    expect((await world.job()).state).toBe('proposed');
  });

  it('is for the requester where the cluster says so', async () => {
    const world = await createWorld({ topics: three(), policy: { selfApprove: true } });
    await world.ask('scale biz-* replicas=3');
    expect((await world.click('Approve', REQUESTER)).job.state).toBe('approved');
  });

  it('happens once for two clicks at once, and both are answered', async () => {
    const world = await createWorld({ topics: three() });
    await world.ask('scale biz-* replicas=3');
    const answers = await Promise.allSettled([world.click('Approve'), world.click('Approve', 'UAPPROVER2')]);
    expect(answers.map(({ value, reason }) => value?.text ?? reason.message)).toEqual([
      'Job 1: @UAPPROVER approved.',
      'Job 1 is already approved.',
    ]);
  });

  it.each([[['Approve', 'Cancel']], [['Cancel', 'Approve']]])('has one outcome for %j at once', async (labels) => {
    const world = await createWorld({ topics: three() });
    await world.ask('scale biz-* replicas=3');
    await Promise.allSettled(labels.map((label) => world.click(label)));
    expect((await world.finish()).state).toBe('cancelled');
    expect(factors(world, 'biz-b')).toEqual([2]);
    expect(await world.card()).toContain('Nothing was changed');
  });

  it('is refused for a plan whose card never posted, or another plan under the same number', async () => {
    const world = await createWorld({ topics: three() });
    await world.service.ask('scale biz-* replicas=3', { actor: REQUESTER });
    await expect(world.ask('approve 1', APPROVER)).rejects.toThrow('never shown in full');
    await world.ask('scale biz-* replicas=3');
    await expect(world.ask('approve 2 plan=abcdef', APPROVER)).rejects.toThrow('not abcdef');
  });

  it('expires, but an approved plan does not', async () => {
    const world = await createWorld({ topics: three() });
    await world.ask('scale biz-a replicas=3');
    await world.start('scale biz-b replicas=3 at=25h');
    world.cluster.advance(25 * HOUR);
    await expect(world.ask('approve 1', APPROVER)).rejects.toThrow('expired');
    expect((await world.finish(2)).state).toBe('done');
    expect(await world.card(1)).toContain('Expired before anyone approved it');
  });

  it('takes a request that is delivered twice once, and limits the plans that one person has waiting', async () => {
    const world = await createWorld({ topics: three() });
    const ask = (request) => world.service.ask('scale biz-a replicas=3', { actor: REQUESTER, request });
    expect([(await ask('same')).kind, (await ask('same')).kind]).toEqual(['plan', 'duplicate']);
    for (const n of range(19)) await ask(`r${n}`);
    await expect(ask('one more')).rejects.toThrow('20 plans awaiting approval');
  });
});

describe('what runs is the plan that was approved', () => {
  it.each([
    [
      'its replicas changed',
      ({ cluster }) => cluster.reassign('biz-a', 1, [3, 2]),
      'partition 1 is on [3,2] now, not [2,3]',
    ],
    [
      'it gained a partition',
      ({ cluster }) => cluster.addPartition(cluster.topics.get('biz-a'), [1, 2]),
      '4 partitions now',
    ],
    ['it was deleted', ({ cluster }) => cluster.deleteTopic('biz-a'), 'Skipped biz-a: it was deleted.'],
    ['it was made again', ({ cluster }) => cluster.createTopic(three()[0]), 'deleted and created again'],
    [
      'someone began to move it',
      ({ cluster }) => (
        cluster.kill(6), cluster.reassign('biz-a', 0, [6, 1]), cluster.start(6), cluster.lag('biz-a', 0, 6)
      ),
      'another reassignment is moving partition 0 to [6,1]',
    ],
    [
      'its minimum rose',
      ({ cluster }) => (cluster.topics.get('biz-a').settings['min.insync.replicas'] = '4'),
      'below its min.insync.replicas of 4',
    ],
  ])('stops a topic when %s, and goes on with the others', async (_, meddle, reason) => {
    const world = await createWorld({ topics: three() });
    await world.start('scale biz-* replicas=3');
    await world.untilMoving('biz-b');
    meddle(world);
    const written = [];
    world.beforeWrite = (call, items) =>
      ['reassign', 'configure'].includes(call) && written.push(JSON.stringify(items));
    await world.finish();
    expect(await world.summary()).toContain(reason);
    expect(written.join()).not.toContain('biz-a');
    expect(factors(world, 'biz-c')).toEqual([3]);
  });
});

describe('failure', () => {
  const refusing =
    (...topics) =>
    (call, item) =>
      call === 'reassign' && topics.includes(item.topic) ? 'POLICY_VIOLATION' : undefined;
  const six = () => range(6).map((n) => ({ name: `t${n}`, assignment: ring(2, 2), bytes: (n + 1) * MB }));

  it("of one topic leaves the others to go on, and the summary gives Kafka's reason", async () => {
    const world = await createWorld({ topics: three(), refuse: refusing('biz-a') });
    expect((await world.run('scale biz-* replicas=3')).tally).toMatchObject({ done: 2, failed: 1 });
    expect(await world.summary()).toContain(
      'Failed biz-a: Kafka refused (POLICY_VIOLATION: policy violation); partitions 0-2 are as before.',
    );
    expect(world.cluster.allSettings()).toEqual({});
  });

  it('of the canary pauses the job, and the next topic is a canary again', async () => {
    const world = await createWorld({ topics: six(), refuse: refusing('t0', 't1') });
    await world.start('scale t* replicas=3');
    await world.runFor(60 * SECOND);
    expect(await world.card()).toContain('Paused because the canary, t0, failed');
    expect(world.alerts()).toEqual([expect.stringContaining('@UREQUESTER @UAPPROVER job 1 needs you')]);
    await expect(world.click('Resume', REQUESTER)).rejects.toThrow('an approver other than you');
    await world.click('Resume');
    await world.runFor(60 * SECOND);
    expect(await world.card()).toContain('the canary, t1, failed');
    await world.click('Resume');
    expect((await world.finish()).tally).toMatchObject({ done: 4, failed: 2 });
    expect((await world.thread()).filter((post) => post.includes('paused the job'))).toEqual([
      expect.stringMatching(/the canary, t0, failed\.$/),
      expect.stringMatching(/the canary, t1, failed\.$/),
    ]);
  });

  it('three times in a row pauses the job', async () => {
    const world = await createWorld({ topics: six(), refuse: refusing('t1', 't2', 't3') });
    await world.start('scale t* replicas=3');
    await world.runFor(60 * SECOND);
    expect(await world.card()).toContain('3 topics failed in a row');
    expect(factors(world, 't4')).toEqual([2]);
  });

  it('to set a throttle sends no move', async () => {
    const refuse = (call, { resource }) =>
      call === 'configure' && resource.name === '3' ? 'CLUSTER_AUTHORIZATION_FAILED' : undefined;
    const world = await createWorld({ topics: [{ name: 't', assignment: [[3, 1]], bytes: MB }], refuse });
    await world.run('scale t replicas=3');
    expect(await world.summary()).toContain('the throttle could not be set on broker 3');
    expect(world.cluster.replicas('t')).toEqual([[3, 1]]);
    expect(world.cluster.allSettings()).toEqual({});
    expect(await world.summary()).not.toContain('cannot be restored');
    await world.runFor(60 * SECOND);
    expect(await world.store.ledger('model')).toEqual([]);
  });
});
