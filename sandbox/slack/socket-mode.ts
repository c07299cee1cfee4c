import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Server } from 'node:http';
import { attempt } from 'es-toolkit';
import { type WebSocket, WebSocketServer } from 'ws';
import { z } from 'zod';
import { json } from './arguments.ts';
import { bot } from './directory.ts';
import type { Gateway } from './gateway.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { Methods } from './web-api.ts';

const ackTimeoutMs = 3000;
const pingIntervalMs = 10_000;
const maxConnections = 10;
const ackFrame = json(z.object({ envelope_id: z.string(), payload: z.record(z.string(), z.unknown()).default({}) }));

interface Ack {
  readonly ackMs: number;
  readonly payload: Record<string, unknown>;
}

export class SocketMode extends EventEmitter<{ change: [] }> {
  readonly methods: Methods;
  readonly #gateway: Gateway;
  readonly #server: WebSocketServer;
  readonly #unusedPaths = new Set<string>();
  readonly #acks = new EventEmitter();
  readonly #pings = setInterval(() => this.#open().forEach((socket) => socket.ping()), pingIntervalMs).unref();
  #turn = 0;
  #copiesOfNext = 1;

  constructor(server: Server, origin: string, gateway: Gateway) {
    super();
    this.#gateway = gateway;
    this.methods = { 'apps.connections.open': { token: 'app', run: () => ({ url: this.#issueUrl(origin) }) } };
    this.#server = new WebSocketServer({
      server,
      verifyClient: ({ req }, decide) => decide(this.#unusedPaths.delete(req.url ?? '')),
    }).on('connection', (socket) => this.#greet(socket));
  }

  get connections(): number {
    return this.#open().length;
  }

  async connected(count = 1): Promise<void> {
    while (this.connections < count) await once(this, 'change');
  }

  duplicateNextEnvelope(): void {
    this.#copiesOfNext = 2;
  }

  drop(): void {
    for (const socket of this.#server.clients) socket.terminate();
  }

  /** Says goodbye first, or Bolt logs an error; a frozen app is not waited for. */
  async close(): Promise<void> {
    clearInterval(this.#pings);
    for (const socket of this.#server.clients) socket.close();
    const impatience = setTimeout(() => this.drop(), 500);
    await new Promise((resolve) => this.#server.close(resolve));
    clearTimeout(impatience);
  }

  /** Sockets take turns, so that with two processes each sees what the other began. */
  async deliver(
    type: 'slash_commands' | 'interactive' | 'events_api',
    payload: object,
    acceptsResponse: boolean,
  ): Promise<Ack> {
    const sockets = this.#open();
    if (sockets.length === 0) throw new Error(`${bot.name} did not acknowledge: it is not connected.`);
    const envelope_id = randomUUID();
    const frame = JSON.stringify({ envelope_id, type, payload, accepts_response_payload: acceptsResponse });
    const targets = Array.from({ length: this.#copiesOfNext }, () => sockets[this.#turn++ % sockets.length]);
    this.#copiesOfNext = 1;
    const sentAtMs = performance.now();
    for (const socket of targets) socket?.send(frame);
    try {
      const [answer] = (await once(this.#acks, envelope_id, { signal: AbortSignal.timeout(ackTimeoutMs) })) as [
        Ack['payload'],
      ];
      return { ackMs: performance.now() - sentAtMs, payload: answer };
    } catch (cause) {
      // An app whose socket broke had no way to answer.
      if (this.#open().some((socket) => targets.includes(socket))) this.#gateway.report(type, new SlackError('no_ack'));
      throw new Error(`${bot.name} did not acknowledge within 3 seconds.`, { cause });
    }
  }

  #open(): WebSocket[] {
    return [...this.#server.clients].filter((socket) => socket.readyState === socket.OPEN);
  }

  #issueUrl(origin: string): string {
    if (this.connections >= maxConnections) throw new SlackError('too_many_websockets');
    const path = `/link/${randomUUID()}`;
    this.#unusedPaths.add(path);
    return origin.replace('http', 'ws') + path;
  }

  #greet(socket: WebSocket): void {
    socket.on('message', (data: Buffer) => {
      const [error, ack] = attempt<z.infer<typeof ackFrame>, SlackError>(() =>
        parseOrRefuse(ackFrame, data.toString()),
      );
      if (ack) this.#acks.emit(ack.envelope_id, ack.payload);
      else this.#gateway.report('ack', error);
    });
    socket.on('error', () => socket.terminate());
    socket.on('close', () => this.emit('change'));
    socket.send(
      JSON.stringify({ type: 'hello', num_connections: this.connections, connection_info: { app_id: bot.appId } }),
    );
    this.emit('change');
  }
}
