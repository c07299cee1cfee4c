import { sum } from 'es-toolkit';
import { z } from 'zod';
import { paragraph } from './rich-text.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';

/** Undocumented: Slack has been seen to refuse a message at 11,341 characters of text. */
const maxMessageCharacters = 11_000;

const flag = z.boolean().optional();
const upTo = (max: number) => z.string().min(1).max(max);
const id = upTo(255).optional();
const plainText = (max: number) => z.strictObject({ type: z.literal('plain_text'), text: upTo(max), emoji: flag });
const mrkdwn = (max: number) => z.strictObject({ type: z.literal('mrkdwn'), text: upTo(max), verbatim: flag });
const text = (max: number) => z.discriminatedUnion('type', [plainText(max), mrkdwn(max)]);
const buttonStyle = z.enum(['primary', 'danger']).optional();

function areDistinct(ids: (string | undefined)[]): boolean {
  const given = ids.filter((each) => each !== undefined);
  return new Set(given).size === given.length;
}

const button = z.strictObject({
  type: z.literal('button'),
  text: plainText(75),
  action_id: id,
  value: upTo(2000).optional(),
  style: buttonStyle,
  accessibility_label: upTo(75).optional(),
  confirm: z
    .strictObject({
      title: plainText(100),
      text: text(300),
      confirm: plainText(30),
      deny: plainText(30),
      style: buttonStyle,
    })
    .optional(),
});

const input = z.strictObject({
  type: z.literal('input'),
  block_id: id,
  label: plainText(2000),
  hint: plainText(2000).optional(),
  optional: flag,
  element: z.strictObject({
    type: z.literal('plain_text_input'),
    action_id: id,
    placeholder: plainText(150).optional(),
    initial_value: upTo(3000).optional(),
    multiline: flag,
    focus_on_load: flag,
    min_length: z.int().min(0).max(3000).optional(),
    max_length: z.int().min(1).max(3000).optional(),
  }),
});

const block = z.discriminatedUnion('type', [
  input,
  z.strictObject({ type: z.literal('header'), block_id: id, text: plainText(150) }),
  z.strictObject({ type: z.literal('divider'), block_id: id }),
  z.strictObject({ type: z.literal('context'), block_id: id, elements: z.array(text(3000)).min(1).max(10) }),
  z.strictObject({ type: z.literal('rich_text'), block_id: id, elements: z.array(paragraph).min(1) }),
  z
    .strictObject({
      type: z.literal('section'),
      block_id: id,
      text: text(3000).optional(),
      fields: z.array(text(2000)).min(1).max(10).optional(),
      accessory: button.optional(),
      expand: flag,
    })
    .refine((section) => section.text ?? section.fields, 'must define either text or fields'),
  z
    .strictObject({ type: z.literal('actions'), block_id: id, elements: z.array(button).min(1).max(25) })
    .refine(({ elements }) => areDistinct(elements.map((each) => each.action_id)), 'action_id already exists'),
]);

const blocks = (max: number) =>
  z
    .array(block)
    .max(max)
    .refine((all) => areDistinct(all.map((each) => each.block_id)), 'block_id already exists');

const messageBlocks = blocks(50);

export const modalView = z
  .strictObject({
    type: z.literal('modal'),
    title: plainText(24),
    submit: plainText(24).optional(),
    close: plainText(24).optional(),
    blocks: blocks(100),
    callback_id: id,
    private_metadata: z.string().max(3000).optional(),
    clear_on_close: flag,
    notify_on_close: flag,
  })
  .refine((view) => view.submit ?? view.blocks.every(({ type }) => type !== 'input'), 'inputs need a submit button');

export const homeView = z.strictObject({
  type: z.literal('home'),
  blocks: blocks(100),
  callback_id: id,
  private_metadata: z.string().max(3000).optional(),
});

export type HomeView = z.infer<typeof homeView>;
export type Block = z.infer<typeof block>;
export type Button = z.infer<typeof button>;
export type Input = z.infer<typeof input>;
export type TextObject = z.infer<ReturnType<typeof text>>;
export type ModalView = z.infer<typeof modalView>;

export function parseMessageBlocks(value: unknown): Block[] {
  const parsed = parseOrRefuse(messageBlocks, value, 'invalid_blocks');
  const characters = charactersIn(parsed);
  if (characters > maxMessageCharacters) throw new SlackError('msg_blocks_too_long', `${characters} characters`);
  return parsed;
}

function charactersIn(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  return sum(
    Object.entries(value).map(([key, inner]) =>
      key === 'text' && typeof inner === 'string' ? inner.length : charactersIn(inner),
    ),
  );
}
