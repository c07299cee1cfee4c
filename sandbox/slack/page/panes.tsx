import { type ChannelId, channels } from '../directory.ts';
import type { Message } from '../workspace.ts';
import { Composer } from './composer.tsx';
import { Icon } from './icon.tsx';
import { countOfReplies, Post, ThreadLink } from './post.tsx';

const threadOf = (root: Message, messages: Message[]) => messages.filter(({ thread_ts }) => thread_ts === root.ts);
const shared = (messages: Message[]) => messages.filter(({ visibleTo }) => !visibleTo);

interface ChannelProps {
  channel: ChannelId;
  messages: Message[];
  hints?: readonly string[];
  onOpenThread: (ts: string) => void;
}

export function ChannelPane({ channel, messages, hints, onOpenThread }: ChannelProps) {
  const { name, topic, hasBot } = channels[channel];
  const shown = messages.filter(({ thread_ts, reply_broadcast }) => !thread_ts || reply_broadcast);
  return (
    <main className="pane">
      <header>
        <h2>
          <Icon name="hash" />
          {name}
        </h2>
        <span className="topic">{topic}</span>
      </header>
      <div className="scroller">
        <div role="log" aria-label={name}>
          <div className="welcome">
            <h3>Welcome to #{name}</h3>
            {hasBot && <p>Type a command as Requester, then switch to Approver to approve it.</p>}
          </div>
          {shown.length > 0 && <div className="rule day">Today</div>}
          {shown.map((message) => (
            <Post key={message.ts} message={message}>
              <ThreadLink
                message={message}
                replies={shared(threadOf(message, messages))}
                onOpen={() => onOpenThread(message.thread_ts ?? message.ts)}
              />
            </Post>
          ))}
        </div>
      </div>
      <Composer channel={channel} hints={hasBot ? hints : undefined} />
    </main>
  );
}

export function ThreadPane({ root, messages, onClose }: { root: Message; messages: Message[]; onClose: () => void }) {
  const replies = threadOf(root, messages);
  return (
    <aside className="pane thread" aria-label="Thread">
      <header>
        <h2>Thread</h2>
        <span className="topic">#{channels[root.channel].name}</span>
        <button type="button" className="icon-button" aria-label="Close thread" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      <div className="scroller">
        <div role="log" aria-label="Replies">
          <Post message={root} />
          <div className="rule">{countOfReplies(shared(replies))}</div>
          {replies.map((reply) => (
            <Post key={reply.ts} message={reply} />
          ))}
          <Composer channel={root.channel} threadTs={root.ts} />
        </div>
      </div>
    </aside>
  );
}
