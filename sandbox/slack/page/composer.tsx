import { type KeyboardEvent, useRef, useState } from 'react';
import { type ChannelId, channels } from '../directory.ts';
import { Icon } from './icon.tsx';
import { useSession } from './session.ts';

interface Props {
  channel: ChannelId;
  threadTs?: string;
  hints?: readonly string[];
}

export function Composer({ channel, threadTs, hints }: Props) {
  const { user, act } = useSession();
  const [draft, setDraft] = useState('');
  const box = useRef<HTMLTextAreaElement>(null);
  const text = draft.trim();

  async function submit() {
    if (!text) return;
    setDraft('');
    const sent = await act({ type: 'send', user, channel, threadTs, text });
    if (!sent) setDraft((typedSince) => typedSince || text);
  }

  function sendOnEnter(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    void submit();
  }

  function offer(command: string) {
    setDraft(command);
    box.current?.focus();
  }

  return (
    <div className="composer">
      <textarea
        ref={box}
        rows={1}
        aria-label={threadTs ? 'Reply' : 'Message'}
        placeholder={threadTs ? 'Reply…' : `Message #${channels[channel].name}`}
        autoFocus={!threadTs}
        spellCheck={false}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={sendOnEnter}
      />
      <div className="tools">
        {hints && <span className="topic">Try</span>}
        {hints?.map((hint) => (
          <button key={hint} type="button" className="hint" title={hint} onClick={() => offer(hint)}>
            <code>{hint.split(' ')[1]}</code>
          </button>
        ))}
        <button
          type="button"
          className="icon-button send"
          aria-label="Send"
          disabled={!text}
          onClick={() => void submit()}
        >
          <Icon name="send" />
        </button>
      </div>
    </div>
  );
}
