import { z } from 'zod';
import { json } from './arguments.ts';
import { homeView } from './block-kit.ts';
import { isUser } from './directory.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { Methods } from './web-api.ts';
import type { Workspace } from './workspace.ts';

const maxBytes = 250_000;
const publishArguments = z.object({ user_id: z.string(), view: json(homeView) });

export function homeMethods(workspace: Workspace, enabled: boolean): Methods {
  function publish(args: unknown) {
    if (!enabled) throw new SlackError('not_enabled');
    const { user_id: user, view } = parseOrRefuse(publishArguments, args);
    if (!isUser(user)) throw new SlackError('invalid_arguments', `no user has the id ${user}`);
    if (Buffer.byteLength(JSON.stringify(view)) > maxBytes) throw new SlackError('view_too_large');
    const home = { ...view, id: `VHOME${user}` };
    workspace.setHome(user, home);
    return { view: home };
  }
  return { 'views.publish': { run: publish } };
}
