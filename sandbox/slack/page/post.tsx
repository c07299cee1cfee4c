import { uniq } from 'es-toolkit';
import type { ReactNode } from 'react';
import type { Button } from '../block-kit.ts';
import { bot, nameOf } from '../directory.ts';
import { spansOfTopLevelText } from '../mrkdwn.ts';
import type { Message } from '../workspace.ts';
import { Avatar } from './avatar.tsx';
import { Blocks } from './blocks.tsx';
import { formatDate } from './dates.ts';
import { FileCard } from './file-card.tsx';
import { Icon } from './icon.tsx';
import { Spans } from './rich-text.tsx';
import { useSession } from './session.ts';

export const countOfReplies = ({ length }: Message[]) => `${length} ${length === 1 ? 'reply' : 'replies'}`;

export function Post({ message, children }: { message: Message; children?: ReactNode }) {
  const { user, act } = useSession();
  const { ts, text, blocks = [], files = [], visibleTo, edited } = message;

  function click({ text, confirm }: Button, blockId: string) {
    if (!confirm || window.confirm(confirm.text.text)) void act({ type: 'click', user, ts, blockId, label: text.text });
  }

  return (
    <article className={visibleTo ? 'post ephemeral' : 'post'}>
      {visibleTo && (
        <div className="only-you">
          <Icon name="eye" />
          Only visible to you
        </div>
      )}
      <Avatar user={message.user} />
      <div className="body">
        <div className="byline">
          <strong>{nameOf(message.user)}</strong>
          {message.user === bot.userId && <span className="badge">APP</span>}
          <time>{formatDate(Number(ts), '{time}')}</time>
          {edited && <span>(edited)</span>}
        </div>
        {blocks.length > 0 ? (
          <Blocks blocks={blocks} onClick={click} />
        ) : (
          text && <Spans spans={spansOfTopLevelText(message)} />
        )}
        {files.map((file) => (
          <FileCard key={file.id} file={file} />
        ))}
        {children}
      </div>
    </article>
  );
}

export function ThreadLink({ message, replies, onOpen }: { message: Message; replies: Message[]; onOpen: () => void }) {
  const last = replies.at(-1);
  if (!last && !message.thread_ts) return null;
  return (
    <button type="button" className="thread-link" onClick={onOpen}>
      {uniq(replies.map(({ user }) => user)).map((user) => (
        <Avatar key={user} user={user} />
      ))}
      <strong>{last ? countOfReplies(replies) : 'View thread'}</strong>
      {last && <span>{formatDate(Number(last.ts), 'Last reply {date_pretty} at {time}')}</span>}
    </button>
  );
}
