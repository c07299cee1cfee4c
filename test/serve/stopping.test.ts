import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished } from 'vitest';
import { emptyBroker, entryFor, eventually, launch, rig, silentBroker } from './rig.ts';

describe('SIGTERM ends serve with status 0', () => {
  it('in mid-plan, and whoever asked is told', async () => {
    const broker = await emptyBroker();
    const world = await rig({ prod: entryFor(broker) });
    const serve = await world.serve();
    await eventually(async () => expect(await serve.readiness()).toMatchObject({ ready: true }));
    // A broker that is busy, rather than silent, is waited for.
    broker.busy = true;
    await world.slack.command('UAPPROVER', '/kafka rebalance');
    await serve.stop();
    expect(world.answers()).toEqual([expect.stringContaining('Ask again once it is back')]);
    expect(serve.log()).not.toContain('"level":"error"');
  });

  it('after the answer that it was giving', async () => {
    const world = await rig({ prod: entryFor(await emptyBroker()) });
    const serve = await world.serve();
    const redis = new Redis(world.redis.url);
    onTestFinished(() => redis.disconnect());
    await redis.call('CLIENT', 'PAUSE', 1000);
    await world.slack.command('UAPPROVER', '/kafka status');
    await serve.stop();
    expect(world.answers()).toEqual([expect.stringContaining('No job is running')]);
  });

  it('while Redis is frozen', async () => {
    const world = await rig({ prod: entryFor(await emptyBroker()) });
    const serve = await world.serve();
    const redis = new Redis(world.redis.url);
    onTestFinished(() => redis.disconnect());
    await redis.call('CLIENT', 'PAUSE', 600_000);
    await serve.stop();
  });

  it('when neither Kafka nor Slack has ever answered', async () => {
    const world = await rig({ prod: entryFor(await silentBroker()) });
    world.slack.goDown();
    const serve = await launch(world.steward);
    expect(await serve.readiness()).toMatchObject({ ready: false });
    await serve.stop();
  });
});
