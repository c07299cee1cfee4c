import { readFileSync } from 'node:fs';
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { present, Refusal } from '../domain/errors.ts';
import { ConfigFile } from './schema.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new Refusal(`Cannot read ${path} (${(error as NodeJS.ErrnoException).code ?? 'unknown error'}).`);
  }
}

/** Errors name the line and never quote it, since it may hold a password. */
export function readConfigFile(path: string, env: Environment): ConfigFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(readText(path), { lineCounter, prettyErrors: false, merge: true });
  const refuse = (offset: number | undefined, message: string) =>
    new Refusal(`${path}, line ${lineCounter.linePos(offset ?? 0).line}: ${message}`);
  const [syntax] = document.errors;
  if (syntax)
    throw refuse(syntax.pos[0], `this is not valid YAML (${syntax.code.toLowerCase().replaceAll('_', ' ')}).`);

  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value !== 'string') return;
      node.value = node.value.replace(/\$\{(\w+)\}/g, (_, name: string) => {
        const value = env[name];
        if (value === undefined) throw refuse(node.range?.[0], `the variable ${name} is not set.`);
        return value;
      });
    },
  });

  const result = ConfigFile.safeParse(document.toJS() ?? {});
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt key is also a missing one, and the spelling is the more useful thing to say.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? present(issues[0]);
  const nodes = issue.path.map((_, depth) => document.getIn(issue.path.slice(0, depth + 1), true));
  const node = [document.contents, ...nodes].filter(isNode).at(-1);
  if (issue.code !== 'unrecognized_keys') throw refuse(node?.range?.[0], `${issue.path.join('.')}: ${issue.message}.`);
  const key = isMap(node)
    ? node.items.map((pair) => pair.key).find((name) => isScalar(name) && name.value === issue.keys[0])
    : node;
  throw refuse(isNode(key) ? key.range?.[0] : undefined, `unknown key "${issue.keys[0] ?? ''}".`);
}
