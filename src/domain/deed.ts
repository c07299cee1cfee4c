import * as z from 'zod';
import { FORMAT } from './job.ts';
import { DAY_MS } from './spans.ts';
import { Resource } from './throttle.ts';

export const DEEDS_KEPT_MS = 7 * DAY_MS;

const deed = <Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, item: Shape) =>
  z.object({ format: z.literal(FORMAT), at: z.number(), job: z.int(), kind: z.literal(kind), item: z.object(item) });

const topic = z.string();

/**
 * A job's write that would look like an accident to someone who watched the cluster. It is saved before it is sent, so
 * it may have been refused, and one that was sent again is there twice.
 */
export const Deed = z.discriminatedUnion('kind', [
  deed('addPartitions', { topic, count: z.int() }),
  deed('commit', { group: z.string(), topic, partition: z.int(), offset: z.string().nullable() }),
  deed('configure', { resource: Resource, settings: z.record(z.string(), z.string().nullable()) }),
  deed('createTopic', { topic }),
  deed('deleteTopic', { topic, id: z.string() }),
  deed('truncate', { topic, partition: z.int(), offset: z.string() }),
]);
export type Deed = z.infer<typeof Deed>;
