export type Fault = {
  /** A Web API method, `response_url` or `upload`. Absent: all of them. */
  readonly method?: string;
  /** How many calls it hits. Absent: every call until it is cleared. */
  readonly times?: number;
} & (
  | { readonly kind: 'rate-limited'; readonly retryAfterSeconds?: number }
  | { readonly kind: 'server-error'; readonly status?: number }
  | { readonly kind: 'slow'; readonly ms: number }
  /** The call takes effect, and the connection breaks before the answer. */
  | { readonly kind: 'reply-lost' }
  | { readonly kind: 'error'; readonly error: string }
);

export class Faults {
  readonly #active = new Set<{ fault: Fault; callsLeft: number }>();

  /** Returns a function that clears this fault alone. */
  add(fault: Fault): () => void {
    const entry = { fault, callsLeft: fault.times ?? Infinity };
    this.#active.add(entry);
    return () => void this.#active.delete(entry);
  }

  clear(): void {
    this.#active.clear();
  }

  /** The oldest fault that applies, so that several for one method play in order. */
  take(method: string): Fault | undefined {
    const entry = [...this.#active].find(
      ({ fault, callsLeft }) => callsLeft > 0 && (fault.method ?? method) === method,
    );
    if (entry) entry.callsLeft--;
    return entry?.fault;
  }
}
