import { Refusal, Unreachable } from '../domain/errors.ts';
import type { View } from '../domain/view.ts';
import type { Flags } from './flags.ts';
import { print, printable } from './render.ts';

export const EXIT = { done: 0, incomplete: 1, wrong: 2, unreachable: 3, interrupted: 130 };

export function show(view: View, { json }: Flags): void {
  if (json) process.stdout.write(`${JSON.stringify(view.data)}\n`);
  else print(view, process.stdout);
}

/** Prints an error, and returns its exit status. */
export function report(error: unknown, json: boolean): number {
  const status = statusOf(error);
  const { message, stack } = error instanceof Error ? error : new Error(String(error));
  process.stderr.write(`${printable(status === EXIT.incomplete ? (stack ?? message) : message)}\n`);
  if (json) process.stdout.write(`${JSON.stringify({ error: message })}\n`);
  return status;
}

function statusOf(error: unknown): number {
  if (error instanceof Refusal) return EXIT.wrong;
  return error instanceof Unreachable ? EXIT.unreachable : EXIT.incomplete;
}
