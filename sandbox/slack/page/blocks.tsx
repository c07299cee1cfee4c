import type { Block, Button, Input, TextObject } from '../block-kit.ts';
import { blockIdOf } from '../forms.ts';
import { spansOfText } from '../mrkdwn.ts';
import { RichText, Spans } from './rich-text.tsx';

interface Props {
  /** Absent in a modal, whose own buttons are not wired up. */
  onClick?: (button: Button, blockId: string) => void;
  errors?: Record<string, string>;
}

export function Blocks({ blocks, ...rest }: Props & { blocks: Block[] }) {
  return blocks.map((block, index) => {
    const id = blockIdOf(block, index);
    return (
      <div key={id} className={`kit kit-${block.type}`}>
        <BlockContent id={id} block={block} {...rest} />
      </div>
    );
  });
}

function BlockContent({ id, block, onClick, errors }: Props & { id: string; block: Block }) {
  const drawText = (text: TextObject, key = 0) => <Spans key={key} spans={spansOfText(text)} />;
  const drawButton = (button: Button, key = 0) => (
    <button
      key={key}
      type="button"
      className="button"
      data-style={button.style}
      disabled={!onClick}
      onClick={() => onClick?.(button, id)}
    >
      {button.text.text}
    </button>
  );

  switch (block.type) {
    case 'header':
      return <h3>{block.text.text}</h3>;
    case 'divider':
      return <hr />;
    case 'rich_text':
      return <RichText paragraphs={block.elements} />;
    case 'context':
      return block.elements.map(drawText);
    case 'actions':
      return block.elements.map(drawButton);
    case 'input':
      return <TextInput name={id} input={block} error={errors?.[id]} />;
    case 'section':
      return (
        <>
          <div>
            {block.text && drawText(block.text)}
            {block.fields && <div className="fields">{block.fields.map(drawText)}</div>}
          </div>
          {block.accessory && drawButton(block.accessory)}
        </>
      );
  }
}

function TextInput({ name, input: { label, hint, element }, error }: { name: string; input: Input; error?: string }) {
  const Control = element.multiline ? 'textarea' : 'input';
  return (
    <>
      <label>
        {label.text}
        <Control
          name={name}
          defaultValue={element.initial_value}
          placeholder={element.placeholder?.text}
          aria-invalid={error !== undefined}
          autoComplete="off"
          spellCheck={false}
        />
      </label>
      {error && <p role="alert">{error}</p>}
      {hint && <p>{hint.text}</p>}
    </>
  );
}
