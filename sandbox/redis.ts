import { freePort, HOST, openWorkspace } from './workspace.ts';

export type SandboxRedis = {
  url: string;
  /** SIGKILL. */
  kill(): Promise<void>;
  /** Kills the server if it still runs, and starts it on the same port and data. */
  restart(): Promise<void>;
  stop(): Promise<void>;
};

type Options = { durable?: boolean; args?: readonly string[] };

export async function startRedis({ durable = true, args = [] }: Options = {}): Promise<SandboxRedis> {
  const port = await freePort();
  const workspace = openWorkspace('redis');
  const settings = {
    bind: HOST,
    port: String(port),
    save: '',
    appendonly: durable ? 'yes' : 'no',
    'maxmemory-policy': 'noeviction',
  };
  const flags = Object.entries(settings).flatMap(([key, value]) => [`--${key}`, value]);

  async function launch() {
    const daemon = workspace.start('redis-server', [...flags, ...args]);
    await daemon.until(() => daemon.output().includes('Ready to accept connections'));
    return daemon;
  }

  let server = await launch().catch(async (error: unknown) => {
    await workspace.close();
    throw error;
  });
  return {
    url: `redis://${HOST}:${port}`,
    kill: () => server.end(),
    async restart() {
      await server.end();
      server = await launch();
    },
    stop: () => workspace.close(),
  };
}
