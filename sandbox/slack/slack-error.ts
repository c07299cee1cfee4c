import type { z } from 'zod';

/** What real Slack would refuse, under the error code that it would give. */
export class SlackError extends Error {
  override name = 'SlackError';
  readonly code: string;
  readonly details: readonly string[];

  constructor(code: string, ...details: string[]) {
    super([code, ...details].join(': '));
    this.code = code;
    this.details = details;
  }
}

export function parseOrRefuse<T>(schema: z.ZodType<T>, value: unknown, code = 'invalid_arguments'): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const details = result.error.issues.map(({ message, path }) => `${message} [json-pointer:/${path.join('/')}]`);
  throw new SlackError(code, ...details);
}
