import { useState } from 'react';
import type { ChannelId, UserId } from '../directory.ts';
import type { Action } from '../page-server.ts';
import { Icon } from './icon.tsx';
import { Modal } from './modal.tsx';
import { ChannelPane, ThreadPane } from './panes.tsx';
import { SessionContext, send, usePageState } from './session.ts';
import { Sidebar } from './sidebar.tsx';
import { TopBar } from './top-bar.tsx';

export function App() {
  const { messages, modals, appConnected, hint } = usePageState();
  const [user, setUser] = useState<UserId>('UREQUESTER');
  const [channel, setChannel] = useState<ChannelId>('CKAFKA');
  const [threadTs, setThreadTs] = useState<string>();
  const [failure, setFailure] = useState<string>();

  async function act(action: Action) {
    setFailure(undefined);
    const problem = await send(action);
    setFailure(problem);
    return problem === undefined;
  }

  const visible = messages.filter(({ visibleTo = user }) => visibleTo === user);
  const here = visible.filter((message) => message.channel === channel);
  const root = here.find(({ ts }) => ts === threadTs);
  const modal = modals[user];

  return (
    <SessionContext value={{ user, act }}>
      <TopBar onSwitch={setUser} />
      <div className="client">
        <Sidebar current={channel} messages={visible} appConnected={appConnected} onOpen={setChannel} />
        <ChannelPane key={channel} channel={channel} messages={here} hint={hint} onOpenThread={setThreadTs} />
        {root && <ThreadPane key={root.ts} root={root} messages={here} onClose={() => setThreadTs(undefined)} />}
      </div>
      {modal && <Modal key={modal.id} modal={modal} failure={failure} />}
      {failure && !modal && (
        <div className="toast" role="alert">
          {failure}
          <button type="button" className="icon-button" aria-label="Dismiss" onClick={() => setFailure(undefined)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </SessionContext>
  );
}
