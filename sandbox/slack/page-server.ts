import { fileURLToPath } from 'node:url';
import { once, throttle } from 'es-toolkit';
import express, { Router } from 'express';
import { z } from 'zod';
import { type ChannelId, channels, type UserId, users } from './directory.ts';
import type { People } from './people.ts';
import type { SocketMode } from './socket-mode.ts';
import type { Snapshot, Workspace } from './workspace.ts';

const user = z.enum(Object.keys(users) as UserId[]);
const channel = z.enum(Object.keys(channels) as ChannelId[]);

const action = z.discriminatedUnion('type', [
  z.object({ type: z.literal('send'), user, channel, text: z.string(), threadTs: z.string().optional() }),
  z.object({ type: z.literal('click'), user, ts: z.string(), label: z.string(), blockId: z.string() }),
  z.object({ type: z.literal('open-home'), user }),
  z.object({ type: z.literal('click-in-home'), user, label: z.string(), blockId: z.string() }),
  z.object({ type: z.literal('submit'), user, values: z.record(z.string(), z.string()) }),
  z.object({ type: z.literal('dismiss'), user }),
]);

export type Action = z.infer<typeof action>;

export interface PageState extends Snapshot {
  readonly appConnected: boolean;
  readonly hints?: readonly string[];
}

const pagePath = (name: string) => fileURLToPath(new URL(`page/${name}`, import.meta.url));

const bundle = once(async () => {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: [pagePath('main.tsx'), pagePath('styles/main.css')],
    bundle: true,
    minify: true,
    write: false,
    outdir: '/',
  });
  return outputFiles;
});

export function pageServer(
  workspace: Workspace,
  sockets: SocketMode,
  people: People,
  hints?: readonly string[],
): Router {
  async function perform(act: Action): Promise<unknown> {
    switch (act.type) {
      case 'send':
        if (!act.text.startsWith('/')) return people.say(act.user, act.text, act.channel, act.threadTs);
        if (act.threadTs) throw new Error('Slash commands are not supported in threads.');
        return people.command(act.user, act.text, act.channel);
      case 'click': {
        const message = workspace.find(act.ts);
        if (!message) throw new Error('That message was deleted.');
        return people.click(act.user, message, act.label, act.blockId);
      }
      case 'open-home':
        return people.openHome(act.user);
      case 'click-in-home':
        return people.clickInHome(act.user, act.label, act.blockId);
      case 'submit':
        return people.submit(act.user, act.values);
      case 'dismiss':
        return people.dismiss(act.user);
    }
  }

  return Router()
    .get('/', (_request, response) => response.sendFile('index.html', { root: pagePath('') }))
    .get('/main.:extension', async ({ params: { extension } }, response) => {
      const file = (await bundle()).find(({ path }) => path.endsWith(`main.${extension}`));
      if (file) response.type(extension).send(file.text);
      else response.sendStatus(404);
    })
    .get('/files/:id', ({ params: { id } }, response) => {
      const content = workspace.fileContents.get(id);
      if (content === undefined) response.sendStatus(404);
      else response.type('text').send(content);
    })
    .get('/state', (_request, response) => {
      const push = throttle(() => {
        const state: PageState = { ...workspace.snapshot(), appConnected: sockets.connections > 0, hints };
        response.write(`data: ${JSON.stringify(state)}\n\n`);
      }, 50);
      response.type('text/event-stream').on('close', () => {
        workspace.off('change', push);
        sockets.off('change', push);
        push.cancel();
      });
      workspace.on('change', push);
      sockets.on('change', push);
      push();
    })
    .post('/act', express.json(), async (request, response) => {
      try {
        await perform(action.parse(request.body));
        response.sendStatus(204);
      } catch (error) {
        response
          .status(409)
          .type('text')
          .send((error as Error).message);
      }
    });
}
