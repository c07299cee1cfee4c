import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { json } from './arguments.ts';
import { modalView } from './block-kit.ts';
import type { UserId } from './directory.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { Methods } from './web-api.ts';
import type { Workspace } from './workspace.ts';

const lifetimeMs = 3000;
const openArguments = z.object({ trigger_id: z.string(), view: json(modalView) });

export type Triggers = ReturnType<typeof createTriggers>;

/** A trigger id lets the app open one modal, for the person who has just done something. */
export function createTriggers(workspace: Workspace, now: () => number) {
  const issued = new Map<string, { user: UserId; expiresAtMs: number; used: boolean }>();
  let views = 0;

  function issue(user: UserId): string {
    const id = randomUUID();
    issued.set(id, { user, expiresAtMs: now() + lifetimeMs, used: false });
    return id;
  }

  function openView(args: unknown) {
    const { trigger_id, view } = parseOrRefuse(openArguments, args);
    const trigger = issued.get(trigger_id);
    if (!trigger) throw new SlackError('invalid_trigger_id');
    if (trigger.used) throw new SlackError('exchanged_trigger_id');
    if (now() > trigger.expiresAtMs) throw new SlackError('expired_trigger_id');
    trigger.used = true;
    const id = `V${++views}`;
    workspace.setModal(trigger.user, { ...view, id, errors: {} });
    return { view: { ...view, id } };
  }

  const methods: Methods = { 'views.open': { run: openView } };
  return { issue, methods };
}
