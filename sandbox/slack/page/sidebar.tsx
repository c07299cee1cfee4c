import { useState } from 'react';
import { bot, type ChannelId, channels, team } from '../directory.ts';
import type { Message } from '../workspace.ts';
import { Avatar } from './avatar.tsx';
import { Icon } from './icon.tsx';

const listed: ChannelId[] = ['CNOBOT', 'CALERTS', 'CKAFKA'];

export type Place = ChannelId | 'home';

interface Props {
  current: Place;
  messages: Message[];
  appConnected: boolean;
  onOpen: (place: Place) => void;
}

export function Sidebar({ current, messages, appConnected, onOpen }: Props) {
  const [readUpTo, setReadUpTo] = useState<Partial<Record<Place, string>>>({});

  const unreadIn = (id: ChannelId) =>
    messages.filter(({ channel, thread_ts, ts }) => channel === id && !thread_ts && ts > (readUpTo[id] ?? '')).length;

  function open(id: Place) {
    setReadUpTo({ ...readUpTo, [current]: messages.at(-1)?.ts });
    onOpen(id);
  }

  return (
    <nav className="sidebar" aria-label="Channels">
      <h1>{team.name}</h1>
      <h2>Channels</h2>
      {listed.map((id) => (
        <button key={id} type="button" className="row" aria-current={id === current} onClick={() => open(id)}>
          <Icon name="hash" />
          {channels[id].name}
          {id !== current && unreadIn(id) > 0 && <span className="unread">{unreadIn(id)}</span>}
        </button>
      ))}
      <h2>Apps</h2>
      <button type="button" className="row" aria-current={current === 'home'} onClick={() => open('home')}>
        <Avatar user={bot.userId} />
        {bot.name}
        <span className="presence" role="status" data-online={appConnected}>
          {appConnected ? 'online' : 'offline'}
        </span>
      </button>
    </nav>
  );
}
