/** Something that the person who asked can put right. The message says how. */
export class Refusal extends Error {
  override name = 'Refusal';
}

/** Kafka understood a call and will not serve it: a missing right, a missing API or a policy. */
export class Denied extends Refusal {
  override name = 'Denied';
  /** Kafka's name for the error, if it sent one. */
  readonly code: string | undefined;

  constructor(message: string, code?: string) {
    super(message);
    this.code = code;
  }
}

/** Kafka, Redis or Slack did not answer. A write that fails this way may still have been applied. */
export class Unreachable extends Error {
  override name = 'Unreachable';
  /** How long the other side has asked us to wait. */
  retryAfterMs?: number;
}

/** Its message is meant for people. Any other error is a bug. */
export const isExpected = (error: unknown): error is Refusal | Unreachable =>
  error instanceof Refusal || error instanceof Unreachable;

/** Lets a parser refuse with a phrase, and its caller say where that applies. */
export function rewording<T>(parse: () => T, reword: (message: string) => string): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof Refusal ? new Refusal(reword(error.message)) : error;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** For lookups that an invariant guarantees. */
export function present<T>(value: T | undefined, what = 'a value'): T {
  if (value === undefined) throw new Error(`Expected ${what}`);
  return value;
}
