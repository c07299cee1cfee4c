import type { ChannelId, UserId } from './directory.ts';
import type { Message, Workspace } from './workspace.ts';

/** What tests may ask of the workspace. Lists come oldest first. */
export function inspect(workspace: Workspace) {
  const all = () => workspace.snapshot().messages;
  const shared = () => all().filter(({ visibleTo }) => !visibleTo);

  return {
    messages: (channel: ChannelId = 'CKAFKA') => shared().filter((each) => each.channel === channel && !each.thread_ts),
    replies: (root: Pick<Message, 'ts'>) => shared().filter(({ thread_ts }) => thread_ts === root.ts),
    /** The same message as it is now. */
    latest: (message: Pick<Message, 'ts'>) => workspace.find(message.ts),
    ephemerals: (user: UserId) => all().filter(({ visibleTo }) => visibleTo === user),
    modal: (user: UserId) => workspace.modal(user),
    home: (user: UserId) => workspace.home(user),
    files: () =>
      all().flatMap(({ files = [], channel, thread_ts }) =>
        files.map((file) => ({
          ...file,
          content: workspace.fileContents.get(file.id) ?? '',
          channel,
          thread: thread_ts,
        })),
      ),
  };
}
