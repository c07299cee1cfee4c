import type { types } from '@slack/bolt';
import { partition } from 'es-toolkit';
import { line, type View } from '../domain/view.ts';
import { plain, toMessage } from './blocks.ts';
import { makesPlan } from './commands.ts';

export const REFRESH_BUTTON = 'steward-refresh';

/** Slack allows 100 blocks and 250 kB. The rest is kept for the top and bottom of the page. */
const MOST_BLOCKS = 95;
const MOST_BYTES = 200_000;

/** The tab has no place for a reply, so the `answer` to a click leads the page until it is next drawn. */
export function toHome(cards: readonly View[], slashCommand: string, answer?: View): types.HomeView {
  const draw = (card: View) => toMessage(withoutPlanning(card), slashCommand).blocks;
  const refresh: types.Button = { type: 'button', action_id: REFRESH_BUTTON, text: plain('Refresh', 75) };
  const blocks: types.KnownBlock[] = answer ? draw(answer) : [];
  for (const card of cards) {
    const more = [...(card.title === undefined ? [] : [{ type: 'divider' } as const]), ...draw(card)];
    const all = [...blocks, ...more];
    if (all.length > MOST_BLOCKS || Buffer.byteLength(JSON.stringify(all)) > MOST_BYTES) {
      blocks.push(...draw({ parts: [line('The rest does not fit. See ', { command: 'status' }, '.')] }));
      break;
    }
    blocks.push(...more);
  }
  const hint = `Ask for changes in a channel: ${slashCommand} help. This page is drawn when you open it.`;
  return {
    type: 'home',
    blocks: [{ type: 'actions', elements: [refresh] }, ...blocks, { type: 'context', elements: [plain(hint, 500)] }],
  };
}

/** A plan needs a channel for its card, so such a button gives way to its command. */
function withoutPlanning({ parts, actions = [], ...card }: View): View {
  const [planning, others] = partition(actions, ({ words }) => makesPlan(words));
  const hints = planning.map(({ label, words }) => line(`${label}, in a channel: `, { command: words }));
  return { ...card, parts: [...parts, ...hints], actions: others };
}
