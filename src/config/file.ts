import { readFileSync } from 'node:fs';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { present, Refusal } from '../domain/errors.ts';
import { ConfigFile } from './schema.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new Refusal(`Cannot read ${path} (${(error as NodeJS.ErrnoException).code ?? 'unknown error'}).`);
  }
}

/** Errors name the line and never quote it, since it may hold a password. */
export function readConfigFile(path: string, env: Environment): ConfigFile {
  const lineCounter = new LineCounter();
  // The parser takes no lone CR for a line end, so a first comment would swallow the whole file.
  const text = readBytes(path).toString().replace(/\r\n?/g, '\n');
  // In the failsafe schema every value is text, so the password 007 keeps its zeros.
  const document = parseDocument(text, { lineCounter, schema: 'failsafe', merge: true, logLevel: 'error' });
  const refuse = (offset: number | undefined, message: string) =>
    new Refusal(`${path}, line ${lineCounter.linePos(offset ?? 0).line}: ${message}.`);
  const [syntax] = [...document.errors, ...document.warnings];
  if (syntax) throw refuse(syntax.pos[0], `this is not valid YAML (${syntax.code.toLowerCase().replaceAll('_', ' ')})`);

  visit(document, {
    Alias(_key, node) {
      if (node.resolve(document)) return;
      throw refuse(node.range?.[0], 'no anchor has this name; a value that starts with * needs quotes');
    },
    Scalar(key, node) {
      if (key === 'key' || typeof node.value !== 'string') return;
      node.value = node.value.replace(/\$\{(?:(\w+)\})?/g, (_, name?: string) => {
        if (name === undefined) throw refuse(node.range?.[0], 'write a variable as ${NAME}, with no default');
        const value = Object.hasOwn(env, name) ? env[name] : undefined;
        if (!value) throw refuse(node.range?.[0], `the variable ${name} is not set`);
        return value;
      });
    },
  });

  // Compiling a parser would take longer than its one use.
  const result = ConfigFile.safeParse(contentOf(document, path), { error: explain, jitless: true });
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt key is also a missing one, and the spelling is the more useful thing to say.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? present(issues[0]);
  if (issue.code !== 'unrecognized_keys') {
    throw refuse(offsetOf(document, issue.path), `${issue.path.join('.') || 'the file'}: ${issue.message}`);
  }
  const key = present(issue.keys[0]);
  // A password with a comma in it, between braces, ends as a key.
  const shown =
    issue.path.some((step) => step === 'sasl' || step === 'redis') ||
    (/passphrase/.test(text) && issue.path.includes('tls'))
      ? `in ${issue.path.join('.')}`
      : `"${key}"`;
  throw refuse(offsetOf(document, [...issue.path, key]), `unknown key ${shown}`);
}

function contentOf(document: Document, path: string): unknown {
  try {
    return document.toJS() || {};
  } catch {
    throw new Refusal(
      `${path}: its aliases cannot be expanded. << takes only maps, and an anchor has at most 100 uses.`,
    );
  }
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.input === undefined) return 'this is missing';
  if (issue.expected === 'object') return 'expected keys and values';
  return issue.expected === 'array' ? 'expected a list' : 'expected text';
}

/** Where the path's last key or item stands, or else the nearest one on the way to it. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number | undefined {
  if (path.length === 0) return document.contents?.range?.[0];
  const above = path.slice(0, -1);
  const parent = document.getIn(above, true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) ? node.range?.[0] : offsetOf(document, above);
}
