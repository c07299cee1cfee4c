import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import express from 'express';
import { chatMethods } from './chat.ts';
import { bot, team, tokens } from './directory.ts';
import type { Fault } from './faults.ts';
import { Gateway } from './gateway.ts';
import { homeMethods } from './home.ts';
import { inspect } from './inspection.ts';
import { createLookups } from './lookups.ts';
import { pageServer } from './page-server.ts';
import { createPeople } from './people.ts';
import { createRateLimiter } from './rate-limits.ts';
import { createResponseUrls } from './response-urls.ts';
import { SocketMode } from './socket-mode.ts';
import { createTriggers } from './triggers.ts';
import { createUploads } from './uploads.ts';
import { type Methods, webApi } from './web-api.ts';
import { Workspace } from './workspace.ts';

export { linksOf, pingsOf, textOf } from './reading.ts';

interface Options {
  /** Default: a free one. */
  readonly port?: number;
  /** Commands to try, which the page offers beside the composer. */
  readonly hints?: readonly string[];
  readonly rateLimits?: boolean;
  readonly postsPerSecond?: number;
  readonly scopes?: readonly string[];
  readonly commands?: readonly string[];
  /** Whether the app has its Home tab turned on. */
  readonly homeTab?: boolean;
  /** The clock behind rate limits, trigger ids and response URLs. */
  readonly now?: () => number;
}

export type StandInSlack = Awaited<ReturnType<typeof startSlack>>;

/** A strict stand-in for Slack, on loopback: the Web API, Socket Mode, and a page for people. */
export async function startSlack({
  port = 0,
  hints,
  rateLimits = true,
  postsPerSecond = 1,
  scopes = ['commands', 'chat:write', 'files:write', 'channels:read', 'groups:read', 'usergroups:read'],
  commands = ['/kafka'],
  homeTab = true,
  now = Date.now,
}: Options = {}) {
  const app = express();
  // Node's 5 s would close an idle connection just as a client reuses it: a fault that no test asked for.
  const server = createServer({ keepAliveTimeout: 120_000 }, app).listen(port, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const workspace = new Workspace();
  const gateway = new Gateway();
  const sockets = new SocketMode(server, origin, gateway);
  const triggers = createTriggers(workspace, now);
  const responseUrls = createResponseUrls(origin, workspace, gateway, now);
  const uploads = createUploads(origin, workspace, gateway);
  const lookups = createLookups(scopes);
  const installed = scopes.includes('commands') ? commands : [];
  const people = createPeople({ workspace, sockets, gateway, triggers, responseUrls, commands: installed });

  const identity = { team: team.name, team_id: team.id, user: bot.name, user_id: bot.userId, bot_id: bot.botId };
  const methods: Methods = {
    'auth.test': { run: () => ({ ...identity, url: `${origin}/`, is_enterprise_install: false }) },
    ...sockets.methods,
    ...chatMethods(workspace),
    ...homeMethods(workspace, homeTab),
    ...triggers.methods,
    ...uploads.methods,
    ...lookups.methods,
  };
  app.use(
    webApi(methods, scopes, gateway, rateLimits ? createRateLimiter(postsPerSecond, now) : undefined),
    responseUrls.router,
    uploads.router,
    pageServer(workspace, sockets, people, hints),
  );

  return {
    env: { SLACK_API_URL: `${origin}/api/`, SLACK_BOT_TOKEN: tokens.bot, SLACK_APP_TOKEN: tokens.app },
    pageUrl: `${origin}/`,
    ...people,
    ...inspect(workspace),
    userGroups: lookups.userGroups,
    calls: gateway.calls,
    violations: gateway.violations,
    connected: (count?: number) => sockets.connected(count),
    connections: () => sockets.connections,
    fail: (fault: Fault) => gateway.faults.add(fault),
    duplicateNextEnvelope: () => sockets.duplicateNextEnvelope(),
    dropSockets: () => sockets.drop(),
    goDown() {
      gateway.faults.clear();
      gateway.faults.add({ kind: 'server-error', status: 503 });
      sockets.drop();
    },
    recover: () => gateway.faults.clear(),
    async close() {
      await sockets.close();
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
