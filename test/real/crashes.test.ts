import { expect, it } from 'vitest';
import {
  CRAWL,
  cluster,
  heavy,
  LEADER_RATE,
  light,
  ownSettings,
  replicasOf,
  soon,
  stage,
  untilMoving,
  untilScaled,
  untilUnthrottled,
} from './stage.ts';
import { startWitness } from './witness.ts';

/** Proves that someone is at work. Broker 2 only follows, so its rate has no traffic on top. */
async function changeRate(steward, kilobytes) {
  await soon(() => steward.run('throttle', '1', `${kilobytes}kB/s`)).toMatchObject({ exitCode: 0 });
  await soon(() => ownSettings(2)).toMatchObject({ 2: { [LEADER_RATE]: `${kilobytes}000` } });
}

async function stageMove(name, ...others) {
  const topics = [`${name}-first`, `${name}-second`];
  const staged = await stage([heavy(topics[0], [1, 2]), light(topics[1], [3, 4]), ...others]);
  const expectNothingLost = await startWitness(topics[0]);
  const words = `scale ${name}-* replicas=3 canary=0 ${CRAWL}`;
  async function expectCleanEnd() {
    await untilScaled(3, ...topics);
    await untilUnthrottled(...topics);
    await expectNothingLost();
  }
  return { ...staged, words, expectCleanEnd };
}

it('carries on after serve is killed again and again, and after Redis and the controller are', async () => {
  const { steward, redis, words, begin, tell, summaryOf, expectCleanEnd } = await stageMove('killed');
  let serve = await steward.serve();
  const card = await begin(words);
  await untilMoving('killed-first');

  for (const kilobytes of [51, 52, 53]) {
    await serve.end('SIGKILL');
    const killedAt = Date.now();
    serve = await steward.serve();
    await changeRate(steward, kilobytes);
    console.log(`Work resumed ${Date.now() - killedAt} ms after the kill`);
    expect(Date.now() - killedAt).toBeLessThan(45_000);
  }

  await redis.restart();
  await changeRate(steward, 54);

  await cluster.killController();
  await tell('throttle 1 off');
  await soon(serve.output).toMatch(/controller/);
  await cluster.startController();

  expect(await summaryOf(card)).toMatch(/^Done in .* 2 topics changed/);
  await expectCleanEnd();
});

it('resumes a job whose terminal was killed', async () => {
  const { steward, words, expectCleanEnd } = await stageMove('left');
  const terminal = steward.start(...words.split(' '), '--yes');
  await untilMoving('left-first');
  await terminal.end('SIGKILL');

  await steward.run('throttle', '1', 'off');
  expect(await steward.run('resume', '1')).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^Done/) });
  await expectCleanEnd();
});

it('hands over from a frozen serve, which does no harm when it wakes', async () => {
  const { steward, slack, words, begin, summaryOf, expectCleanEnd } = await stageMove('frozen', light('later', [5, 6]));
  const frozen = await steward.serve();
  const card = await begin(words);
  await untilMoving('frozen-first');
  // Just after a write it is waiting to read it back, and so holds the lock.
  await changeRate(steward, 51);
  frozen.signal('SIGSTOP');

  const other = await steward.serve();
  await steward.run('throttle', '1', 'off');
  expect(await summaryOf(card)).toMatch(/^Done/);
  await untilScaled(3, 'frozen-first');
  const [layout, replies] = [await replicasOf('frozen-first'), slack.replies(card)];

  await other.end('SIGTERM');
  frozen.signal('SIGCONT');
  // Once it has worked on another job, its old pass is over.
  expect(await steward.run('scale', 'later', 'replicas=3', '--yes')).toMatchObject({ exitCode: 0 });
  await soon(frozen.output).toContain('"job":2');
  expect(await replicasOf('frozen-first')).toEqual(layout);
  expect(slack.replies(card)).toEqual(replies);
  await expectCleanEnd();
});
