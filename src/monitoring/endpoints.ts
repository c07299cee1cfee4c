import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Refusal } from '../domain/errors.ts';
import type { Log } from '../engine/ports.ts';

export type Page = { status: number; type: string; body: string };

export const plainPage = (status: number, text: string): Page => ({
  status,
  type: 'text/plain; charset=utf-8',
  body: `${text}\n`,
});

/** Serves read-only pages by path. */
export async function listen(
  { host, port }: { host: string; port: number },
  pages: ReadonlyMap<string, () => Page | Promise<Page>>,
  log: Log,
): Promise<{ close(): void }> {
  async function answer(method = '', url = ''): Promise<Page> {
    const page = pages.get(url.replace(/\/?(\?.*)?$/, ''));
    if (!page) return plainPage(404, `There is only ${[...pages.keys()].join(', ')}.`);
    if (method !== 'GET' && method !== 'HEAD') return plainPage(405, 'Use GET.');
    try {
      return await page();
    } catch (error) {
      log.error({ err: error }, 'endpoint failed');
      return plainPage(500, 'The log has the details.');
    }
  }

  const server = createServer(({ method, url }, response) => {
    void answer(method, url).then(({ status, type, body }) =>
      response.writeHead(status, { 'content-type': type, allow: 'GET, HEAD' }).end(body),
    );
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    throw new Refusal(`Cannot listen on ${host}:${port} (${code}). Change http in steward.yaml.`);
  });
  server.on('error', (error) => log.warn({ err: error }, 'endpoint failed'));
  log.info({ host, port: (server.address() as AddressInfo).port }, 'listening');
  return { close: () => server.close().closeAllConnections() };
}
