import { readFile, stat, writeFile } from 'node:fs/promises';
import { Refusal } from '../domain/errors.ts';
import { LIMITS } from '../domain/limits.ts';
import { bytes } from '../domain/wording.ts';

const refuse = (doing: string, path: string) => (error: unknown) => {
  throw new Refusal(`Cannot ${doing} ${path} (${(error as NodeJS.ErrnoException).code ?? 'unknown error'}).`);
};

export async function readDocument(path: string): Promise<string> {
  const { size } = await stat(path).catch(refuse('read', path));
  if (size > LIMITS.fileBytes)
    throw new Refusal(`${path} has ${bytes(size)}, and the limit is ${bytes(LIMITS.fileBytes)}.`);
  return new TextDecoder().decode(await readFile(path).catch(refuse('read', path)));
}

export const writeDocument = (path: string, document: unknown): Promise<void> =>
  writeFile(path, `${JSON.stringify(document)}\n`).catch(refuse('write', path));
