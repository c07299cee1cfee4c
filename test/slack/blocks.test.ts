import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMessageBlocks } from '../../sandbox/slack/block-kit.ts';
import { linksOf, pingsOf, textOf } from '../../sandbox/slack/reading.ts';
import { line } from '../../src/domain/view.ts';
import { toMessage } from '../../src/slack/blocks.ts';
import { hostileViews } from '../domain/hostile-views.ts';

function received(view) {
  const { text, blocks } = JSON.parse(JSON.stringify(toMessage(view, '/kafka')));
  return { text, blocks: parseMessageBlocks(blocks) };
}

test('a view reads as it was written, and pings its actors', () => {
  const message = received({
    title: 'Scale biz-*',
    parts: [
      line({ actor: 'UREQUESTER' }, ' & ', { actor: 'cli:ops' }),
      line({ command: 'status' }),
      { table: [['a', 'b']] },
    ],
    actions: [{ label: 'Approve', words: 'approve 1' }],
    footer: 'plan 9f',
  });
  expect(textOf(message)).toBe('Scale biz-*\n@Requester & cli:ops\n/kafka status\na  b\n[Approve]\nplan 9f');
  expect(pingsOf(message)).toEqual(['UREQUESTER']);
});

test("any view is within Slack's limits, links nothing, and pings only its actors", () => {
  const holds = (view) => {
    const message = received(view);
    expect(message.text).toMatch(/^.{1,4000}$/s);
    expect(linksOf(message)).toEqual([]);
    expect(pingsOf(message).filter((who) => who !== 'UREQUESTER')).toEqual([]);
  };
  fc.assert(fc.property(hostileViews, holds), { seed: 1, numRuns: 400 });
});

test.each([
  ['rows', [{ table: Array(20_000).fill(['biz-orders', '3']) }]],
  ['lines', Array(20_000).fill(line({ command: 'a' }))],
])('too many %s are cut, and the buttons stay', (_, parts) => {
  const actions = Array(25).fill({ label: 'b'.repeat(99), words: 'cancel 1' });
  const message = received({ title: 't'.repeat(999), parts, actions, footer: 'f'.repeat(9999) });
  expect(textOf(message)).toMatch(/does not fit.*\n\[b/);
});
