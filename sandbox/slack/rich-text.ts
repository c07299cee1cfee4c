import { z } from 'zod';

const flag = z.boolean().optional();
const word = z.string().min(1);
const style = z.strictObject({ bold: flag, italic: flag, strike: flag, code: flag }).optional();
const border = z.literal([0, 1]).optional();

const span = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: word, style }),
  z.strictObject({ type: z.literal('link'), url: word, text: word.optional(), style }),
  z.strictObject({ type: z.literal('user'), user_id: z.string().regex(/^[UW][A-Z0-9]+$/), style }),
  z.strictObject({ type: z.literal('channel'), channel_id: z.string().regex(/^[CG][A-Z0-9]+$/), style }),
  z.strictObject({ type: z.literal('usergroup'), usergroup_id: z.string().regex(/^S[A-Z0-9]+$/), style }),
  z.strictObject({ type: z.literal('broadcast'), range: z.enum(['here', 'channel', 'everyone']) }),
  z.strictObject({ type: z.literal('emoji'), name: z.string().regex(/^[\w+-]+$/), unicode: word.optional() }),
  z.strictObject({
    type: z.literal('date'),
    // Seconds: the cap catches a timestamp sent in milliseconds.
    timestamp: z.int32().nonnegative(),
    format: word,
    fallback: word.optional(),
    style,
  }),
]);

const spans = z.array(span).min(1);
const section = z.strictObject({ type: z.literal('rich_text_section'), elements: spans });

export const paragraph = z.discriminatedUnion('type', [
  section,
  z.strictObject({ type: z.literal('rich_text_preformatted'), elements: spans, border }),
  z.strictObject({ type: z.literal('rich_text_quote'), elements: spans, border }),
  z.strictObject({
    type: z.literal('rich_text_list'),
    style: z.enum(['bullet', 'ordered']),
    elements: z.array(section).min(1),
    indent: z.int().min(0).max(8).optional(),
    offset: z.int().min(0).optional(),
    border,
  }),
]);

export type Span = z.infer<typeof span>;
export type Paragraph = z.infer<typeof paragraph>;
