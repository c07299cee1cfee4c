import { chromium } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { DEMO_COMMAND, DEMO_TOPICS } from '../../sandbox/demo-topics.ts';
import { chromiumPath } from '../../sandbox/tools.ts';
import { replicasOf, stage, untilScaled, untilUnthrottled } from './stage.ts';

/** `SCREENSHOT=docs/conversation.png` makes the README's picture, with the demo's real sizes. */
const { SCREENSHOT } = process.env;

it("holds the demo's conversation in a browser", { timeout: 300_000 }, async () => {
  const topics = DEMO_TOPICS.map((topic) => (SCREENSHOT ? topic : { ...topic, bytes: topic.bytes / 4 }));
  const { steward, slack } = await stage(topics, { rateLimits: true });
  await steward.serve();
  const browser = await chromium.launch({ executablePath: chromiumPath() });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const composer = page.getByRole('textbox', { name: 'Message' });
  const thread = page.getByRole('complementary', { name: 'Thread' });

  await page.goto(slack.pageUrl);
  await composer.fill(DEMO_COMMAND);
  await page.keyboard.press('Enter');
  await page.getByText('5 topics change · 1 already there').waitFor();
  await button('Approver').click();
  await page.getByRole('button', { name: /replies|reply/ }).click();
  await thread.getByRole('button', { name: 'job-1-plan.json' }).waitFor();
  expect(await page.locator('.mention.you').count()).toBe(0);
  if (SCREENSHOT) {
    // Slack does not echo a command, so the picture shows it in the composer.
    await composer.fill(DEMO_COMMAND);
    await page.mouse.move(0, 0);
    await page.screenshot({ path: SCREENSHOT });
  }

  await page
    .getByRole('navigation')
    .getByRole('button', { name: /Steward/ })
    .click();
  await button('Review job 1', page.getByRole('main', { name: 'Home' })).waitFor();
  await button('kafka-ops').click();

  await button('Approve', thread).last().click();
  await thread.getByText(/[1-9]\d?% · .* of .* left/).waitFor();
  await thread.getByText(/Changed: biz-/).waitFor();
  await thread
    .getByText(/5 topics changed/)
    .nth(1)
    .waitFor();

  const scaled = topics.map(({ name }) => name).filter((name) => name.startsWith('biz-'));
  await untilScaled(3, ...scaled);
  await untilUnthrottled(...scaled);

  await button('Close thread').click();
  await composer.fill('/kafka describe app-logs');
  await page.keyboard.press('Enter');
  await button('Share').click();
  await page.getByRole('article').filter({ hasText: 'Shared by' }).getByText('app-logs · demo').waitFor();
  expect(await replicasOf('app-logs')).toEqual(topics.find(({ name }) => name === 'app-logs').assignment);
});
