import { DateTime } from 'luxon';
import { expect, it, onTestFinished } from 'vitest';
import { startTraffic } from '../../sandbox/kafka/data.ts';
import {
  CRAWL,
  cluster,
  configure,
  FOLLOWER_RATE,
  heavy,
  kafka,
  killBroker,
  light,
  MB,
  replicasOf,
  stage,
  untilMoving,
  untilScaled,
} from '../real/stage.ts';

const factorOf = async (topic) => (await replicasOf(topic))[0].length;

it("starts at its time, rests between batches with the groups' lag, and starts nothing after until=", async () => {
  const { steward, begin, onCard, inThread, summaryOf } = await stage([
    light('timed-1', [1, 2]),
    { name: 'timed-2', assignment: [[1, 2]], bytes: MB },
  ]);
  await expect
    .poll(() => kafka.commit([{ group: 'timed', topic: 'timed-1', partition: 0, offset: '0' }]), { timeout: 60_000 })
    .toEqual([]);
  await steward.serve();
  const card = await begin('scale timed-* replicas=3 at=8s until=20s pause=1h');
  await onCard(card, /Waiting for its start time/);
  expect(await factorOf('timed-1')).toBe(2);
  await inThread(card, /Canary over: 1 of 2 topics done. Lag in records: timed 2 → 2/);
  expect(await summaryOf(card)).toMatch(/1 topic changed.*Not started: timed-2\nThe time given by until= has passed/s);
  expect([await factorOf('timed-1'), await factorOf('timed-2')]).toEqual([3, 2]);
});

it('leaves a job for the change window, and lets an urgent one through', async () => {
  const later = (hours) => DateTime.utc().setZone('Asia/Tokyo').plus({ hours }).toFormat('HH:mm');
  const settings = { timeZone: 'Asia/Tokyo', window: { opens: later(2), closes: later(3) } };
  const { steward } = await stage([light('windowed', [1, 2]), light('pressing', ...Array(12).fill([1, 2]))], {
    settings,
  });
  expect(await steward.run('scale', 'windowed', 'replicas=3', '--yes')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/Waiting for the change window, until .* GMT\+9.*steward resume 1/s),
  });
  expect((await steward.run('elect', 'pressing', 'urgent=yes', 'reason=skew', '--yes')).stdout).toContain('Done in');
  expect(await factorOf('windowed')).toBe(2);
});

it('queues a rival job, and holds the next wave while a partition elsewhere is newly offline', async () => {
  // With broker 6 the fullest, the new replicas go to broker 3.
  const topics = [
    heavy('ahead-1', [1, 2]),
    heavy('ahead-2', [1, 2]),
    light('behind', [2, 3]),
    { ...heavy('fragile', [6]), bytes: 40 * MB },
  ];
  const { steward, begin, onCard, inThread, tell } = await stage(topics);
  await steward.serve();
  const ahead = await begin(`scale ahead-* replicas=3 canary=0 ${CRAWL}`);
  await untilMoving('ahead-1');
  const behind = await begin('scale behind replicas=3');
  await onCard(behind, /Waiting for job 1/);
  await tell('pause 2');

  await killBroker(6);
  await tell('throttle 1 off');
  await inThread(ahead, /1 partition of fragile went offline or below min.insync.replicas/);
  expect([await factorOf('ahead-1'), await factorOf('ahead-2')]).toEqual([3, 2]);
  await cluster.startBroker(6);
  await tell('resume 2');
  await untilScaled(3, 'ahead-2', 'behind');
});

it('reports writes that outrun a rate which someone else has set, with the figures', async () => {
  const { steward, begin, inThread, tell, summaryOf } = await stage([heavy('racing', [1, 2, 3, 4, 5])]);
  await configure(6, { [FOLLOWER_RATE]: '200000' });
  const traffic = await startTraffic(cluster.bootstrap, ['racing'], MB);
  onTestFinished(() => traffic.stop());
  await steward.serve();
  const card = await begin('scale racing replicas=6');
  await inThread(
    card,
    /Writes to racing outrun the copy: .*\/s written, .*\/s copied, .* MB behind. The lowest rate in its way is 200 kB\/s, on broker 6/,
  );
  await tell('cancel 1');
  expect(await summaryOf(card)).toContain('partition 0 is as before');
});
