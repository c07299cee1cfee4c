import { nameOf, type UserId } from '../directory.ts';
import { Avatar } from './avatar.tsx';
import { useSession } from './session.ts';

const roles: UserId[] = ['UREQUESTER', 'UAPPROVER'];

export function TopBar({ onSwitch }: { onSwitch: (user: UserId) => void }) {
  const { user } = useSession();
  return (
    <header className="top-bar">
      <span className="stand-in">A local stand-in for Slack</span>
      <span id="you-are">You are</span>
      <div className="switch" role="group" aria-labelledby="you-are">
        {roles.map((role) => (
          <button key={role} type="button" aria-pressed={role === user} onClick={() => onSwitch(role)}>
            <Avatar user={role} />
            {nameOf(role)}
          </button>
        ))}
      </div>
    </header>
  );
}
