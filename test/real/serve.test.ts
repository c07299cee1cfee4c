import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { closedPort, entryFor, launch, silentBroker } from '../serve/rig.ts';
import { CRAWL, heavy, light, MB, movesOf, ownSettings, soon, stage, untilMoving, untilUnthrottled } from './stage.ts';

describe('serve', () => {
  it.each([
    ['no approvers', { settings: { approvers: [] } }, 'STEWARD_APPROVERS'],
    ['a Redis that evicts', { redis: { args: ['--maxmemory-policy', 'allkeys-lru'] } }, 'noeviction'],
    ['a Redis with nothing on disk', { redis: { durable: false } }, 'appendonly yes'],
    ['a wrong Slack token', { env: { SLACK_APP_TOKEN: 'xapp-wrong' } }, 'SLACK_APP_TOKEN'],
  ])('refuses %s, and says what to set', async (_, options, advice) => {
    const { steward, slack } = await stage([], options);
    expect(await steward.run('serve')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(advice) });
    expect(slack.violations.splice(0).map(({ error }) => error)).toEqual(options.env ? ['invalid_auth'] : []);
  });

  it.each([
    ['removed', ['CONFIG', 'INFO'].flatMap((command) => ['--rename-command', command, ''])],
    ['forbidden', ['--user', 'default', 'on', 'nopass', '~*', '&*', '+@all', '-@dangerous']],
  ])("works, and says what it could not check, when Redis's CONFIG and INFO are %s", async (_, args) => {
    const { steward, begin, summaryOf } = await stage([light('managed', [1, 2])], { redis: { args } });
    const serve = await steward.serve();
    expect(serve.output()).toMatch(/hides its eviction policy[^]*could not check that it keeps its data/);
    expect(await summaryOf(await begin('scale managed replicas=3'))).toMatch(/^Done/);
    expect(serve.output()).not.toMatch(/^[^{\n]/m);
  });

  it('runs a job beside two unreachable clusters, stops on SIGTERM in mid-move, and finishes after a restart', async () => {
    const { steward, slack, begin, tell, privately, summaryOf } = await stage([heavy('stopped', [1, 2])]);
    const [closed, silent] = await Promise.all([closedPort(), silentBroker()]);
    const config = parse(readFileSync(steward.configFile, 'utf8'));
    const clusters = { silent: entryFor(silent), closed: entryFor(closed), ...config.clusters };
    writeFileSync(steward.configFile, stringify({ ...config, http: { port: 0 }, clusters }));

    const first = await launch(steward);
    await soon(async () => (await first.readiness()).ready).toBe(true);
    await tell('rebalance cluster=silent', 'UAPPROVER2');
    const card = await begin(`scale stopped replicas=3 cluster=demo ${CRAWL}`);
    await untilMoving('stopped');
    await privately('UAPPROVER2', 'did not answer');
    const during = await first.metrics();
    expect(during).toMatchObject({ 'jobs{cluster="demo",state="running"}': 1, 'kafka_up{cluster="silent"}': 0 });
    expect(during['throttles{cluster="demo"}']).toBeGreaterThan(0);
    await first.stop();
    expect(await movesOf('stopped')).toHaveLength(1);
    expect(await ownSettings('stopped')).toHaveProperty('stopped');

    await soon(slack.connections).toBe(0);
    const second = await launch(steward);
    await soon(slack.connections).toBe(1);
    await tell('throttle 1 100MB/s');
    expect(await summaryOf(card)).toMatch(/^Done/);
    await untilUnthrottled('stopped');
    const after = await second.metrics();
    expect(after).toMatchObject({
      'jobs{cluster="demo",state="running"}': 0,
      'jobs_ended_total{cluster="demo",outcome="succeeded"}': 1,
      'throttles{cluster="demo"}': 0,
    });
    expect(after['copied_bytes_total{cluster="demo"}']).toBeGreaterThan(6 * MB);
    expect(after['copied_bytes_total{cluster="demo"}']).toBeLessThan(14 * MB);
    await second.stop();
    expect(second.log()).not.toMatch(/^[^{\n]/m);
  });
});
