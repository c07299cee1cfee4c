import { useState } from 'react';
import type { UserId } from '../directory.ts';
import type { Action } from '../page-server.ts';
import { HomePane } from './home.tsx';
import { Icon } from './icon.tsx';
import { Modal } from './modal.tsx';
import { ChannelPane, ThreadPane } from './panes.tsx';
import { SessionContext, send, usePageState } from './session.ts';
import { type Place, Sidebar } from './sidebar.tsx';
import { TopBar } from './top-bar.tsx';

export function App() {
  const { messages, modals, homes, appConnected, hints } = usePageState();
  const [user, setUser] = useState<UserId>('UREQUESTER');
  const [channel, setChannel] = useState<Place>('CKAFKA');
  const [threadTs, setThreadTs] = useState<string>();
  const [failure, setFailure] = useState<string>();

  async function act(action: Action) {
    setFailure(undefined);
    const problem = await send(action);
    setFailure(problem);
    return problem === undefined;
  }

  function go(who: UserId, place: Place) {
    setUser(who);
    setChannel(place);
    if (place === 'home') void act({ type: 'open-home', user: who });
  }

  const visible = messages.filter(({ visibleTo = user }) => visibleTo === user);
  const here = visible.filter((message) => message.channel === channel);
  const root = here.find(({ ts }) => ts === threadTs);
  const modal = modals[user];

  return (
    <SessionContext value={{ user, act }}>
      <TopBar onSwitch={(who) => go(who, channel)} />
      <div className="client">
        <Sidebar current={channel} messages={visible} appConnected={appConnected} onOpen={(place) => go(user, place)} />
        {channel === 'home' ? (
          <HomePane home={homes[user]} />
        ) : (
          <ChannelPane key={channel} channel={channel} messages={here} hints={hints} onOpenThread={setThreadTs} />
        )}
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
