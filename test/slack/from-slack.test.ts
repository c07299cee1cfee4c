import { expect, test } from 'vitest';
import { fromSlack } from '../../src/slack/app.ts';

test.each([
  ['<http://orders.eu.io|orders.eu.io>,<http://a.io|a.io>-*', 'orders.eu.io,a.io-*'],
  ['exclude=`<http://a.io|a.io>`', 'exclude=`a.io`'],
  ['reason=<https://example.com/?a=1&amp;b=2>', 'reason=https://example.com/?a=1&b=2'],
  ['<mailto:ops@example.com|ops@example.com> <tel:2030013122|2030013122>', 'ops@example.com 2030013122'],
  ['a &lt;b&gt; &amp;lt;', 'a <b> &lt;'],
  ['&lt;http://a|b&gt;', '<http://a|b>'],
  ['*orders* _a_ <!channel>', '*orders* _a_ <!channel>'],
])('%s was typed as %s', (sent, typed) => {
  expect(fromSlack(sent)).toBe(typed);
});
