import { range } from 'es-toolkit';
import { expect, it } from 'vitest';
import { APPROVER, createWorld, HOUR, MB, ring, topic } from './world.ts';

const jobsOf = async (world, words, actor) => (await world.ask(words, actor)).view.data.map(({ job }) => job);

async function change(world, name, requester, value = 1) {
  const { job } = await world.ask(`config ${name} retention.ms=${9e9 + value}`, requester);
  await world.ask(`approve ${job.id}`, requester.startsWith('cli:') ? requester : APPROVER);
  await world.finish(job.id);
}

/** A day apart, from noon UTC on 7 January 2030. */
async function threeDays() {
  const topics = ['a', 'b', 'c'].map((name) => topic(name, ring(1, 2), MB));
  const world = await createWorld({ topics, policy: { zone: 'Asia/Tokyo' } });
  for (const [name, requester] of Object.entries({ a: 'U0ONE', b: 'U0TWO', c: 'cli:ops' })) {
    await change(world, name, requester);
    world.cluster.advance(24 * HOUR);
  }
  return world;
}

it('filters by time, person and cluster', async () => {
  const world = await threeDays();
  for (const [words, jobs] of [
    ['since=60h', [3, 2]],
    ['until=60h ago', [1]],
    ['since=2030-01-08 until=2030-01-09', [2]],
    ['since=2030-01-08 20:59', [3, 2]],
    ['since=2030-01-08 21:01', [3]],
    ['since="2030-01-08 12:01 UTC"', [3]],
    ['a c since=60h', [3]],
    ['by=U0ONE', [1]],
    ['by=u0one', [1]],
    ['by=<@U0TWO>', [2]],
    ['by=<@U0TWO|two.name>', [2]],
    [`by=${APPROVER}`, [2, 1]],
    ['by=cli:ops', [3]],
    ['by=cli:op', []],
    ['cluster=PROD', [3, 2, 1]],
  ]) {
    expect([words, await jobsOf(world, `history ${words}`)]).toEqual([words, jobs]);
  }
  expect((await world.ask('history cluster=prod since=2030-01-08 until=2030-01-09 by=U0ONE')).text).toBe(
    'History\nChanges on prod · since Tue 2030-01-08 00:00:00 GMT+9 · until Wed 2030-01-09 00:00:00 GMT+9 · asked or approved by @U0ONE\nNo change matches.',
  );
});

it("leaves out another cluster's jobs, and finds its own under an earlier name", async () => {
  const world = await threeDays();
  const rewrite = async (id, fields) => world.store.save({ job: { ...(await world.job(id)), ...fields }, events: [] });
  await rewrite(1, { cluster: 'default' });
  await rewrite(2, { cluster: 'staging', clusterId: 'other' });
  expect(await jobsOf(world, 'history cluster=prod')).toEqual([3, 1]);
  await rewrite(3, { approvers: ['U0FIRST', APPROVER] });
  expect(await jobsOf(world, 'history by=U0FIRST')).toEqual([3]);
});

it.each([
  ['by=@wendy', 'member id'],
  ['since=03/04/2029', 'either way round'],
  ['until=2031-01-01', 'still to come'],
  ['since=1d until=2d', 'after until='],
  ['cluster=prud', 'prod'],
])('refuses %s', async (words, why) => {
  await expect((await createWorld()).ask(`history ${words}`)).rejects.toThrow(why);
});

it('shows the newest 20, finds what is older, and exports everything at a terminal', async () => {
  const world = await createWorld({ topics: [topic('t', ring(1, 2), MB)] });
  for (const value of range(25)) await change(world, 't', value < 2 ? 'U0EARLY' : 'U0LATE', value);
  expect(await jobsOf(world, 'history by=U0EARLY')).toEqual([2, 1]);
  expect(await jobsOf(world, 'history', 'cli:ops')).toEqual(range(25, 0, -1));
  for (const actor of [APPROVER, 'cli:ops']) {
    const { text } = await world.ask('history', actor);
    expect(text.match(/job \d+/g)).toEqual(range(25, 5, -1).map((id) => `job ${id}`));
    expect(text).toContain('The newest 20 jobs.');
  }
});
