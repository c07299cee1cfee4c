import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { present, Refusal } from './errors.ts';
import { isGlob, isPattern } from './names.ts';
import { sameOrder } from './seen.ts';
import { clip } from './wording.ts';

const Settings = z.record(z.string(), z.string()).optional();

const Entry = z.object({
  topic: z.string(),
  partition: z.int().min(0),
  replicas: z.array(z.int().min(0)).min(1),
  log_dirs: z.array(z.string()).nullish(),
  bytes: z.number().min(0).nullish(),
});
type Entry = z.infer<typeof Entry>;

/** Kafka's reassignment JSON, and what a snapshot adds to it. Any other key is ignored, as Apache's tool ignores it. */
const ClusterFile = z.object({
  version: z.literal(1).optional(),
  brokers: z.array(z.object({ id: z.int().min(0), rack: z.string().nullish(), settings: Settings })).optional(),
  topics: z
    .array(z.object({ name: z.string(), settings: Settings }))
    .optional()
    .catch(undefined),
  partitions: z.array(Entry),
});

/** `partitions` is by topic and then by number. */
export type ClusterFile = Omit<z.infer<typeof ClusterFile>, 'partitions'> & {
  partitions: ReadonlyMap<string, ReadonlyMap<number, Entry>>;
};

/** A large cluster has hundreds of thousands of entries, so valid ones are kept as they are, rather than copied. */
function checkShape(json: unknown) {
  const Entries = z.compile(ClusterFile.pick({ partitions: true }));
  if (!z.validate(Entries, json)) return ClusterFile.safeParse(json);
  return ClusterFile.extend({ partitions: z.custom<Entry[]>() }).safeParse(json);
}

export function parseClusterFile(name: string, text: string): ClusterFile {
  const result = checkShape(parseJson(name, text));
  if (!result.success) {
    const { path, message } = present(result.error.issues[0]);
    throw new Refusal(`${name} is not a reassignment file. At ${toDotPath(path) || 'the top'}: ${message}.`);
  }
  const partitions = new Map<string, Map<number, Entry>>();
  const refuse = ({ topic, partition }: Entry, fault: string) =>
    new Refusal(`${name}: partition ${partition} of "${clip(topic, 249)}" ${fault}.`);
  result.data.partitions.forEach((entry) => {
    const { topic, partition, replicas } = entry;
    let known = partitions.get(topic);
    if (!known && (!isPattern(topic) || isGlob(topic))) throw refuse(entry, 'is not of a valid topic name');
    if (!known) partitions.set(topic, (known = new Map<number, Entry>()));
    if (replicas.some(isRepeat)) throw refuse(entry, 'names a broker twice');
    if (!sameOrder(known.get(partition)?.replicas ?? replicas, replicas))
      throw refuse(entry, 'is there twice, with different replicas');
    known.set(partition, entry);
  });
  return { ...result.data, partitions };
}

const isRepeat = (broker: number, at: number, replicas: readonly number[]) => replicas.indexOf(broker) < at;

function parseJson(name: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (text.includes('Proposed partition reassignment')) {
      throw new Refusal(
        `${name} holds all that --generate printed. Keep only the JSON under "Proposed partition reassignment configuration".`,
      );
    }
    throw new Refusal(`${name} is not JSON in UTF-8 (${clip((error as Error).message, 120)}).`);
  }
}
