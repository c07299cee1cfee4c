#!/usr/bin/env node
import { EXIT, report, show } from './cli/exit.ts';
import { readArguments } from './cli/flags.ts';
import { HELP_PAGES } from './cli/help-pages.ts';

async function main(args: string[]): Promise<number> {
  const { flags, words } = readArguments(args);
  const page = HELP_PAGES.find((known) => known.words === (words.toLowerCase() || 'help'));
  if (!page) return (await import('./program.ts')).runProgram(words, flags);
  show(page.view, flags);
  return EXIT.done;
}

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', () => undefined);
const args = process.argv.slice(2);
void main(args)
  .catch((error: unknown) => report(error, args.includes('--json')))
  // Slack's client may still be retrying a connection, so the process is ended once its output is out.
  .then((status) => process.stdout.write('', () => process.exit(status)));
