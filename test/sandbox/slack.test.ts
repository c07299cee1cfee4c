import { App, LogLevel } from '@slack/bolt';
import { WebClient } from '@slack/web-api';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startSlack, textOf } from '../../sandbox/slack/server.ts';

const channel = 'CKAFKA';
const plain = (text) => ({ type: 'plain_text', text });
const section = (text) => ({ type: 'section', text: { type: 'mrkdwn', text } });
const button = (label, rest = {}) => ({ type: 'button', text: plain(label), action_id: label, ...rest });
const actions = (...elements) => ({ type: 'actions', elements });
const richText = (...elements) => ({ type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] });
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const long = (length) => 'x'.repeat(length);
const form = {
  type: 'modal',
  callback_id: 'confirm',
  title: plain('Delete'),
  submit: plain('Delete'),
  blocks: [
    { type: 'input', block_id: 'typed', label: plain('Topic'), element: { type: 'plain_text_input', action_id: 'it' } },
  ],
};

/** The stand-in with a clock that stands still, and a client that never retries. */
async function start(options = {}) {
  const clock = { ms: 0 };
  const slack = await startSlack({ rateLimits: false, now: () => clock.ms, ...options });
  onTestFinished(() => slack.close());
  const clientWith = (token, rest = {}) =>
    new WebClient(token, {
      slackApiUrl: slack.env.SLACK_API_URL,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      logLevel: LogLevel.ERROR,
      ...rest,
    });
  const client = clientWith(slack.env.SLACK_BOT_TOKEN);
  const post = (rest = {}) => client.chat.postMessage({ channel, text: 'hello', ...rest });
  return { slack, clock, client, clientWith, post };
}

/** A real Bolt app that acknowledges everything, unless given listeners, and keeps what it heard. */
async function connect(slack, listen?) {
  const app = new App({
    socketMode: true,
    token: slack.env.SLACK_BOT_TOKEN,
    appToken: slack.env.SLACK_APP_TOKEN,
    clientOptions: { slackApiUrl: slack.env.SLACK_API_URL },
    logLevel: LogLevel.ERROR,
  });
  const heard = [];
  app.use(async (args) => {
    heard.push(args);
    await (listen ? args.next() : args.ack());
  });
  listen?.(app);
  await app.start();
  onTestFinished(() => app.stop());
  return heard;
}

const errorsOf = (slack) => slack.violations.map(({ error }) => error);

describe('commands and clicks', () => {
  test('a command arrives escaped, and the text of its ack is private', async () => {
    const { slack } = await start();
    const heard = await connect(slack, (app) => app.command('/kafka', ({ ack }) => ack('On it')));
    const { ackMs } = await slack.command('UREQUESTER', '/kafka scale a&b <c>');
    expect(ackMs).toBeGreaterThan(0);
    expect(heard[0].body).toMatchObject({
      text: 'scale a&amp;b &lt;c&gt;',
      user_id: 'UREQUESTER',
      channel_id: channel,
    });
    expect(slack.ephemerals('UREQUESTER').map(textOf)).toEqual(['On it']);
    expect([slack.messages(), slack.ephemerals('UAPPROVER'), slack.violations]).toEqual([[], [], []]);
  });

  test('a command fails when it is unknown, comes from an outsider, or finds no app', async () => {
    const { slack } = await start();
    await expect(slack.command('UREQUESTER', '/kafak help')).rejects.toThrow('not a valid command');
    await expect(slack.command('UOUTSIDER', '/kafka help')).rejects.toThrow('not a valid command');
    await expect(slack.command('UREQUESTER', '/kafka help')).rejects.toThrow('not connected');
  });

  test('no ack in 3 s is a violation', async () => {
    const { slack } = await start();
    await connect(slack, (app) => app.command('/kafka', async () => {}));
    await expect(slack.command('UREQUESTER', '/kafka help')).rejects.toThrow('did not acknowledge');
    expect(errorsOf(slack)).toEqual(['no_ack']);
  });

  test('an outsider can click a stale card', async () => {
    const { slack, client, post } = await start();
    const heard = await connect(slack);
    const { ts } = await post({ blocks: [actions(button('Approve', { value: 'approve 1' }))] });
    const [stale] = slack.messages();
    await client.chat.update({ channel, ts, text: 'Done' });
    await expect(slack.click('UAPPROVER', slack.latest(stale), 'Approve')).rejects.toThrow('No button');
    await slack.click('UOUTSIDER', stale, 'Approve');
    expect(heard[0].body).toMatchObject({
      team: { id: 'TSANDBOX' },
      user: { id: 'UOUTSIDER', team_id: 'TELSEWHERE' },
      container: { message_ts: ts, channel_id: channel, is_ephemeral: false },
      actions: [{ action_id: 'Approve', value: 'approve 1' }],
    });
  });

  test('a block id tells apart buttons with one label', async () => {
    const { slack, post } = await start();
    const heard = await connect(slack);
    await post({ blocks: ['1', '2'].map((id) => ({ ...actions(button('Cancel', { value: id })), block_id: id })) });
    await slack.click('UAPPROVER', slack.messages()[0], 'Cancel', '2');
    expect(heard[0].body.actions).toMatchObject([{ block_id: '2', value: '2' }]);
  });

  test('two apps take turns, and a duplicated envelope reaches both', async () => {
    const { slack } = await start();
    const apps = [await connect(slack), await connect(slack)];
    await slack.connected(2);
    slack.duplicateNextEnvelope();
    for (const text of ['a', 'b', 'c']) await slack.command('UREQUESTER', `/kafka ${text}`);
    expect(apps.map((heard) => heard.map(({ body }) => body.text).join(''))).toEqual(['ab', 'ac']);
  });
});

describe('response_url', () => {
  test('works five times, even where the bot is absent', async () => {
    const { slack } = await start();
    const heard = await connect(slack);
    await slack.command('UREQUESTER', '/kafka help', 'GPRIVATE');
    for (const text of 'abcd') await heard[0].respond(text);
    await heard[0].respond({ text: 'e', response_type: 'in_channel' });
    await expect(heard[0].respond('f')).rejects.toThrow('404');
    expect(slack.ephemerals('UREQUESTER')).toHaveLength(4);
    expect(slack.messages('GPRIVATE').map(textOf)).toEqual(['e']);
    expect(errorsOf(slack)).toEqual(['used_url']);
  });

  test('expires after 30 minutes', async () => {
    const { slack, clock } = await start();
    const heard = await connect(slack);
    await slack.command('UREQUESTER', '/kafka help');
    clock.ms += 30 * 60_000 + 1;
    await expect(heard[0].respond('late')).rejects.toThrow('404');
    expect(errorsOf(slack)).toEqual(['expired_url']);
  });

  test('after a click, overwrites the message unless told not to', async () => {
    const { slack, post } = await start();
    const heard = await connect(slack);
    await post({ blocks: [actions(button('Approve'))] });
    await slack.click('UAPPROVER', slack.messages()[0], 'Approve');
    await heard[0].respond({ text: 'No', replace_original: false });
    expect([...slack.messages(), ...slack.ephemerals('UAPPROVER')].map(textOf)).toEqual(['[Approve]', 'No']);
    await heard[0].respond('Gone');
    expect(slack.messages().map(textOf)).toEqual(['Gone']);
    await heard[0].respond({ delete_original: true });
    expect(slack.messages()).toEqual([]);
  });
});

describe('modals', () => {
  test('a trigger id works once, for 3 s', async () => {
    const { slack, client, clock } = await start();
    const heard = await connect(slack);
    await slack.command('UREQUESTER', '/kafka a');
    await slack.command('UAPPROVER', '/kafka b');
    const open = (index, view = form) => client.views.open({ trigger_id: heard[index].body.trigger_id, view });
    await expect(open(0, { ...form, title: plain(long(25)) })).rejects.toThrow('invalid_arguments');
    await expect(open(0, { ...form, submit: undefined })).rejects.toThrow('invalid_arguments');
    await expect(open(0, { ...form, private_metadata: long(3001) })).rejects.toThrow('invalid_arguments');
    await open(0);
    await expect(open(0)).rejects.toThrow('exchanged_trigger_id');
    clock.ms += 3001;
    await expect(open(1)).rejects.toThrow('expired_trigger_id');
    expect([textOf(slack.modal('UREQUESTER')), slack.modal('UAPPROVER')]).toEqual(['Topic', undefined]);
  });

  test('stays open until the app accepts what was typed', async () => {
    const { slack, client } = await start();
    const heard = await connect(slack, (app) => {
      app.command('/kafka', ({ ack }) => ack());
      app.view('confirm', ({ ack, view }) => {
        const { value } = view.state.values.typed.it;
        const errors = value === 'stray' ? { other: 'No' } : { typed: 'No' };
        return value === 'orders:16' ? ack() : ack({ response_action: 'errors', errors });
      });
    });
    await slack.command('UAPPROVER', '/kafka approve 1');
    await client.views.open({ trigger_id: heard[0].body.trigger_id, view: form });
    expect((await slack.submit('UAPPROVER', {})).errors.typed).toMatch('required');
    expect((await slack.submit('UAPPROVER', { typed: 'orders' })).errors).toEqual({ typed: 'No' });
    await expect(slack.submit('UAPPROVER', { it: 'stray' })).rejects.toThrow('no input block');
    expect((await slack.submit('UAPPROVER', { Topic: 'orders:16' })).errors).toEqual({});
    expect(slack.modal('UAPPROVER')).toBeUndefined();
  });
});

describe('the Web API', () => {
  test('keeps threads, edits and ephemerals apart', async () => {
    const { slack, client, post } = await start();
    const metadata = { event_type: 'job', event_payload: { id: 1 } };
    const root = await post({ blocks: [section('card')], metadata });
    await post({ text: 'reply', thread_ts: root.ts, reply_broadcast: true });
    await client.chat.postEphemeral({ channel, user: 'UAPPROVER', text: 'psst', thread_ts: root.ts });
    await client.chat.update({ channel, ts: root.ts, text: 'no blocks' });
    expect(slack.messages()).toMatchObject([{ text: 'no blocks', blocks: undefined, edited: true, metadata }]);
    expect(slack.replies(root)).toMatchObject([{ text: 'reply', reply_broadcast: true }]);
    expect(slack.ephemerals('UAPPROVER').map(textOf)).toEqual(['psst']);
    expect(slack.violations).toEqual([]);
  });

  test('takes an upload into a thread', async () => {
    const { slack, client, post } = await start();
    const { ts } = await post();
    await client.filesUploadV2({ channel_id: channel, thread_ts: ts, filename: 'plan.txt', content: '█░\r\n' });
    expect(slack.files()).toMatchObject([{ name: 'plan.txt', content: '█░\r\n', channel, thread: ts }]);
    expect(slack.replies({ ts }).map(textOf)).toEqual(['[file: plan.txt]']);
  });

  test('refuses what Slack refuses, and records it', async () => {
    const { slack, client, clientWith, post } = await start();
    const { ts } = await post({ blocks: [richText({ type: 'text', text: 'card' })] });
    const { message_ts } = await client.chat.postEphemeral({ channel, user: 'UAPPROVER', text: 'psst' });
    const update = (rest) => client.chat.update({ channel, ts, text: 'new', ...rest });
    const refusals = {
      not_in_channel: () => post({ channel: 'CNOBOT' }),
      channel_not_found: () => post({ channel: 'GPRIVATE' }),
      thread_not_found: () => post({ thread_ts: '1.000001' }),
      no_text: () => post({ text: '' }),
      msg_blocks_too_long: () => post({ blocks: many(4, () => section(long(2800))) }),
      msg_too_long: () => update({ text: long(4001) }),
      message_not_found: () => update({ ts: message_ts }),
      cant_update_message: () => update({ ts: slack.say('UREQUESTER', 'mine').ts }),
      block_mismatch: () => update({ blocks: [section('card')] }),
      file_not_found: () => client.files.completeUploadExternal({ files: [{ id: 'F9' }] }),
      unknown_method: () => client.users.list({}),
      not_authed: () => clientWith(undefined).auth.test(),
      invalid_auth: () => clientWith('xoxb-wrong').auth.test(),
      not_allowed_token_type: () => client.apps.connections.open(),
    };
    for (const [error, call] of Object.entries(refusals)) await expect(call()).rejects.toThrow(error);
    expect(errorsOf(slack)).toEqual(Object.keys(refusals));
  });

  test('checks scopes', async () => {
    const { slack, client } = await start({ scopes: ['chat:write'] });
    expect((await client.auth.test()).response_metadata.scopes).toEqual(['chat:write']);
    await expect(client.files.getUploadURLExternal({ filename: 'a', length: 1 })).rejects.toThrow('missing_scope');
    await expect(slack.command('UREQUESTER', '/kafka help')).rejects.toThrow('not a valid command');
  });

  test.each([
    ['blocks', 50, (n) => many(n, () => ({ type: 'divider' }))],
    ['section text', 3000, (n) => [section(long(n))]],
    ['fields', 10, (n) => [{ type: 'section', fields: many(n, () => plain('a')) }]],
    ['field text', 2000, (n) => [{ type: 'section', fields: [plain(long(n))] }]],
    ['header text', 150, (n) => [{ type: 'header', text: plain(long(n)) }]],
    ['context elements', 10, (n) => [{ type: 'context', elements: many(n, () => plain('a')) }]],
    ['buttons', 25, (n) => [actions(...many(n, (index) => button(`b${index}`)))]],
    ['button label', 75, (n) => [actions(button(long(n)))]],
    ['button value', 2000, (n) => [actions(button('a', { value: long(n) }))]],
    ['action_id', 255, (n) => [actions(button('a', { action_id: long(n) }))]],
    ['block_id', 255, (n) => [{ type: 'divider', block_id: long(n) }]],
    ['all text', 11_000, (n) => [richText({ type: 'text', text: long(n) })]],
  ])('limits %s to %i', async (_name, limit, blocksOf) => {
    const { post } = await start();
    await post({ blocks: blocksOf(limit) });
    await expect(post({ blocks: blocksOf(limit + 1) })).rejects.toThrow(/invalid_blocks|msg_blocks_too_long/);
  });

  test.each([
    ['an unknown block', [{ type: 'progress' }]],
    ['an unknown key', [{ type: 'divider', colour: 'red' }]],
    ['an unknown element', [richText({ type: 'bar' })]],
    ['empty text', [richText({ type: 'text', text: '' })]],
    ['an empty section', [{ type: 'section' }]],
    ['no buttons', [actions()]],
    ['a repeated action_id', [actions(button('a'), button('a'))]],
    ['a repeated block_id', many(2, () => ({ type: 'divider', block_id: 'a' }))],
    ['a date in milliseconds', [richText({ type: 'date', timestamp: 1_700_000_000_000, format: '{time}' })]],
    ['a user who is no Slack user', [richText({ type: 'user', user_id: 'cli:root' })]],
  ])('refuses %s', async (_name, blocks) => {
    const { slack, post } = await start();
    await expect(post({ blocks })).rejects.toThrow('invalid_blocks');
    expect(slack.violations[0].detail).toMatch('json-pointer');
  });
});

describe('rate limits', () => {
  test('posts: a burst of five, then one a second, per channel', async () => {
    const { slack, post, clock } = await start({ rateLimits: true });
    await Promise.all(many(5, () => post()));
    await expect(post()).rejects.toMatchObject({ retryAfter: 1 });
    await post({ channel: 'CALERTS' });
    clock.ms += 1000;
    await post();
    await expect(post()).rejects.toMatchObject({ retryAfter: 1 });
    expect(errorsOf(slack)).toEqual(['ratelimited', 'ratelimited']);
  });

  test('edits: a burst of ten, then 50 a minute', async () => {
    const { client, post } = await start({ rateLimits: true });
    const { ts } = await post();
    const update = () => client.chat.update({ channel, ts, text: 'new' });
    await Promise.all(many(10, update));
    await expect(update()).rejects.toMatchObject({ retryAfter: 2 });
  });
});

describe('faults', () => {
  const method = 'chat.postMessage';

  test('play in order, on their method only, and are no violations', async () => {
    const { slack, client, post } = await start();
    slack.fail({ method, times: 1, kind: 'rate-limited', retryAfterSeconds: 7 });
    slack.fail({ method, times: 1, kind: 'server-error' });
    slack.fail({ method, times: 1, kind: 'reply-lost' });
    const clear = slack.fail({ method, kind: 'error', error: 'restricted_action' });
    await client.auth.test();
    await expect(post()).rejects.toMatchObject({ retryAfter: 7 });
    await expect(post()).rejects.toMatchObject({ statusCode: 500 });
    await expect(post({ text: 'stored' })).rejects.toMatchObject({ code: 'slack_webapi_request_error' });
    await expect(post()).rejects.toThrow('restricted_action');
    clear();
    await post();
    expect(slack.messages().map(textOf)).toEqual(['stored', 'hello']);
    expect(slack.calls.map(({ outcome }) => outcome).join(' ')).toBe(
      'ok ratelimited server-error reply-lost restricted_action ok',
    );
    expect(slack.violations).toEqual([]);
  });

  test('a slow call takes effect after the client gave up', async () => {
    const { slack, clientWith } = await start();
    slack.fail({ kind: 'slow', ms: 1500 });
    const impatient = clientWith(slack.env.SLACK_BOT_TOKEN, { timeout: 750 });
    await expect(impatient.chat.postMessage({ channel, text: 'late' })).rejects.toThrow('timeout');
    await vi.waitFor(() => expect(slack.messages()).toHaveLength(1), 10_000);
  });

  test('Bolt comes back after an outage', async () => {
    const { slack, post } = await start();
    const heard = await connect(slack);
    slack.goDown();
    await expect(post()).rejects.toMatchObject({ statusCode: 503 });
    await expect(slack.command('UREQUESTER', '/kafka lost')).rejects.toThrow('not connected');
    slack.recover();
    await slack.connected();
    await slack.command('UREQUESTER', '/kafka back');
    expect(heard.map(({ body }) => body.text)).toEqual(['back']);
  });

  test('a socket dropped before the ack is not held against the app', async () => {
    const { slack } = await start();
    await connect(slack, (app) => app.command('/kafka', async () => slack.dropSockets()));
    await expect(slack.command('UREQUESTER', '/kafka help')).rejects.toThrow('did not acknowledge');
    expect(slack.violations).toEqual([]);
  });
});
