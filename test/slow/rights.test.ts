import { expect, it } from 'vitest';
import { grant, stageLimited, TO_CHANGE, TO_LOOK, TO_SHRINK } from '../real/limited.ts';
import { kafka, light } from '../real/stage.ts';

it("needs each of the manual's rights, and says so in the plan", async () => {
  const { steward } = await stageLimited();
  const needs = {
    'cluster Alter': 'scale acl-read replicas=3 throttle=off',
    'cluster AlterConfigs': 'scale acl-read replicas=3',
    'topics AlterConfigs': 'config acl-read retention.ms=30d',
    'topics Alter': 'scale acl-read partitions=2',
    'topics Create': 'create acl-new partitions=1 replicas=2',
    'topics Delete': 'purge acl-read before=1',
    'topics Read': 'offsets acl-group acl-read to=earliest',
    'groups Read': 'scale acl-read partitions=2',
    'groups Delete': 'undo 1',
  };
  expect(Object.keys(needs)).toEqual(TO_CHANGE);
  await grant(TO_CHANGE);
  expect(await steward.run('offsets', 'acl-group', 'acl-unread', 'to=earliest', '--yes')).toMatchObject({
    exitCode: 0,
  });

  for (const [missing, words] of Object.entries(needs)) {
    await grant([...TO_LOOK, ...TO_CHANGE.filter((right) => right !== missing)]);
    const { findings } = JSON.parse((await steward.run(...words.split(' '), '--dry-run', '--json')).stdout);
    expect(
      findings.filter(({ level }) => level === 'blocker'),
      missing,
    ).toMatchObject([{ code: 'permission', subject: expect.stringMatching(/^acl-/) }]);
  }
});

it('needs each of the rights to shrink, and names it in the plan', async () => {
  const { steward } = await stageLimited(light('acl-long', [5, 6], [6, 4]));
  const messages = {
    'topics Read': /lacks Read on this topic/,
    'topics Write': /lacks Write on acl-long-v2/,
    'groups Read': /lacks Read on the groups that start with steward-shrink-/,
    'transactions Write': /lacks Write on the transactional ids that start with steward-shrink-/,
  };
  expect(Object.keys(messages)).toEqual(TO_SHRINK);
  async function blockersWithout(missing) {
    await grant([...TO_LOOK, ...TO_CHANGE, ...TO_SHRINK].filter((right) => right !== missing));
    const { stdout } = await steward.run('shrink', 'acl-long', 'partitions=1', '--dry-run', '--json');
    return JSON.parse(stdout).findings.filter(({ level }) => level === 'blocker');
  }

  const topicsNow = async () => [...(await kafka.layout()).topics.keys()].sort();
  const before = await topicsNow();
  expect(await blockersWithout()).toEqual([]);
  for (const [missing, message] of Object.entries(messages)) {
    expect(await blockersWithout(missing), missing).toMatchObject([
      { code: 'permission', subject: 'acl-long', message: expect.stringMatching(message) },
    ]);
  }
  expect(await topicsNow()).toEqual(before);
});
