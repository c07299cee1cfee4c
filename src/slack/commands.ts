import { attempt } from 'es-toolkit';
import { findCommand, takesOptions } from '../operations/grammar/grammar.ts';
import { splitWords } from '../operations/grammar/words.ts';
import { COMMANDS } from '../operations/registry.ts';

/** Nothing, for words that the service will refuse. */
const commandIn = (words: string) => attempt(() => findCommand(splitWords(words)[0]?.typed ?? 'help', COMMANDS))[1];

export const isLook = (words: string): boolean => commandIn(words)?.type === 'look';

export function makesPlan(words: string): boolean {
  const command = commandIn(words);
  return command !== null && takesOptions(command);
}
