const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const COMMENT = String.raw`/\*.*?\*/|//[^\n]*`;
const WORD = String.raw`[^\s=;"']+`;
const TOKEN = new RegExp(`(${COMMENT})|${QUOTED}|${WORD}|\\S`, 'gs');
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

export type Jaas = { module: string; options: ReadonlyMap<string, string> };

const unquote = (token: string) =>
  /^["']/.test(token)
    ? token
        .slice(1, -1)
        .replace(/\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))/gs, (_, octal: string | undefined, letter: string) =>
          octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (ESCAPES[letter] ?? letter),
        )
    : token;

/** `module required name="value" …;`, with the quotes and escapes of Java's tokenizer. Nothing if it is not that. */
export function parseJaas(text: string): Jaas | undefined {
  const tokens = [...text.matchAll(TOKEN)].flatMap(([token, comment]) => (comment ? [] : token));
  const [module, flag = '', ...rest] = tokens.at(-1) === ';' ? tokens.slice(0, -1) : tokens;
  if (!module || !/^(required|requisite|sufficient|optional)$/i.test(flag)) return undefined;
  const options = new Map<string, string>();
  for (let at = 0; at < rest.length; at += 3) {
    const [name = '', equals, value = ';'] = rest.slice(at, at + 3);
    if (equals !== '=' || /^[;="']$/.test(value)) return undefined;
    options.set(unquote(name), unquote(value));
  }
  return { module, options };
}
