import { expect, test } from 'vitest';
import { linksOf, pingsOf, textOf } from '../../sandbox/slack/server.ts';

const text = (text) => ({ type: 'text', text });
const plain = (text) => ({ type: 'plain_text', text });
const line = (...elements) => ({ type: 'rich_text_section', elements });
const rich = (...elements) => ({ blocks: [{ type: 'rich_text', elements: [line(...elements)] }] });
const section = (text) => ({ blocks: [{ type: 'section', text }] });
const mrkdwn = (text, verbatim = false) => section({ type: 'mrkdwn', text, verbatim });

test('a card reads as a person sees it', () => {
  const paragraphs = [
    line(text('Asked by '), { type: 'user', user_id: 'UREQUESTER' }, text(' '), { type: 'emoji', name: 'warning' }),
    { type: 'rich_text_list', style: 'bullet', elements: [line(text('*a*')), line(text('b &amp; c'))] },
    { type: 'rich_text_quote', elements: [text('why')] },
    { type: 'rich_text_preformatted', elements: [text('1  ██░\n2  █░░')] },
    line(text('Expires '), { type: 'date', timestamp: 1, format: '{time}', fallback: 'at noon' }),
  ];
  const blocks = [
    { type: 'header', text: plain('Scale biz-*') },
    { type: 'rich_text', elements: paragraphs },
    { type: 'divider' },
    { type: 'actions', elements: ['Approve', 'Cancel'].map((label) => ({ type: 'button', text: plain(label) })) },
    { type: 'context', elements: [{ type: 'mrkdwn', text: '*biz-1* &lt; biz-* in <#CKAFKA>' }, plain('plan 9f')] },
  ];
  expect(textOf({ text: 'only in notifications', blocks }).split('\n')).toEqual([
    'Scale biz-*',
    'Asked by @Requester :warning:',
    '• *a*',
    '• b &amp; c',
    '> why',
    '1  ██░',
    '2  █░░',
    'Expires at noon',
    '---',
    '[Approve] [Cancel]',
    'biz-1 < biz-* in #kafka-ops plan 9f',
  ]);
});

const angled = '<!channel> <@UAPPROVER> <http://a.test|here>';
const bare = '@here http://b.test orders.eu.io';
const escaped = '&lt;!channel&gt; &lt;@UAPPROVER&gt;';
const bareLinks = ['http://b.test', 'http://orders.eu.io'];

test.each([
  ['top-level text', { text: `${angled} ${bare}` }, ['channel', 'UAPPROVER'], ['http://a.test', ...bareLinks]],
  ['top-level text beside blocks', { ...rich(text('a')), text: '<!here>' }, ['here'], []],
  ['mrkdwn: false', { text: `${angled} ${bare}`, mrkdwn: false }, ['channel', 'UAPPROVER'], ['http://a.test']],
  ['mrkdwn: false, escaped', { text: `${escaped} ${bare}`, mrkdwn: false }, [], []],
  ['mrkdwn', mrkdwn(`${escaped} ${bare}`), ['here'], bareLinks],
  ['styled mrkdwn', mrkdwn('*<!subteam^S1>* `orders.eu.io`'), ['S1'], ['http://orders.eu.io']],
  ['verbatim', mrkdwn(`${angled} ${bare}`, true), ['channel', 'UAPPROVER'], ['http://a.test']],
  ['plain_text', section(plain(`${angled} ${bare}`)), [], []],
  ['rich text', rich(text(`${angled} ${bare}`)), [], []],
  [
    'rich elements',
    rich({ type: 'user', user_id: 'U1' }, { type: 'link', url: 'http://c.test' }),
    ['U1'],
    ['http://c.test'],
  ],
])('pings and links in %s', (_name, message, pings, links) => {
  expect([pingsOf(message), linksOf(message)]).toEqual([pings, links]);
});
