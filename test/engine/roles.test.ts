import { pino } from 'pino';
import { describe, expect, it } from 'vitest';
import { Refusal, Unreachable } from '../../src/domain/errors.ts';
import { postSubmitted } from '../../src/engine/card.ts';
import { APPROVER, BYSTANDER, createWorld, MB, MINUTE, REQUESTER, ring, topic } from './world.ts';

const TERMINAL = 'cli:operator';
const PAYMENTS = { topics: ['pay-*'], requesters: ['SPAYDEVS'], approvers: ['SPAYLEADS', 'UPAYLEAD'] };
const GROUPS = { UPAYDEV: ['SPAYDEVS'], UPAYLEAD2: ['SPAYLEADS'] };

async function governed(policy, topics = ['pay-in', 'logs']) {
  const world = await createWorld({ topics: topics.map((name) => topic(name, ring(6, 2), 6 * MB)), policy });
  world.groupsOf = async (user) => GROUPS[user] ?? [];
  return world;
}
const state = async (world, id = 1) => (await world.job(id)).state;

describe('owners', () => {
  it('alone may ask for and approve changes to their topics', async () => {
    const world = await governed({ owners: [PAYMENTS] });
    await expect(world.ask('scale pay-in replicas=3', REQUESTER)).rejects.toThrow('may ask for changes to pay-*');
    expect((await world.ask('scale pay-in replicas=3', 'UPAYDEV')).text).toContain('needs 1 approval for pay-*');
    await expect(world.ask('approve 1', APPROVER)).rejects.toThrow("Only pay-*'s approvers");
    await world.ask('approve 1', 'UPAYLEAD2');
    expect((await world.finish()).approvers).toEqual(['UPAYLEAD2']);

    await expect(world.ask('undo 1', REQUESTER)).rejects.toThrow('pay-*');
    await world.ask('scale logs replicas=3', 'UPAYDEV');
    await expect(world.ask('approve 2', 'UPAYLEAD')).rejects.toThrow("Only prod's approvers");
  });

  it("each approve a plan that spans their topics and the cluster's", async () => {
    const world = await governed({ owners: [PAYMENTS] });
    await world.ask('scale * replicas=3', 'UPAYDEV');
    expect((await world.ask('approve 1', 'UPAYLEAD')).text).toContain('It still needs 1 approval for prod.');
    await world.ask('approve 1', 'UPAYLEAD2');
    await world.runFor(MINUTE);
    expect(await state(world)).toBe('proposed');
    await world.ask('approve 1', APPROVER);
    await world.finish();
    expect(await world.card()).toContain('approved by @UPAYLEAD, @UPAYLEAD2, @UAPPROVER');
  });

  it('have no say in where replicas sit', async () => {
    const world = await governed({ owners: [PAYMENTS] });
    expect((await world.run('drain 1')).tally.done).toBe(2);
  });
});

describe('approvals', () => {
  it('are more for what cannot be undone, from different people, each of whom types the confirmation', async () => {
    const world = await governed({ irreversibleApprovals: 2 });
    expect((await world.run('scale logs replicas=3')).state).toBe('done');
    await world.ask('purge logs before=all');
    await world.ask('approve 2 confirm=logs:6', APPROVER);
    await expect(world.ask('approve 2 confirm=logs:6', APPROVER)).rejects.toThrow('You have approved job 2');
    await expect(world.ask('approve 2 confirm=logs:6', REQUESTER)).rejects.toThrow('other than you');
    await expect(world.ask('approve 2', 'UAPPROVER2')).rejects.toThrow('confirm=');
    await world.ask('approve 2 confirm=logs:6', 'UAPPROVER2');
    expect(await state(world, 2)).toBe('approved');
  });

  it('both count when they come at once', async () => {
    const world = await governed({ approvals: 2 });
    await world.ask('scale logs replicas=3');
    await Promise.all([APPROVER, 'UAPPROVER2'].map((actor) => world.ask('approve 1', actor)));
    expect(await state(world)).toBe('approved');
  });

  it('lapse with the role of whoever gave them', async () => {
    const world = await governed({ approvals: 2, approvers: ['SPAYLEADS', APPROVER] });
    await world.ask('scale logs replicas=3');
    await world.ask('approve 1', 'UPAYLEAD2');
    world.groupsOf = async () => [];
    await world.ask('approve 1', APPROVER);
    expect(await state(world)).toBe('proposed');
  });

  it.each([new Unreachable('Slack is away.'), new Refusal('Slack is away.')])(
    'fail closed without user groups',
    async (error) => {
      const world = await governed({ approvers: ['SPAYLEADS', APPROVER], requesters: ['SPAYDEVS'] });
      await world.ask('scale logs replicas=3', 'UPAYDEV');
      world.groupsOf = () => Promise.reject(error);
      await expect(world.ask('approve 1', 'UPAYLEAD2')).rejects.toThrow(
        'User groups could not be read. Slack is away.',
      );
      await expect(world.ask('scale logs replicas=4', 'UPAYDEV')).rejects.toThrow('could not be read');
      await world.ask('approve 1', APPROVER);
      expect(await state(world)).toBe('approved');
    },
  );
});

it('break glass approves only your own urgent plan, and everyone hears of it', async () => {
  const world = await governed({ breakGlass: [BYSTANDER], approvals: 2, requesters: [] });
  await expect(world.ask('drain 1', BYSTANDER)).rejects.toThrow('may ask');
  await world.ask('drain 2 urgent=yes reason=disk', REQUESTER);
  await expect(world.ask('approve 1', BYSTANDER)).rejects.toThrow("Only prod's approvers");
  await world.ask('drain 1 urgent=yes reason=disk', BYSTANDER);
  await world.ask('approve 2', BYSTANDER);
  await world.finish(2);
  expect(world.alerts()).toEqual([expect.stringContaining('Break glass @UBYSTANDER approved their own urgent plan.')]);
  expect((await world.ask('history logs')).text).toContain('break glass');
  expect(world.audit).toContainEqual(expect.objectContaining({ job: 2, outcome: 'approved', detail: 'break glass' }));
});

describe("a cluster's rules", () => {
  it.each([REQUESTER, TERMINAL])('bind %s', async (actor) => {
    const world = await governed({ forbid: ['delete'], requireReason: true });
    await expect(world.ask('delete logs reason=x', actor)).rejects.toThrow('prod forbids delete');
    await expect(world.ask('scale logs replicas=3', actor)).rejects.toThrow(
      'needs a reason for every change: scale logs replicas=3 reason=<text>',
    );
    world.policy.readOnly = true;
    const { job, text } = await world.ask('scale logs replicas=3', actor);
    expect([job, text]).toEqual([undefined, expect.stringMatching(/1 topic changes[^]*only a preview/)]);
  });

  it('are not escaped by a retry, an undo, or a plan that was made before them', async () => {
    const world = await governed({});
    await world.run('scale logs replicas=3');
    await world.run('undo 1');
    await world.ask('scale logs replicas=4');
    world.policy.forbid = ['scale'];
    for (const words of ['undo 1', 'undo 2', 'retry 1', 'approve 3'])
      await expect(world.ask(words, APPROVER)).rejects.toThrow('forbids scale');
    Object.assign(world.policy, { forbid: [], readOnly: true });
    await expect(world.ask('approve 3', TERMINAL)).rejects.toThrow('read-only');
    expect((await world.ask('cancel 3')).job.state).toBe('cancelled');
  });

  it('let a paused job be cancelled, and not resumed, once it is read-only', async () => {
    const world = await governed({});
    await world.start('scale logs replicas=3');
    await world.ask('pause 1');
    world.policy.readOnly = true;
    await expect(world.ask('resume 1')).rejects.toThrow('read-only');
    expect((await world.ask('cancel 1')).job.state).toBe('cancelled');
  });

  it('keep changes to some channels, and looking to none', async () => {
    const world = await governed({ changeChannels: ['COPS'] });
    await expect(world.ask('scale logs replicas=3')).rejects.toThrow('only in these channels: COPS');
    expect((await world.ask('topics')).text).toContain('logs');
  });

  it("send a terminal's plan to Slack, and leave that terminal only the ways to stop it", async () => {
    const world = await governed({ terminalApproves: false, channels: ['COPS'] });
    const { job } = await world.service.ask('scale logs replicas=3 throttle=10kB/s', { actor: TERMINAL });
    await world.service.submit(job);
    await world.runUntil(async () => (await state(world)) === 'proposed');
    expect([(await world.job()).thread.channel, await world.card()]).toEqual([
      'COPS',
      expect.stringContaining('[Approve]'),
    ]);
    await expect(world.ask('approve 1', TERMINAL)).rejects.toThrow('in Slack');
    await expect(world.ask('approve 1', 'cli:other')).rejects.toThrow("Only prod's approvers");
    await world.ask('approve 1', APPROVER);
    await expect(world.ask('throttle 1 off', TERMINAL)).rejects.toThrow('in Slack');
    await world.ask('pause 1', 'cli:other');
    await expect(world.ask('resume 1', TERMINAL)).rejects.toThrow('in Slack');
  });
});

it('steering neither starts an unapproved plan nor lets its requester past a gate', async () => {
  const world = await governed({}, ['a', 'b']);
  await world.ask('scale * replicas=3');
  for (const words of ['resume 1', 'pause 1', 'throttle 1 1MB/s', 'skip 1 a'])
    await expect(world.ask(words)).rejects.toThrow('awaiting approval');
  world.afterWrite = (call, save) =>
    call === 'savePass' && save.changes?.[0]?.job.tally.done === 1 && world.cluster.lag('a', 0, 2);
  await world.ask('approve 1', APPROVER);
  await world.runUntil(async () => (await world.job()).work.batch?.gateSince !== undefined);
  await expect(world.ask('skip 1 a')).rejects.toThrow('other than you');
  await world.ask('skip 1 a', APPROVER);
  expect((await world.finish()).tally.done).toBe(2);
});

describe("a requester's own pause does not stand in for Steward's", () => {
  async function pausedInMidMove() {
    const world = await governed({}, ['a', 'b']);
    await world.start('scale * replicas=3 throttle=100kB/s');
    await world.untilMoving('a');
    await world.ask('pause 1');
    return world;
  }

  it('after a failed canary', async () => {
    const world = await pausedInMidMove();
    world.cluster.reassign('a', 0, [4, 5, 6]);
    await world.runUntil(async () => (await world.job()).tally.failed === 1, 5 * MINUTE);
    await expect(world.ask('resume 1')).rejects.toThrow('other than you');
    await world.ask('resume 1', APPROVER);
    await world.ask('pause 1');
    expect((await world.ask('resume 1')).job.state).toBe('running');
  });

  it('after an urgent drain, whose broker it might fill again', async () => {
    const world = await pausedInMidMove();
    await world.run('drain 1 urgent=yes reason=disk');
    await expect(world.ask('resume 1')).rejects.toThrow('other than you');
  });
});

it('every request, refusal, approval, waiver and steering action is one audit line', async () => {
  const world = await governed({});
  const { job } = await world.ask('delete logs accept=recent-writes');
  await world.ask('frobnicate').catch(() => {});
  await world.service.ask('approve 1 confirm=logs:6', { actor: APPROVER, outsider: true }).catch(() => {});
  await world.ask('approve 1 confirm=logs:6', APPROVER);
  await world.ask('pause 1');
  await world.ask('status');
  expect(world.audit.map(({ actor, command, plan, outcome }) => [actor, command.split(' ')[0], plan, outcome])).toEqual(
    [
      [REQUESTER, 'delete', job.planHash, 'planned'],
      [REQUESTER, 'frobnicate', undefined, 'refused'],
      [APPROVER, 'approve', job.planHash, 'refused'],
      [APPROVER, 'approve', job.planHash, 'approved'],
      [APPROVER, 'approve', job.planHash, 'waived'],
      [REQUESTER, 'pause', job.planHash, 'paused'],
      [REQUESTER, 'status', undefined, 'answered'],
    ],
  );
  expect(world.audit[4]).toMatchObject({ time: '2030-01-07T12:00:01.000Z', detail: 'recent-writes', cluster: 'prod' });
});

it('a plan that goes no further where it was asked for has a line for that, and a refusal names its cluster', async () => {
  const world = await governed({ terminalApproves: false, channels: ['COPS'], forbid: ['purge'] });
  const draft = async () => (await world.service.ask('scale logs replicas=3', { actor: TERMINAL })).job;
  await world.service.discard((await draft()).id, 'it was declined');
  await world.service.submit(await draft());
  await world.ask('purge logs before=all').catch(() => {});
  expect(world.audit).toMatchObject([
    { job: 1, outcome: 'planned' },
    { job: 1, outcome: 'cancelled', detail: 'it was declined', actor: TERMINAL, command: 'scale logs replicas=3' },
    { job: 2, outcome: 'planned' },
    { job: 2, outcome: 'submitted', detail: 'COPS', plan: (await world.job(2)).planHash },
    { outcome: 'refused', cluster: 'prod' },
  ]);

  const logged = [];
  const log = pino({}, { write: (text) => logged.push(JSON.parse(text)) });
  const chat = { post: () => Promise.reject(new Refusal('Slack refused (not_in_channel).')) };
  await postSubmitted({ store: world.store, chat, log, now: () => world.cluster.now }, await world.job(2), 'COPS');
  expect(logged.filter(({ msg }) => msg === 'audit')).toMatchObject([
    { job: 2, outcome: 'cancelled', detail: expect.stringContaining('not_in_channel') },
  ]);
});
