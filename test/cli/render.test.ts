import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { print } from '../../src/cli/render.ts';
import { line } from '../../src/domain/view.ts';
import { quoted } from '../../src/operations/grammar/words.ts';
import { hostileViews } from '../domain/hostile-views.ts';

function printed(view, isTTY) {
  let text = '';
  print(view, { isTTY, hasColors: () => true, write: (piece) => (text += piece) });
  return text;
}

test('buttons become commands', () => {
  const actions = [{ label: 'Approve', words: 'approve 1 plan=9f' }];
  const view = { title: 'Scale', parts: [line('Try ', { command: 'status' })], actions, footer: 'plan 9f' };
  expect(printed(view, false)).toBe('Scale\nTry steward status\nplan 9f\n  Approve  steward approve 1\n');
});

test.each(['a$HOME', 'a$(echo x)', 'a`echo x`', `it's "$x" \\ too`, 'a b;c', 'shop-*'])(
  'a shell takes the name %s in a printed command as it is',
  (name) => {
    const command = printed({ parts: [line({ command: `offsets ${quoted(name)}` })] }, false);
    expect(execFileSync('sh', ['-c', `steward() { printf %s "$2"; }; ${command}`], { encoding: 'utf8' })).toBe(name);
  },
);

test("no view gets a control character through, but for a terminal's own styles", () => {
  const holds = (view, isTTY) => {
    const text = isTTY ? printed(view, true).replace(/\p{Cc}\[(1|2|22|36|39)m/gu, '') : printed(view, false);
    return !/(?!\n)[\p{Cc}\u202e\u2028]/u.test(text);
  };
  fc.assert(fc.property(hostileViews, fc.boolean(), holds), { seed: 1, numRuns: 100 });
});
