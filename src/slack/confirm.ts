import type { App, BlockButtonAction, types } from '@slack/bolt';
import * as z from 'zod';
import { tidy } from '../operations/grammar/words.ts';
import { ASKING_BUTTON, plain } from './blocks.ts';
import { Origin } from './chat.ts';

const FORM = 'steward-confirm';
const INPUT = 'typed';

const Asking = z.object({ words: z.string(), label: z.string(), prompt: z.string(), expect: z.string() });

/** A modal has no channel and no way to answer of its own, so it carries those of the click that opened it. */
const Carried = Asking.extend({ origin: Origin });

export function originOf({ channel, message, view, response_url: responseUrl }: BlockButtonAction): Origin {
  if (view?.type === 'home') return { home: true };
  const thread = message?.thread_ts as string | undefined;
  return { channel: channel?.id ?? '', thread: thread === message?.ts ? undefined : thread, responseUrl };
}

export type User = { id: string; team_id?: string };

type Handlers = {
  open: (triggerId: string, view: types.ModalView, user: User, origin: Origin) => Promise<void>;
  submit: (words: string, user: User, origin: Origin) => Promise<void>;
};

/** A button that asks opens a modal, and its command is given once the text has been typed. The service checks it again. */
export function askInModals(app: App, { open, submit }: Handlers): void {
  app.action<BlockButtonAction>(ASKING_BUTTON, async ({ ack, body, action }) => {
    await ack();
    const origin = originOf(body);
    await open(body.trigger_id, modal({ ...Asking.parse(JSON.parse(action.value ?? '')), origin }), body.user, origin);
  });
  app.view(FORM, async ({ ack, body, view }) => {
    const carried = Carried.parse(JSON.parse(view.private_metadata));
    if (tidy(view.state.values[INPUT]?.[INPUT]?.value ?? '') !== carried.expect) {
      await ack({ response_action: 'errors', errors: { [INPUT]: `That is not ${carried.expect}.` } });
      return;
    }
    await ack();
    await submit(`${carried.words} confirm=${carried.expect}`, body.user, carried.origin);
  });
}

const modal = (carried: z.infer<typeof Carried>): types.ModalView => ({
  type: 'modal',
  callback_id: FORM,
  private_metadata: JSON.stringify(carried),
  title: plain('This cannot be undone', 24),
  submit: plain(carried.label, 24),
  close: plain('Back', 24),
  blocks: [
    { type: 'section', text: plain(carried.prompt, 3000) },
    {
      type: 'input',
      block_id: INPUT,
      label: plain(`Type ${carried.expect} to confirm`, 2000),
      element: { type: 'plain_text_input', action_id: INPUT },
    },
  ],
});
