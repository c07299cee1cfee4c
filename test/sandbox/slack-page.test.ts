import { App, LogLevel } from '@slack/bolt';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { startSlack } from '../../sandbox/slack/server.ts';
import { chromiumPath } from '../../sandbox/tools.ts';

const hint = '/kafka delete biz-*';
const plain = (text) => ({ type: 'plain_text', text });
const paragraph = (type, text) => ({ type, elements: [{ type: 'text', text }] });
const literal = '*orders* <!channel> &amp; orders.eu.io';
const card = [
  {
    type: 'rich_text',
    elements: [paragraph('rich_text_section', literal), paragraph('rich_text_preformatted', '█░ x'.repeat(18))],
  },
  { type: 'actions', elements: [{ type: 'button', text: plain('Approve'), action_id: 'approve' }] },
];
const form = {
  type: 'modal',
  callback_id: 'confirm',
  title: plain('Confirm'),
  submit: plain('Delete'),
  blocks: [{ type: 'input', label: plain('Topic'), element: { type: 'plain_text_input' } }],
};

async function startBot({ SLACK_API_URL: slackApiUrl, SLACK_BOT_TOKEN: token, SLACK_APP_TOKEN: appToken }) {
  const app = new App({ socketMode: true, token, appToken, clientOptions: { slackApiUrl }, logLevel: LogLevel.ERROR });
  app.command('/kafka', async ({ ack, client, command: { channel_id } }) => {
    await ack('Planning');
    const { ts } = await client.chat.postMessage({ channel: channel_id, text: 'Plan', blocks: card });
    await client.filesUploadV2({ channel_id, thread_ts: ts, filename: 'plan.json', content: '{"version":1}' });
  });
  app.action('approve', async ({ ack, client, body }) => {
    await ack();
    await client.views.open({ trigger_id: body.trigger_id, view: { ...form, private_metadata: body.message.ts } });
  });
  app.view('confirm', async ({ ack, client, body, view }) => {
    await ack();
    await client.chat.update({ channel: 'CKAFKA', ts: view.private_metadata, text: `Approved by <@${body.user.id}>` });
  });
  await app.start();
  onTestFinished(() => app.stop());
}

test('two people hold a whole conversation on the page', async () => {
  const slack = await startSlack({ hints: [hint] });
  onTestFinished(() => slack.close());
  const browser = await chromium.launch({ executablePath: chromiumPath() });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const thread = page.getByRole('complementary', { name: 'Thread' });
  await page.goto(slack.pageUrl);

  await button('delete').click();
  await page.keyboard.press('Enter');
  await page.getByRole('alert').getByText('did not acknowledge').waitFor();
  await startBot(slack.env);
  await page.getByRole('textbox', { name: 'Message' }).press('Enter');
  await page.getByRole('article').getByText('Only visible to you').waitFor();
  await page.getByText(literal).waitFor();

  await button('Approver').click();
  await page.getByText('Only visible to you').waitFor({ state: 'detached' });
  await page.getByRole('button', { name: /replies|reply/ }).click();
  await thread.getByRole('button', { name: 'plan.json' }).click();
  await page.getByRole('dialog').getByText('{"version":1}').waitFor();
  await button('Close').click();
  const fits = (all) => all.map((pre) => pre.scrollWidth <= pre.clientWidth && pre.clientHeight < 40);
  expect(await page.locator('pre').evaluateAll(fits)).toEqual([true, true]);

  await button('Approve', thread).click();
  await button('Delete').click();
  await page.getByRole('alert').getByText('required').waitFor();
  await page.getByRole('textbox', { name: 'Topic' }).fill('orders:16');
  await button('Delete').click();
  await thread.getByRole('article').filter({ hasText: '(edited)' }).getByText('@Approver').waitFor();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(slack.violations).toEqual([]);
});
