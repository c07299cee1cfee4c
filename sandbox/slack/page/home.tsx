import { bot } from '../directory.ts';
import type { Home } from '../workspace.ts';
import { Avatar } from './avatar.tsx';
import { Blocks } from './blocks.tsx';
import { useSession } from './session.ts';

export function HomePane({ home }: { home?: Home }) {
  const { user, act } = useSession();
  return (
    <main className="pane home" aria-label="Home">
      <header>
        <h2>
          <Avatar user={bot.userId} />
          {bot.name}
        </h2>
        <span className="topic">Home</span>
      </header>
      <div className="tab">
        {home ? (
          <Blocks
            blocks={home.blocks}
            onClick={({ text }, blockId) => void act({ type: 'click-in-home', user, blockId, label: text.text })}
          />
        ) : (
          <p className="topic">{bot.name} has put nothing here yet.</p>
        )}
      </div>
    </main>
  );
}
