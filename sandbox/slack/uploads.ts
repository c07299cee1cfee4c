import express, { type Request, Router } from 'express';
import { z } from 'zod';
import { json } from './arguments.ts';
import type { Gateway } from './gateway.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { Methods } from './web-api.ts';
import { type Attachment, joinedChannel, type Workspace } from './workspace.ts';

const reserveArguments = z.object({ filename: z.string().min(1), length: z.coerce.number().int().positive() });
const completeArguments = z.object({
  files: json(z.array(z.object({ id: z.string(), title: z.string().optional() })).min(1)),
  channel_id: z.string().optional(),
  thread_ts: z.string().optional(),
  initial_comment: z.string().default(''),
});

/** Slack's three steps: reserve an address, send the bytes there, then share the file. */
export function createUploads(origin: string, workspace: Workspace, gateway: Gateway) {
  const pending = new Map<string, { name: string; length: number }>();
  let count = 0;

  function reserve(args: unknown) {
    const { filename, length } = parseOrRefuse(reserveArguments, args);
    const id = `F${++count}`;
    pending.set(id, { name: filename, length });
    return { file_id: id, upload_url: `${origin}/upload/${id}` };
  }

  function receive(id: string, bytes: Buffer) {
    const upload = pending.get(id);
    if (!upload) throw new SlackError('file_not_found', id);
    if (bytes.length !== upload.length) throw new SlackError('wrong_length', `${bytes.length}, not ${upload.length}`);
    workspace.fileContents.set(id, bytes.toString());
    return {};
  }

  function attachment({ id, title }: { id: string; title?: string }): Attachment {
    const upload = pending.get(id);
    if (!upload || !workspace.fileContents.has(id)) throw new SlackError('file_not_found', id);
    return { id, name: upload.name, title: title ?? upload.name, bytes: upload.length };
  }

  function complete(args: unknown) {
    const { channel_id, thread_ts, initial_comment, files: named } = parseOrRefuse(completeArguments, args);
    const files = named.map(attachment);
    if (channel_id) workspace.post({ channel: joinedChannel(channel_id), thread_ts, text: initial_comment, files });
    for (const { id } of files) pending.delete(id);
    return { files: files.map(({ id, title }) => ({ id, title })) };
  }

  const methods: Methods = {
    'files.getUploadURLExternal': { scope: 'files:write', run: reserve },
    'files.completeUploadExternal': { scope: 'files:write', run: complete },
  };
  const router = Router().post('/upload/:id', express.raw({ type: () => true, limit: '1gb' }), (request, response) =>
    gateway.serve({ method: 'upload', refusalStatus: 400 }, response, async () =>
      receive(request.params.id, await bytesOf(request)),
    ),
  );
  return { methods, router };
}

async function bytesOf(request: Request): Promise<Buffer> {
  const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
  if (!request.is('multipart')) return body;
  const headers = { 'content-type': request.get('content-type') ?? '' };
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- it buffers, which suits a body already in memory
  const [part = ''] = (await new Response(body, { headers }).formData()).values();
  return Buffer.from(await new Blob([part]).arrayBuffer());
}
