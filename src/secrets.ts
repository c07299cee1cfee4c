import { escape as percentEncode } from 'node:querystring';
import { escapeRegExp } from 'es-toolkit';
import { aroundCalls } from './around-calls.ts';
import type { Probe } from './domain/diagnosis.ts';

/** Replaces each secret in a text, also as a URL or JSON would write it. */
export function secretHider(secrets: readonly string[]): (text: string) => string {
  if (secrets.length === 0) return (text) => text;
  const forms = secrets.flatMap((secret) => [secret, percentEncode(secret), JSON.stringify(secret).slice(1, -1)]);
  // Longest first, since one secret may start with another. What is hidden already is matched whole, and so stays.
  const longestFirst = ['[secret]', ...forms].sort((a, b) => b.length - a.length);
  const anySecret = new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g');
  return (text) => text.replace(anySecret, '[secret]');
}

/** Servers and libraries quote what they were sent, and an error's words go on to cards and terminals. */
export function withoutSecrets(secrets: readonly string[], error: unknown): unknown {
  const hide = secretHider(secrets);
  if (!(error instanceof Error)) return hide(String(error));
  // Defined rather than assigned, since some errors have only getters.
  const text = (value = '') => ({ value: hide(value), writable: true, configurable: true });
  return Object.defineProperties(error, { stack: text(error.stack), message: text(error.message) });
}

/** The same adapter, whose calls fail with no secret in their errors. */
export function discreetly<Adapter extends object>(secrets: readonly string[], adapter: Adapter): Adapter {
  const rethrow = (error: unknown) => {
    throw withoutSecrets(secrets, error);
  };
  return aroundCalls(adapter, (call) => call.catch(rethrow));
}

/** What `doctor` finds quotes errors too. */
export const discreetProbe =
  (secrets: readonly string[]) =>
  (probe: Probe): Probe => ({
    ...probe,
    run: async () =>
      (await discreetly(secrets, probe).run()).map((found) => ({ ...found, text: secretHider(secrets)(found.text) })),
  });
