import { randomUUID } from 'node:crypto';
import express, { Router } from 'express';
import { z } from 'zod';
import { flag, parseContent } from './arguments.ts';
import type { ChannelId, UserId } from './directory.ts';
import type { Gateway } from './gateway.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { Workspace } from './workspace.ts';

const maxUses = 5;
const lifetimeMs = 30 * 60_000;

interface Interaction {
  readonly user: UserId;
  readonly channel: ChannelId;
  /** The message whose button was clicked. A command has none. */
  readonly originalTs?: string;
}

const responseArguments = z.object({
  response_type: z.enum(['ephemeral', 'in_channel']).default('ephemeral'),
  thread_ts: z.string().optional(),
  replace_original: flag,
  delete_original: flag,
});

export type ResponseUrls = ReturnType<typeof createResponseUrls>;

export function createResponseUrls(origin: string, workspace: Workspace, gateway: Gateway, now: () => number) {
  const issued = new Map<string, Interaction & { expiresAtMs: number; uses: number }>();

  function issue(interaction: Interaction): string {
    const id = randomUUID();
    issued.set(id, { ...interaction, expiresAtMs: now() + lifetimeMs, uses: 0 });
    return `${origin}/respond/${id}`;
  }

  function redeem(id: string): Interaction {
    const interaction = issued.get(id);
    if (!interaction || now() > interaction.expiresAtMs) throw new SlackError('expired_url');
    if (++interaction.uses > maxUses) throw new SlackError('used_url');
    return interaction;
  }

  /** Needs no channel membership. After a click it overwrites the clicked message unless told not to. */
  function respond({ user, channel, originalTs }: Interaction, body: unknown): void {
    const {
      response_type,
      thread_ts,
      replace_original = true,
      delete_original,
    } = parseOrRefuse(responseArguments, body);
    const original = originalTs && workspace.find(originalTs);
    const visibleTo = response_type === 'ephemeral' ? user : undefined;
    if (original && delete_original) workspace.delete(original);
    else if (original && replace_original) workspace.edit(original, parseContent(body));
    else workspace.post({ channel, thread_ts, visibleTo, ...parseContent(body) });
  }

  const router = Router().post('/respond/:id', express.json({ limit: '10mb' }), (request, response) =>
    gateway.serve({ method: 'response_url', refusalStatus: 404 }, response, () => {
      respond(redeem(request.params.id), request.body);
      return {};
    }),
  );
  return { issue, respond, router };
}
