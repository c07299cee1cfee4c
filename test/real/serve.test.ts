import { describe, expect, it, onTestFinished } from 'vitest';
import { light, soon, stage } from './stage.ts';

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

  it('exits cleanly on SIGTERM', async () => {
    const { steward, slack } = await stage([]);
    const serve = steward.run('serve');
    onTestFinished(() => void serve.kill('SIGKILL'));
    await soon(slack.connections).toBe(1);
    serve.kill('SIGTERM');
    expect(await serve).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('"msg":"stopped"') });
  });
});
