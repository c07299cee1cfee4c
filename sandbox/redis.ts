import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, HOST, openWorkspace } from './workspace.ts';

export type SandboxRedis = {
  url: string;
  port: number;
  output(): string;
  /** SIGKILL. */
  kill(): Promise<void>;
  /** Kills the server if it still runs, and starts it on the same port and data. */
  restart(): Promise<void>;
  stop(): Promise<void>;
};

type Options = {
  durable?: boolean;
  args?: readonly string[];
  /** PEM files. With these it speaks only TLS, to its clients and to other servers. */
  tls?: { ca: string; cert: string; key: string };
  /** Makes it a sentinel, with these lines of configuration. */
  sentinel?: readonly string[];
};

export async function startRedis({ durable = true, args = [], tls, sentinel }: Options = {}): Promise<SandboxRedis> {
  const port = await freePort();
  const workspace = openWorkspace('redis');
  const settings = {
    bind: HOST,
    port: String(port),
    save: '',
    appendonly: durable ? 'yes' : 'no',
    'maxmemory-policy': 'noeviction',
    ...(tls && {
      port: '0',
      'tls-port': String(port),
      'tls-ca-cert-file': tls.ca,
      'tls-cert-file': tls.cert,
      'tls-key-file': tls.key,
      'tls-auth-clients': 'optional',
      'tls-replication': 'yes',
    }),
  };
  if (sentinel) writeFileSync(join(workspace.dir, 'sentinel.conf'), sentinel.join('\n'));
  const role = sentinel ? ['sentinel.conf', '--sentinel'] : [];
  const flags = Object.entries(settings).flatMap(([key, value]) => [`--${key}`, value]);

  async function launch() {
    const daemon = workspace.start('redis-server', [...role, ...flags, ...args]);
    await daemon.until(() => daemon.output().includes(sentinel ? '+monitor' : 'Ready to accept connections'));
    return daemon;
  }

  let server = await launch().catch(async (error: unknown) => {
    await workspace.close();
    throw error;
  });
  return {
    url: `${tls ? 'rediss' : 'redis'}://${HOST}:${port}`,
    port,
    output: () => server.output(),
    kill: () => server.end(),
    async restart() {
      await server.end();
      server = await launch();
    },
    stop: () => workspace.close(),
  };
}
