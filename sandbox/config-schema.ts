// The content of steward.schema.json, for editors, from the schema that Steward itself reads steward.yaml with.
import { escapeRegExp, mapValues } from 'es-toolkit';
import * as z from 'zod';
import { ConfigFile } from '../src/config/schema.ts';

type Schema = z.core.JSONSchema.BaseSchema;

const VARIABLE: Schema = { type: 'string', pattern: String.raw`\$\{\w+\}` };
/** Steward reads every value as text, where an editor sees YAML's types. */
const SCALAR = { type: ['string', 'number', 'boolean'] } as unknown as Schema;
const EMPTY: Schema = { type: 'null' };

const inAnyCase = (word: string) =>
  escapeRegExp(word)
    .replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`)
    .replace(/-/g, '[-_]');

/** Keeps the keys and the shapes. Whether a value makes sense is for Steward to say, once its variables are filled in. */
function asWritten(strict: z.core.JSONSchema._JSONSchema): Schema {
  if (typeof strict === 'boolean') return {};
  const { type, properties, additionalProperties, required, items, propertyNames } = strict;
  const choices = strict.oneOf ?? strict.anyOf;
  const words = (strict.enum ?? (strict.const === undefined ? undefined : [strict.const]))?.map(String);
  if (choices) return { anyOf: choices.map(asWritten) };
  if (words)
    return { anyOf: [{ enum: words }, { type: 'string', pattern: `^(${words.map(inAnyCase).join('|')})$` }, VARIABLE] };
  if (type === 'array') {
    const list: Schema = { type, items: asWritten(items as Schema) };
    return strict.takesText ? { anyOf: [list, SCALAR, EMPTY] } : list;
  }
  if (type !== 'object') return { ...SCALAR, default: strict.default };
  const map: Schema = {
    type,
    properties: properties && mapValues(properties, asWritten),
    required,
    propertyNames,
    additionalProperties: additionalProperties ? asWritten(additionalProperties) : false,
  };
  return strict.takesText ? { anyOf: [map, SCALAR] } : map;
}

export function configSchema(): unknown {
  const strict = z.toJSONSchema(ConfigFile, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema: { _zod }, jsonSchema }) {
      // What is preprocessed also has a short form: `a, b` for a list, and `true` for tls.
      if (_zod.def.type === 'pipe' && _zod.def.in._zod.def.type === 'transform') jsonSchema.takesText = true;
    },
  });
  const root = { $schema: strict.$schema, title: 'steward.yaml', ...asWritten(strict), type: ['object', 'null'] };
  return JSON.parse(JSON.stringify(root));
}
