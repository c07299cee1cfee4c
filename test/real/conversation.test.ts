import { range } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { linksOf, pingsOf, textOf } from '../../sandbox/slack/server.ts';
import {
  CRAWL,
  cluster,
  FOLLOWER_RATE,
  heavy,
  light,
  MB,
  movesOf,
  ownSettings,
  replicasOf,
  slowDown,
  soon,
  stage,
  untilMoving,
  untilScaled,
  untilUnthrottled,
} from './stage.ts';

/** Sizes, times and the brokers' loads depend on the machine, and on what else the cluster holds. */
const withoutFigures = (message) =>
  textOf(message)
    .replace(/^\d \([abc]\) .*\n/gm, '')
    .replace(/\d[\d.]* [kM]?B(?!\/s)/g, 'SIZE')
    .replace(/(about|in) .*?(?= at | ·)/g, '$1 TIME')
    .replace(/expires .* ·/, 'expires LATER ·')
    .replace(/plan [0-9a-f]{6,}/, 'plan HASH')
    .replace(/ {2,}/g, '  ');

it('holds the whole conversation, from the command to the summary, and logs it', async () => {
  const topics = [light('biz-a', [1, 2]), light('biz-b', [2, 3], [4, 5]), light('biz-c', [1, 2, 3])];
  const { steward, slack, ask, onCard, summaryOf } = await stage(topics);
  const serve = await steward.serve();

  const card = await ask('scale biz-* replicas=3 reason="survive a rack"');
  await soon(() => slack.files()).toHaveLength(1);
  expect([card, ...slack.replies(card)].map(withoutFigures).join('\n---\n')).toMatchInlineSnapshot(`
    "Scale biz-* to 3 replicas · demo · job 1
    Asked by @Requester · reason: survive a rack
    2 topics change · 1 already there
    Copies SIZE, the least possible · about TIME at 50 MB/s per broker · one topic at a time
    Canary: biz-a
    Broker  before  after  replicas
    [Approve] [Cancel]
    expires LATER · plan HASH
    ---
    Topic  change  copies
    biz-a  replicas 2 → 3  SIZE
    biz-b  replicas 2 → 3  SIZE
    Already there: biz-c
    [Approve] [Cancel]
    ---
    [file: job-1-plan.json]"
  `);
  expect(await replicasOf('biz-a')).toEqual([[1, 2]]);

  await slack.click('UAPPROVER', slack.replies(card)[0], 'Approve');
  await summaryOf(card);
  const finished = await onCard(card, /Done in/);
  expect([finished, ...slack.replies(card)].map(withoutFigures).join('\n---\n')).toMatchInlineSnapshot(`
    "Scale biz-* to 3 replicas · demo · job 1
    Asked by @Requester · approved by @Approver · reason: survive a rack
    Done in TIME · 2 topics changed · 1 already there · SIZE copied
    [Undo]
    plan HASH
    ---
    2 topics change · 1 already there
    Copies SIZE, the least possible · about TIME at 50 MB/s per broker · one topic at a time
    Canary: biz-a
    Broker  before  after  replicas
    Topic  change  copies
    biz-a  replicas 2 → 3  SIZE
    biz-b  replicas 2 → 3  SIZE
    Already there: biz-c
    ---
    [file: job-1-plan.json]
    ---
    @Approver approved.
    ---
    [file: job-1-snapshot.json]
    ---
    Canary over: 1 of 2 topics done.
    ---
    Done in TIME · 2 topics changed · 1 already there · SIZE copied
    Changed: biz-a and biz-b
    [Undo]"
  `);
  await untilScaled(3, 'biz-a', 'biz-b');
  await untilUnthrottled('biz-a', 'biz-b');

  const lines = serve.output().trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ job: 1, cluster: 'demo', operation: 'scale', topic: 'biz-b', partition: 1 }),
  );
  expect(serve.output()).not.toMatch(/xoxb-|xapp-|"level":"(warn|error)"/);
});

describe('approval', () => {
  it('refuses the requester and a bystander, survives a restart, and takes two clicks as one', async () => {
    const { steward, slack, ask, privately, summaryOf } = await stage([light('once', [1, 2])]);
    const first = await steward.serve();
    slack.duplicateNextEnvelope();
    const card = await ask('scale once replicas=3');

    await slack.click('UREQUESTER', card, 'Approve');
    await privately('UREQUESTER', /approvers? /);
    await slack.click('UBYSTANDER', card, 'Approve');
    await privately('UBYSTANDER', /Only demo's approvers/);
    await first.end();
    expect(await replicasOf('once')).toEqual([[1, 2]]);

    await steward.serve();
    const approvers = ['UAPPROVER', 'UAPPROVER2'];
    await Promise.all(approvers.map((user) => slack.click(user, card, 'Approve')));
    const answers = await Promise.all(approvers.map(async (user) => textOf(await privately(user, /Job 1/))));
    expect(answers.filter((answer) => answer.includes('already'))).toHaveLength(1);
    expect(await summaryOf(card)).toMatch(/^Done/);
    expect(slack.messages()).toHaveLength(1);
    expect(slack.replies(card).filter((reply) => textOf(reply).endsWith('approved.'))).toHaveLength(1);
    await untilScaled(3, 'once');
  });

  it('ends cancelled, with the topic as it was, when an approval and a cancel race', async () => {
    const { steward, slack, ask, privately, onCard } = await stage([heavy('raced', [2, 1])]);
    await steward.serve();
    const card = await ask(`scale raced replicas=3 ${CRAWL}`);
    await Promise.all([slack.click('UAPPROVER', card, 'Approve'), slack.click('UREQUESTER', card, 'Cancel')]);

    await Promise.all([privately('UAPPROVER', /Job 1/), privately('UREQUESTER', /Job 1/)]);
    await onCard(card, /Cancelled by @Requester/);
    await soon(() => replicasOf('raced')).toEqual([[2, 1]]);
    await untilUnthrottled('raced');
  });

  it('lets a plan expire', async () => {
    const { steward, slack, ask, privately, onCard } = await stage([light('stale', [1, 2])], {
      settings: { planExpiry: '4s' },
    });
    await steward.serve();
    const card = await ask('scale stale replicas=3');
    expect(textOf(await onCard(card, /Expired/))).not.toContain('[Approve]');
    await slack.click('UAPPROVER', card, 'Approve');
    await privately('UAPPROVER', /expired before it was approved/);
    expect(await replicasOf('stale')).toEqual([[1, 2]]);
  });

  it('starts nothing when the card cannot be posted', async () => {
    const { steward, slack, tell, privately } = await stage([light('unseen', [1, 2])]);
    await steward.serve();
    slack.fail({ method: 'chat.postMessage', kind: 'error', error: 'not_in_channel', times: 1 });
    await tell('scale unseen replicas=3', 'UREQUESTER');
    await privately('UREQUESTER', /nothing was started.*\/invite/);
    await tell('approve 1');
    await privately('UAPPROVER', /Job 1 was cancelled/);
    expect(slack.messages()).toEqual([]);
    expect(await replicasOf('unseen')).toEqual([[1, 2]]);
  });
});

it('reads commands as people really send them, and lets no text ping or link', async () => {
  const { steward, slack, ask, tell, privately } = await stage([light('orders.eu.io', [1, 2])]);
  await steward.serve();
  const planOf = async (words) => {
    const card = await ask(words);
    const file = () => slack.files().find(({ thread }) => thread === card.ts);
    await soon(file).toBeDefined();
    return file().content;
  };
  const clean = await planOf('scale orders.eu.io replicas=3');
  for (const messy of [
    'scale “orders.eu.io” replicas=3',
    '`scale orders.eu.io replicas=3`',
    'Scale\u00a0`orders.eu.io`\u00a0Replicas = 3',
    'scale <http://orders.eu.io|orders.eu.io> replicas=3',
  ]) {
    expect(await planOf(messy)).toBe(clean);
  }

  const card = await ask('scale orders.eu.io replicas=3 reason="<!channel> @here see https://example.com/why"');
  expect(textOf(card)).toContain('<!channel> @here see https://example.com/why');
  await tell('scale orders.eu.io replica=<!here>', 'UBYSTANDER');
  const said = [card, ...slack.replies(card), await privately('UBYSTANDER', /replicas/)];
  expect(said.flatMap(pingsOf)).toEqual(['UREQUESTER']);
  expect(said.flatMap(linksOf)).toEqual([]);
});

describe('steering', () => {
  it('leaves each partition wholly old or wholly new when cancelled part-way', async () => {
    const assignment = range(12).map((n) => [((n + 1) % 6) + 1, (n % 6) + 1]);
    const topic = { name: 'halfway', assignment, bytes: 48 * MB };
    const { steward, slack, ask, onCard, summaryOf } = await stage([topic]);
    await steward.serve();
    const card = await ask('scale halfway replicas=3 throttle=100MB/s');
    await soon(() => slack.files()).toHaveLength(1);
    const planned = JSON.parse(slack.files()[0].content).partitions.map(({ replicas }) => replicas);
    const slow = planned[0].at(-1);
    await slowDown(slow);
    const lagging = range(12).filter((partition) => planned[partition].at(-1) === slow);
    await slack.click('UAPPROVER', card, 'Approve');
    await soon(async () => (await movesOf('halfway')).map(({ partition }) => partition).sort((a, b) => a - b)).toEqual(
      lagging,
    );
    await slack.click('UREQUESTER', await onCard(card, /moving halfway/), 'Cancel');

    expect(await summaryOf(card)).toMatch(/Stopped halfway: partitions .* are new; partitions? 0.* as before/);
    await soon(() => replicasOf('halfway')).toEqual(
      range(12).map((n) => (lagging.includes(n) ? assignment : planned)[n]),
    );
    await soon(() => ownSettings(...cluster.brokerIds, 'halfway')).toEqual({ [slow]: { [FOLLOWER_RATE]: '1000' } });
  });

  it('obeys the buttons and commands that speed up, pause, skip and resume', async () => {
    const topics = [heavy('steer-a', [2, 1]), light('steer-b', [2, 3])];
    const { steward, slack, begin, tell, onCard, inThread, summaryOf } = await stage(topics);
    await steward.serve();
    const card = await begin(`scale steer-* replicas=3 canary=0 ${CRAWL}`);
    const [{ adding }] = await untilMoving('steer-a');

    await slack.click('UREQUESTER', await onCard(card, /Faster/), 'Faster: 100 kB/s');
    await soon(() => ownSettings(...cluster.brokerIds)).toMatchObject({ [adding]: { [FOLLOWER_RATE]: '100000' } });
    await slack.click('UREQUESTER', slack.latest(card), 'Pause');
    const paused = await onCard(card, /Paused by @Requester/);
    await tell('skip 1 steer-a');
    await inThread(card, /asked to skip/);
    await soon(() => replicasOf('steer-a')).toEqual([[2, 1]]);
    await untilUnthrottled('steer-a', 'steer-b');
    expect(await replicasOf('steer-b')).toEqual([[2, 3]]);
    expect(textOf(await onCard(card, /1 skipped/))).not.toMatch(/ (9\d|100)%/);

    await tell('throttle 1 off');
    await slack.click('UREQUESTER', paused, 'Resume');
    expect(await summaryOf(card)).toMatch(/Changed: steer-b\nSkipped steer-a/);
    await untilScaled(3, 'steer-b');
  });
});

it('finishes in Kafka while Slack is down, and catches up through limits and lost replies', async () => {
  const { steward, slack, begin, onCard, summaryOf, tell, privately } = await stage([heavy('unheard', [1, 2])]);
  await steward.serve();
  const card = await begin(`scale unheard replicas=3 ${CRAWL}`);
  await untilMoving('unheard');
  slack.goDown();
  await steward.run('throttle', '1', 'off');
  await untilScaled(3, 'unheard');
  await untilUnthrottled('unheard');
  expect(textOf(slack.latest(card))).not.toContain('Done');

  slack.recover();
  slack.fail({ method: 'chat.update', kind: 'rate-limited', times: 1 });
  slack.fail({ method: 'chat.postMessage', kind: 'reply-lost', times: 1 });
  expect(await summaryOf(card)).toMatch(/^Done/);
  await onCard(card, /Done in/);
  await soon(slack.connections).toBe(1);
  await tell('status');
  await privately('UAPPROVER', /No job is running/);
});
