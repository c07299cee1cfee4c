import { attempt } from 'es-toolkit';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import { Refusal } from '../domain/errors.ts';
import { FORMAT } from '../domain/job.ts';

const Versioned = z.object({ format: z.number() });

export class DamagedRecord extends Error {}

export function decode<T>(schema: z.ZodType<T>, text: string): T {
  const [broken, stored] = attempt((): unknown => JSON.parse(text));
  if (broken) throw new DamagedRecord('A record in Redis is damaged: it is not JSON.');
  const parsed = schema.safeParse(stored);
  if (parsed.success) return parsed.data;
  const format = Versioned.safeParse([stored].flat()[0]).data?.format ?? FORMAT;
  if (format > FORMAT)
    throw new Refusal(`Redis holds records of format ${format}, from a newer Steward. Upgrade this one.`);
  throw new DamagedRecord(`A record in Redis is damaged: ${z.prettifyError(parsed.error)}`);
}

export async function readField<T>(
  redis: Redis,
  key: string,
  name: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const text = await redis.hget(key, name);
  return text === null ? undefined : decode(schema, text);
}
