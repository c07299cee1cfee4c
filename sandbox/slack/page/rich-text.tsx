import type { ComponentProps } from 'react';
import { Message } from 'slack-blocks-to-jsx';
import { nameOf } from '../directory.ts';
import type { Paragraph, Span } from '../rich-text.ts';
import { formatDate } from './dates.ts';
import { useSession } from './session.ts';

type LibraryProps = ComponentProps<typeof Message>;

/** The library draws only rich text faithfully: it misreads mrkdwn, and parses plain text as if it were mrkdwn. */
export function RichText({ paragraphs }: { paragraphs: Paragraph[] }) {
  const { user } = useSession();
  const blocks = [{ type: 'rich_text', elements: paragraphs }] as LibraryProps['blocks'];
  const hooks: LibraryProps['hooks'] = {
    user: ({ id }) => <span className={id === user ? 'mention you' : 'mention'}>@{nameOf(id)}</span>,
    channel: ({ id }) => <span className="mention">#{nameOf(id)}</span>,
    date: ({ timestamp, format }) => formatDate(Number(timestamp), format),
  };
  // The library keeps what it has drawn until the blocks change, whatever the hooks say.
  return <Message key={user} name="" logo="" theme="light" withoutWrapper blocks={blocks} hooks={hooks} />;
}

export function Spans({ spans }: { spans: Span[] }) {
  return <RichText paragraphs={[{ type: 'rich_text_section', elements: spans }]} />;
}
