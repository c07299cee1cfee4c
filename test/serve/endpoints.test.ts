import { expect, it } from 'vitest';
import { closedPort, emptyBroker, entryFor, eventually, rig, silentBroker } from './rig.ts';

it('is ready with one cluster of three, and alive with nothing at all', async () => {
  const [good, closed, silent] = await Promise.all([emptyBroker(), closedPort(), silentBroker()]);
  const world = await rig({ silent: entryFor(silent), closed: entryFor(closed), good: entryFor(good) });
  const serve = await world.serve();
  await eventually(async () =>
    expect(await serve.readiness()).toEqual({
      ready: true,
      redis: 'ok',
      slack: 'ok',
      clusters: {
        good: 'ok',
        closed: expect.stringContaining('refused the connection'),
        silent: expect.stringContaining('did not answer'),
      },
    }),
  );
  expect((await serve.get('/readyz/?verbose')).status).toBe(200);
  expect((await serve.get('/')).status).toBe(404);
  expect((await serve.get('/metrics', { method: 'POST' })).status).toBe(405);
  await eventually(async () => {
    const metrics = await serve.metrics();
    expect(metrics).toMatchObject({
      redis_up: 1,
      slack_up: 1,
      slack_backlog: 0,
      'kafka_up{cluster="good"}': 1,
      'kafka_up{cluster="silent"}': 0,
      'jobs{cluster="closed",state="paused"}': 0,
      'alerts_open{cluster="good",source="watch"}': 0,
    });
    expect(metrics['pass_age_seconds{cluster="good"}']).toBeLessThan(metrics['pass_age_seconds{cluster="silent"}']);
  });

  good.stop();
  world.slack.goDown();
  await world.redis.kill();
  await eventually(async () =>
    expect(await serve.readiness()).toMatchObject({
      ready: false,
      redis: expect.stringContaining('cannot be reached'),
      slack: expect.stringContaining('503'),
      clusters: { good: expect.stringContaining('refused the connection') },
    }),
  );
  expect([(await serve.get('/readyz')).status, (await serve.get('/healthz')).status]).toEqual([503, 200]);
  const metrics = await serve.metrics();
  expect(metrics).toMatchObject({ redis_up: 0, slack_up: 0, 'kafka_up{cluster="good"}': 0 });
  expect(metrics).not.toHaveProperty('slack_backlog');
  await serve.stop();
});

it('says what to change when its port is taken', async () => {
  const broker = await emptyBroker();
  const { steward } = await rig({ good: entryFor(broker) }, { http: { port: broker.endpoint.port } });
  expect(await steward.run('serve')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('EADDRINUSE') });
});
