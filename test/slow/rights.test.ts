import { expect, it } from 'vitest';
import { grant, stageLimited, TO_CHANGE, TO_LOOK } from '../real/limited.ts';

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
