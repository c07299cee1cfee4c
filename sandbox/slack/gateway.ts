import { setTimeout as sleep } from 'node:timers/promises';
import type { Response } from 'express';
import { type Fault, Faults } from './faults.ts';
import { RateLimited } from './rate-limits.ts';
import { SlackError } from './slack-error.ts';

interface Call {
  readonly method: string;
  readonly atMs: number;
  /** `ok`, Slack's error code, `server-error` or `reply-lost`. */
  readonly outcome: string;
}

interface Violation {
  readonly method: string;
  readonly error: string;
  readonly detail: string;
}

interface Endpoint {
  readonly method: string;
  /** The Web API refuses with status 200; Slack's other addresses do not. */
  readonly refusalStatus: number;
}

type Handler = () => object | Promise<object>;

/** Every HTTP call from the app passes here, to meet any fault and to go on record. */
export class Gateway {
  readonly faults = new Faults();
  readonly calls: Call[] = [];
  /** The app's own mistakes. An injected fault is never one. */
  readonly violations: Violation[] = [];

  report(method: string, { code, details }: SlackError): void {
    this.violations.push({ method, error: code, detail: details.join('; ') });
  }

  async serve(endpoint: Endpoint, response: Response, handle: Handler): Promise<void> {
    const atMs = Date.now();
    const outcome = await this.#answer(endpoint, response, handle, this.faults.take(endpoint.method));
    this.calls.push({ method: endpoint.method, atMs, outcome });
  }

  async #answer(endpoint: Endpoint, response: Response, handle: Handler, fault?: Fault): Promise<string> {
    switch (fault?.kind) {
      case 'rate-limited':
        return reply(endpoint, response, new RateLimited(fault.retryAfterSeconds ?? 1));
      case 'error':
        return reply(endpoint, response, new SlackError(fault.error));
      case 'server-error':
        response.sendStatus(fault.status ?? 500);
        return fault.kind;
      case 'reply-lost':
        await this.#run(endpoint, handle);
        response.destroy();
        return fault.kind;
      case 'slow':
        await sleep(fault.ms, undefined, { ref: false });
        break;
      case undefined:
    }
    return reply(endpoint, response, await this.#run(endpoint, handle));
  }

  async #run({ method }: Endpoint, handle: Handler): Promise<object> {
    try {
      return await handle();
    } catch (error) {
      if (!(error instanceof SlackError)) throw error;
      this.report(method, error);
      return error;
    }
  }
}

function reply({ refusalStatus }: Endpoint, response: Response, result: object): string {
  if (!(result instanceof SlackError)) {
    response.json({ ok: true, ...result });
    return 'ok';
  }
  if (result instanceof RateLimited) response.status(429).set('Retry-After', String(result.retryAfterSeconds));
  else response.status(refusalStatus);
  response.json({ ok: false, error: result.code, response_metadata: { messages: result.details } });
  return result.code;
}
