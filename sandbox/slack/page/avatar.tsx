import { bot, nameOf } from '../directory.ts';
import { Icon } from './icon.tsx';

export function Avatar({ user }: { user: string }) {
  return (
    <span className="avatar" data-user={user} aria-hidden="true">
      {user === bot.userId ? <Icon name="shield" /> : nameOf(user).charAt(0)}
    </span>
  );
}
