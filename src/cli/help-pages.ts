// The build puts this module's value in its place, so that help loads none of the commands that it describes.
import { readFileSync } from 'node:fs';
import { line, type View } from '../domain/view.ts';
import { explain, overview } from '../operations/commands/help.ts';
import { COMMANDS } from '../operations/registry.ts';
import { terminalHelp } from './flags.ts';

const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
const { version } = JSON.parse(manifest) as { version: string };

const commands = overview(COMMANDS);
const first = { ...commands, parts: commands.parts.toSpliced(-1, 0, ...terminalHelp()) };

export const HELP_PAGES: { words: string; view: View }[] = [
  { words: 'help', view: first },
  { words: 'version', view: { parts: [line(version)], data: { version } } },
  { words: 'help serve', view: first },
  ...COMMANDS.map((command) => ({ words: `help ${command.name}`, view: explain(command) })),
];
