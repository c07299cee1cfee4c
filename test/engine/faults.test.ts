import { randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Unreachable } from '../../src/domain/errors.ts';
import { clusterOf } from '../../src/engine/clusters.ts';
import { kindOf } from '../../src/steps/kinds.ts';
import { APPROVER, createWorld, GB, MB, MINUTE, redisUrl, ring, topic } from './world.ts';

async function twoTopics() {
  const prefix = randomUUID();
  const world = await createWorld({
    prefix,
    topics: [topic('bad', ring(1, 2), 20 * GB), topic('good', ring(1, 2), MB)],
  });
  const redis = new Redis(redisUrl(), { keyPrefix: `${prefix}:` });
  onTestFinished(() => redis.disconnect());
  return { world, redis };
}

const damaging =
  (text) =>
  async ({ redis }) => {
    const task = await redis.hget('job:1:tasks', '0');
    await redis.hset('job:1:tasks', '0', text);
    return () => redis.hset('job:1:tasks', '0', task);
  };

const FAULTS = {
  'a damaged task': damaging('{"name":1}'),
  'a task that is cut short': damaging('{"name"'),
  'a check that throws'() {
    const kind = kindOf({ kind: 'reassign' });
    const { check } = kind;
    const spy = vi.spyOn(kind, 'check').mockImplementation((step, ...rest) => {
      if (step.topic === 'bad') throw new TypeError('a bug');
      return check(step, ...rest);
    });
    onTestFinished(() => spy.mockRestore());
    return () => spy.mockRestore();
  },
};

describe.each(Object.entries(FAULTS))('%s', (_, spoil) => {
  it('pauses its job under its throttles, with one alert, while other jobs go on', async () => {
    const { world, redis } = await twoTopics();
    await world.start('scale bad replicas=3');
    await world.untilMoving('bad');
    await world.runFor(10_000);
    const throttles = await world.store.ledger('model');
    expect(throttles).not.toEqual([]);
    const mend = await spoil({ redis });

    expect(await world.run('config good retention.ms=9999999999')).toMatchObject({ tally: { done: 1 } });
    await world.runFor(MINUTE);
    expect(await world.job()).toMatchObject({ state: 'paused', alerts: [{ key: 'fault' }] });
    expect(await world.store.ledger('model')).toEqual(throttles);
    expect(world.cluster.moving()).toEqual(['bad']);
    // It gives up its turn to copy once its own move has ended.
    expect(await world.run('scale good replicas=3')).toMatchObject({ tally: { done: 1 } });
    expect(world.alerts().filter((text) => text.startsWith('@') && text.includes('Alert: job 1'))).toEqual([
      expect.stringContaining('An error inside Steward'),
    ]);

    await mend();
    await world.ask('resume 1', APPROVER);
    expect(await world.finish()).toMatchObject({ state: 'done', tally: { done: 1 }, alerts: [] });
    await world.runFor(MINUTE);
    expect(await world.store.ledger('model')).toEqual([]);
  });

  it('before the first write changes nothing, and holds up no later job', async () => {
    const { world, redis } = await twoTopics();
    await world.start('scale bad replicas=3');
    await spoil({ redis });
    expect(await world.run('scale good replicas=3')).toMatchObject({ tally: { done: 1 } });
    expect(await world.job()).toMatchObject({ state: 'paused', alerts: [{ key: 'fault' }] });
    expect(world.cluster.moving()).toEqual([]);
  });
});

describe("a job's cluster, under another name", () => {
  const job = { id: 1, cluster: 'default', clusterId: 'B' };
  const cluster = (name, id) => ({ policy: { name }, id });
  const [silent, away] = [() => new Promise(() => {}), () => Promise.reject(new Unreachable('Kafka is unreachable'))];

  it('is found without waiting for one that is silent', async () => {
    const ours = cluster('b', async () => 'B');
    expect(await clusterOf([cluster('a', silent), cluster('c', away), ours], job)).toBe(ours);
  });

  it('is not called unconfigured while one is away', async () => {
    const other = cluster('a', async () => 'A');
    await expect(clusterOf([other, cluster('b', away)], job)).rejects.toThrow(Unreachable);
    await expect(clusterOf([other], job)).rejects.toThrow('not configured here');
  });
});
