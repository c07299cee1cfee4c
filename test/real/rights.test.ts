import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { expect, it } from 'vitest';
import { textOf } from '../../sandbox/slack/server.ts';
import { COMMANDS } from '../../src/operations/registry.ts';
import { grant, stageLimited, TO_CHANGE, TO_LOOK, TO_SHRINK } from './limited.ts';
import { CRAWL, heavy, kafka, light, moveByHand, onlyOurs, soon, untilMoving } from './stage.ts';

/** Runs commands in a terminal or in Slack, and remembers which. */
function operator({ steward, tell }) {
  const used = new Set();
  const note = (words) => {
    used.add(words.split(' ')[0]);
    return words;
  };
  const attempt = (words) => steward.run(...note(words).split(/ +/));

  async function run(words, exitCodes = [0]) {
    const { exitCode, stdout, stderr } = await attempt(words);
    expect(exitCodes, `${words}\n${stdout}\n${stderr}`).toContain(exitCode);
    expect(stdout, words).not.toMatch(/authorization.failed|account lacks/i);
    return stdout;
  }

  /** Returns the job's number. A change with nothing to do would prove nothing, and fails here. */
  async function change(words, exitCodes) {
    const { job, totals, tally } = JSON.parse(await run(`${words} --yes --json`, exitCodes));
    expect([totals.blocked, tally.done], words).toEqual([0, Math.max(1, totals.tasks)]);
    return job;
  }

  return { used, attempt, run, change, say: (words) => tell(note(words)) };
}

async function look({ run }) {
  const plain = ['topics', 'topics acl-* unused=1d', 'describe acl-read', 'brokers', 'advise acl-read peak=5MB/s'];
  await Promise.all([
    ...[...plain, 'snapshot', 'help'].map((words) => run(words)),
    // Whatever other tests have left in the cluster may be unhealthy.
    run('health', [0, 1]),
    expect(run('lag acl-group')).resolves.toContain('acl-read'),
  ]);
}

async function changeTopics({ change }) {
  await change('config acl-new retention.ms=30d');
  await change('scale acl-read replicas=3 partitions=2');
  expect((await kafka.committed(['acl-group'])).get('acl-group')).toContainEqual({
    topic: 'acl-read',
    partition: 1,
    offset: '0',
  });
  await change('delete acl-new grace=0s --confirm acl-new:1');
}

async function moveReplicas({ change }, { steward }) {
  const partitions = range(6).map((partition) => ({ topic: 'acl-wide', partition, replicas: [2, 1] }));
  writeFileSync(join(steward.dir, 'moves.json'), JSON.stringify({ version: 1, partitions }));
  await change('apply moves.json');
  await change('elect acl-wide');
  // The topics that are left out keep the broker from being empty.
  await change(`drain 1 ${await onlyOurs('acl-wide', 'acl-new')}`, [1]);
  await change('rebalance acl-wide');
  await change('purge acl-wide before=all grace=0s --confirm acl-wide:6');
}

async function shrink({ run }) {
  const { job, report } = JSON.parse(await run('shrink acl-long partitions=1 --yes --json'));
  expect(report.text).toMatch(/^Verified/);
  await run(`cancel ${job}`, [1]);
}

async function steer({ say, change }, { ask, onCard, inThread, summaryOf }) {
  const card = await ask(`scale acl-big acl-bigger replicas=3 ${CRAWL}`);
  const [, job] = /job (\d+)/.exec(textOf(card));
  await say(`approve ${job}`);
  await untilMoving('acl-big');
  await say(`throttle ${job} 60kB/s`);
  await inThread(card, /60 kB\/s/);
  await say(`pause ${job}`);
  await onCard(card, /\[Resume]/);
  await say(`resume ${job}`);
  await onCard(card, /\[Pause]/);
  await say(`skip ${job} acl-big`);
  await untilMoving('acl-bigger');
  await say(`cancel ${job}`);
  expect(await summaryOf(card)).toMatch(/^Cancelled/);
  await change(`retry ${job} throttle=100MB/s`);
}

it("runs every command with just the manual's rights", async () => {
  const wide = light('acl-wide', ...range(6).map(() => [1, 2]));
  const staged = await stageLimited(
    wide,
    light('acl-long', [5, 6], [6, 4]),
    heavy('acl-big', [4, 5]),
    heavy('acl-bigger', [5, 6], [6, 4]),
  );
  const user = operator(staged);
  const { used, attempt, run, change } = user;

  await grant(TO_LOOK);
  await look(user);

  await grant(TO_CHANGE);
  const serve = await staged.steward.serve();
  await Promise.all([run('doctor'), change('create acl-new partitions=1 replicas=2')]);
  await Promise.all([
    // Adding a partition commits for the same group, which `offsets` would take for a live consumer.
    change('offsets acl-group acl-unread to=earliest')
      .then((job) => change(`undo ${job}`))
      .then(() => changeTopics(user)),
    moveReplicas(user, staged),
  ]);
  // For the watch to report, so that there is an alert to snooze.
  expect(await kafka.addPartitions([{ topic: 'acl-unread', count: 2, added: [[4, 5]] }])).toEqual([]);
  await moveByHand('acl-big', [4, 5, 6]);
  await change('abort acl-big');
  await change('unthrottle');
  await steer(user, staged);
  await grant([...TO_CHANGE, ...TO_SHRINK]);
  await Promise.all([shrink(user), run('status'), run('history')]);
  await soon(() => attempt('snooze 1')).toMatchObject({ exitCode: 0 });

  expect(serve.output()).not.toMatch(/authorization.failed|lacks some of its rules/i);
  expect(
    COMMANDS.map(({ name }) => name).filter((name) => !used.has(name)),
    'commands that this test must run too',
  ).toEqual([]);
});
