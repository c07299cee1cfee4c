import { format } from 'node:util';
import { type Logger, LogLevel } from '@slack/web-api';
import type { Log } from '../engine/ports.ts';

/** Slack's libraries log through pino too. Their debug lines hold whole payloads, and are never passed on. */
export function slackLogger(log: Log, level = LogLevel.INFO): Logger {
  const to =
    (method: 'info' | 'warn' | 'error') =>
    (...parts: unknown[]) => {
      if (level === LogLevel.INFO || method === 'error')
        log[method](format(...parts.map((part) => (part instanceof Error ? part.message : part))));
    };
  const nothing = () => undefined;
  return {
    debug: nothing,
    info: to('info'),
    warn: to('warn'),
    error: to('error'),
    setLevel: nothing,
    setName: nothing,
    getLevel: () => level,
  };
}
