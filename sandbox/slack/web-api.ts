import express, { Router } from 'express';
import { tokens } from './directory.ts';
import type { Gateway } from './gateway.ts';
import type { RateLimiter } from './rate-limits.ts';
import { SlackError } from './slack-error.ts';

interface Method {
  /** Absent: the bot token. */
  readonly token?: keyof typeof tokens;
  readonly scope?: string;
  readonly run: (args: unknown) => object;
}

export type Methods = Record<string, Method>;

export function webApi(methods: Methods, scopes: readonly string[], gateway: Gateway, limit?: RateLimiter): Router {
  function authorize(method: Method, token: unknown): void {
    if (!token) throw new SlackError('not_authed');
    if (token !== tokens.bot && token !== tokens.app) throw new SlackError('invalid_auth');
    if (token !== tokens[method.token ?? 'bot']) throw new SlackError('not_allowed_token_type');
    if (method.scope && !scopes.includes(method.scope)) throw new SlackError('missing_scope', method.scope);
  }

  const bodies = [express.urlencoded({ limit: '10mb' }), express.json({ limit: '10mb' })];
  return Router().post('/api/:method', ...bodies, (request, response) => {
    const name = request.params.method;
    const args = (request.body ?? {}) as Record<string, unknown>;
    response.set('x-oauth-scopes', scopes.join(','));
    return gateway.serve({ method: name, refusalStatus: 200 }, response, () => {
      const method = Object.hasOwn(methods, name) ? methods[name] : undefined;
      if (!method) throw new SlackError('unknown_method');
      authorize(method, args.token ?? request.get('authorization')?.replace(/^Bearer ?/, ''));
      limit?.(name, args.channel);
      return method.run(args);
    });
  });
}
