import { type DestinationStream, destination, pino } from 'pino';
import type { Log } from './engine/ports.ts';
import { secretHider } from './secrets.ts';

/** JSON lines on stderr. Libraries hang requests and credentials on their errors, so only the words are kept. */
export function createLog(
  level: string,
  secrets: readonly string[],
  stream: DestinationStream = destination({ dest: 2, sync: true }),
): Log {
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
      hooks: secrets.length > 0 ? { streamWrite: hiding(secrets) } : {},
    },
    stream,
  );
}

/** Only text values are searched: a password such as 1 would otherwise break the JSON around them. */
function hiding(secrets: readonly string[]): (line: string) => string {
  const hideText = secretHider(secrets);
  const hide = (key: string, value: unknown) =>
    typeof value === 'string' && key !== 'level' && key !== 'time' ? hideText(value) : value;
  return (line) => `${JSON.stringify(JSON.parse(line), hide)}\n`;
}
