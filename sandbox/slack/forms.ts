import type { Block, Input, ModalView } from './block-kit.ts';

export interface Field {
  readonly input: Input;
  readonly blockId: string;
  readonly actionId: string;
  readonly value: string;
}

/** Slack invents an id for a block that has none. */
export const blockIdOf = (block: Block, index: number) => block.block_id ?? `block${index}`;

/** Each value names its input by label, block id or action id. */
export function fillIn(view: ModalView, values: Record<string, string>): Field[] {
  const unused = new Set(Object.keys(values));
  const fields = view.blocks.flatMap((input, index) => {
    if (input.type !== 'input') return [];
    const blockId = blockIdOf(input, index);
    const { action_id: actionId = 'unnamed', initial_value = '' } = input.element;
    const key = [blockId, actionId, input.label.text].find((name) => unused.delete(name));
    return [{ input, blockId, actionId, value: (key && values[key]) ?? initial_value }];
  });
  if (unused.size > 0) throw new Error(`The modal has no input named ${[...unused].join(' or ')}.`);
  return fields;
}

/** What Slack's own client objects to, before the app hears of the submission. */
export function errorsIn(fields: Field[]): Record<string, string> {
  return Object.fromEntries(
    fields.flatMap((field) => {
      const error = errorIn(field);
      return error ? [[field.blockId, error]] : [];
    }),
  );
}

function errorIn({ input, value }: Field): string | undefined {
  const { min_length = 0, max_length = 3000 } = input.element;
  if (!value) return input.optional ? undefined : 'Please complete this required field.';
  if (value.length < min_length) return `Enter at least ${min_length} characters.`;
  return value.length > max_length ? `Enter at most ${max_length} characters.` : undefined;
}
