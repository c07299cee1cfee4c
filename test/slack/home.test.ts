import fc from 'fast-check';
import { expect, it } from 'vitest';
import { homeView } from '../../sandbox/slack/block-kit.ts';
import { textOf } from '../../sandbox/slack/server.ts';
import { Unreachable } from '../../src/domain/errors.ts';
import { LISTS } from '../../src/domain/throttle.ts';
import { line } from '../../src/domain/view.ts';
import { toHome } from '../../src/slack/home.ts';
import { hostileViews } from '../domain/hostile-views.ts';
import { APPROVER, BYSTANDER, dead, GB, HOUR, MINUTE, REQUESTER, ring, topic } from '../engine/world.ts';
import { stage } from './stage.ts';

const topics = [topic('orders', ring(6, 2), 600 * GB), topic('idle', ring(2, 2), 0)];

it('shows each person the plans that wait for them, until those expire', async () => {
  const { world, slack, atHome } = await stage({ topics });
  await world.ask('scale orders replicas=3 reason=durability');
  await Promise.all([APPROVER, REQUESTER, BYSTANDER].map((user) => slack.openHome(user)));
  expect(await atHome(APPROVER, 'Waiting for you · 1')).toMatchSnapshot();
  await atHome(REQUESTER, /No plan needs your approval[\s\S]*Waiting for others · 1/);
  expect(await atHome(BYSTANDER, 'No plan needs your approval')).not.toContain('job 1');

  world.cluster.advance(25 * HOUR);
  await slack.clickInHome(APPROVER, 'Refresh');
  await atHome(APPROVER, 'No plan needs your approval');
  expect(slack.violations).toEqual([]);
});

it('a plan is read, approved and steered there, under the same roles', async () => {
  const { world, slack, atHome } = await stage({ topics });
  await world.ask('scale orders replicas=3');
  await slack.openHome(APPROVER);
  expect(await atHome(APPROVER, '[Review job 1]')).not.toContain('[Approve]');
  await slack.clickInHome(APPROVER, 'Review job 1');
  await atHome(APPROVER, /Copies 600 GB[\s\S]*\[Approve]/);
  await slack.clickInHome(APPROVER, 'Approve');
  await atHome(APPROVER, /No plan needs your approval[\s\S]*Running · 1/);
  await world.untilMoving('orders');

  await slack.openHome(BYSTANDER);
  await atHome(BYSTANDER, 'moving orders');
  await slack.clickInHome(BYSTANDER, 'Pause');
  await atHome(BYSTANDER, /Only prod's approvers/);
  await slack.clickInHome(APPROVER, 'Pause');
  await atHome(APPROVER, /Paused by @Approver[\s\S]*\[Resume]/);
  expect(slack.violations).toEqual([]);
});

it('shows someone from another workspace nothing, on opening or after a click', async () => {
  const { world, slack, client, atHome } = await stage({ topics });
  await world.start('scale orders replicas=3');
  await slack.openHome(APPROVER);
  await slack.openHome('UOUTSIDER');
  expect(await atHome('UOUTSIDER', "Only members of Steward's own workspace")).not.toContain('orders');

  // As if they had once been a member, and still had that page.
  await atHome(APPROVER, '[Pause]');
  await client.views.publish({ user_id: 'UOUTSIDER', view: { type: 'home', blocks: slack.home(APPROVER).blocks } });
  await slack.clickInHome('UOUTSIDER', 'Pause');
  expect(await atHome('UOUTSIDER', "Only members of Steward's own workspace")).not.toContain('orders');
});

it('marks a plan that deletes data through a setting', async () => {
  const { world, slack, atHome } = await stage({ topics });
  await world.ask('config idle retention.ms=1s');
  await slack.openHome(APPROVER);
  expect(await atHome(APPROVER, 'Review job 1')).toContain('cannot be undone');
});

it('a deletion needs its typed confirmation there too', async () => {
  const { world, slack, atHome, until } = await stage({ topics });
  await world.ask('delete idle');
  await slack.openHome(APPROVER);
  await atHome(APPROVER, 'cannot be undone');
  await slack.clickInHome(APPROVER, 'Review job 1');
  const [, label] = /\[(Approve[^\]]*)]/.exec(await atHome(APPROVER, '[Approve'));
  await slack.clickInHome(APPROVER, label);
  await until(() => slack.modal(APPROVER), 'Type idle:2');
  await slack.submit(APPROVER, { typed: 'idle:2' });
  await atHome(APPROVER, 'Running · 1');
  expect(slack.violations).toEqual([]);
});

it("shows a job's alerts", async () => {
  const { world, slack, atHome } = await stage({ topics });
  await world.start('scale orders replicas=3');
  await world.untilMoving('orders');
  dead(world, (await world.kafka.moves())[0].adding[0]);
  await world.runUntil(async () => (await world.job()).alerts.length > 0);
  await slack.openHome(APPROVER);
  await atHome(APPROVER, /Alerts · 1\nAlert: job 1 on prod\n.*roker \d/);
});

it("shows the watch's alerts while they are open, with a command where a button would need a channel", async () => {
  const throttled = topic('orders', ring(6, 2), GB, { settings: { [LISTS.leader]: '*' } });
  const { world, slack, atHome } = await stage({ topics: [throttled], watching: true });
  await world.runUntil(() => world.alerts().length > 0);
  await slack.openHome(APPROVER);
  const page = await atHome(APPROVER, 'Plan to unthrottle, in a channel: /kafka unthrottle cluster=prod');
  expect(page).not.toContain('[Plan to');
  await slack.clickInHome(APPROVER, 'Snooze for a day');
  await atHome(APPROVER, /Alerts · 1[\s\S]*Snoozed by @Approver/);

  await world.run('unthrottle');
  await world.runFor(3 * MINUTE);
  await slack.openHome(APPROVER);
  await atHome(APPROVER, 'None is open.');
});

it('says so when Redis is away, and draws nothing for the Messages tab', async () => {
  const { world, slack, atHome } = await stage({ topics });
  world.store.unfinished = () => Promise.reject(new Unreachable('Redis cannot be reached.'));
  await slack.openHome(REQUESTER, 'messages');
  await slack.openHome(APPROVER);
  expect(await atHome(APPROVER, 'Redis cannot be reached.')).not.toContain('No plan');
  expect(slack.home(REQUESTER)).toBeUndefined();
});

it("any cards fit within Slack's limits", () => {
  const drawn = (cards, answer) => {
    const json = JSON.stringify(toHome(cards, '/kafka', answer));
    expect(Buffer.byteLength(json)).toBeLessThan(250_000);
    return textOf(homeView.parse(JSON.parse(json)));
  };
  fc.assert(
    fc.property(fc.array(hostileViews), hostileViews, (cards, answer) => void drawn(cards, answer)),
    { seed: 1, numRuns: 50 },
  );
  for (const text of ['a', '█'.repeat(1500)])
    expect(drawn(Array(200).fill({ parts: Array(5).fill(line(text)) }))).toContain('The rest does not fit.');
});
