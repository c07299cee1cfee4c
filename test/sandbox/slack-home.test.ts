import { readFileSync } from 'node:fs';
import { App, LogLevel } from '@slack/bolt';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startSlack, textOf } from '../../sandbox/slack/server.ts';

const user_id = 'UAPPROVER';
const plain = (text) => ({ type: 'plain_text', text });
const home = (...blocks) => ({ type: 'home', blocks });

async function start(options = {}) {
  const slack = await startSlack({ rateLimits: false, ...options });
  onTestFinished(() => slack.close());
  const { SLACK_BOT_TOKEN: token, SLACK_APP_TOKEN: appToken, SLACK_API_URL: slackApiUrl } = slack.env;
  const app = new App({ socketMode: true, token, appToken, clientOptions: { slackApiUrl }, logLevel: LogLevel.ERROR });
  await app.start();
  onTestFinished(() => app.stop());
  return { slack, app };
}

test("a Home tab is one person's, and its clicks have no channel and no response URL", async () => {
  const { slack, app } = await start();
  const view = home({ type: 'actions', elements: [{ type: 'button', text: plain('Go'), action_id: 'go' }] });
  app.event('app_home_opened', ({ event }) => app.client.views.publish({ user_id: event.user, view }));
  const clicked = new Promise((resolve) => app.action('go', ({ ack, body }) => ack().then(() => resolve(body))));

  await slack.openHome(user_id);
  await expect.poll(() => textOf(slack.home(user_id) ?? {})).toBe('[Go]');
  expect(slack.home('UREQUESTER')).toBeUndefined();
  await slack.clickInHome(user_id, 'Go');
  const body = await clicked;
  expect(body).toMatchObject({ container: { type: 'view' }, view: { type: 'home' }, trigger_id: expect.any(String) });
  expect(['channel', 'message', 'response_url'].filter((key) => key in body)).toEqual([]);
});

test.each([
  ['invalid_arguments', { view: home(...Array(101).fill({ type: 'divider' })) }],
  ['invalid_arguments', { view: { ...home(), title: plain('A modal has one') } }],
  ['invalid_arguments', { user_id: 'UNOBODY' }],
  ['view_too_large', { view: home(...Array(90).fill({ type: 'section', text: plain('x'.repeat(3000)) })) }],
  ['not_enabled', {}, { homeTab: false }],
])('views.publish refuses with %s', async (error, args, options = undefined) => {
  const { app } = await start(options);
  await expect(app.client.views.publish({ user_id, view: home(), ...args })).rejects.toMatchObject({ data: { error } });
});

test('the manifest turns on the tab and its event', () => {
  const { features, settings } = parse(readFileSync('manifest.yml', 'utf8'));
  expect(features.app_home.home_tab_enabled).toBe(true);
  expect(settings.event_subscriptions.bot_events).toEqual(['app_home_opened']);
});
