export type Token = { value: string; expiresAt: number };

export type Tokens = {
  get: () => Promise<string>;
  /** For one that a broker has refused. */
  forget(value: string): void;
};

/** A session is renewed ten seconds before its token ends, and must find a new token by then. */
const MARGIN_MS = 15_000;

/** One token serves every connection for half its life. While no new one can be had, it serves to its end. */
export function keepToken(fetch: () => Promise<Token>, now = Date.now): Tokens {
  let held: (Token & { renewAt: number }) | undefined;
  let renewing: Promise<string> | undefined;

  async function renew(): Promise<string> {
    try {
      const token = await fetch();
      held = { ...token, renewAt: Math.min((now() + token.expiresAt) / 2, token.expiresAt - MARGIN_MS) };
    } catch (error) {
      if (!held || now() >= held.expiresAt) throw error;
      held.renewAt = Math.min(now() + MARGIN_MS, held.expiresAt);
    }
    return held.value;
  }

  return {
    get: () =>
      held && now() < held.renewAt
        ? Promise.resolve(held.value)
        : (renewing ??= renew().finally(() => (renewing = undefined))),
    forget(value) {
      if (held?.value === value) held = undefined;
    },
  };
}
