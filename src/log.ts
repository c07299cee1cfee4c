import { destination, pino } from 'pino';
import type { Log } from './engine/ports.ts';

/** JSON lines on stderr. Libraries hang requests and credentials on their errors, so only the words are kept. */
export function createLog(level: string, secrets: readonly string[]): Log {
  // As they would appear inside a JSON string.
  const escaped = secrets.map((secret) => JSON.stringify(secret).slice(1, -1));
  const hide = (text: string) => escaped.reduce((safe, secret) => safe.replaceAll(secret, '[secret]'), text);
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: {
        err: (error: unknown) =>
          error instanceof Error
            ? {
                type: error.name,
                message: error.message,
                stack: error.name.endsWith('Error') ? error.stack : undefined,
              }
            : { message: String(error) },
      },
      hooks: { streamWrite: hide },
    },
    destination({ dest: 2, sync: true }),
  );
}
