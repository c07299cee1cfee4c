import { pickBy } from 'es-toolkit';
import { LIMITS } from '../../domain/limits.ts';
import { ownValue, replicasOf, type Seen, topicSettings } from '../../domain/seen.ts';
import { sameValue, showValue } from '../../domain/settings.ts';
import { count } from '../../domain/wording.ts';
import { change } from '../command.ts';
import { newTopic, optional, positional, whole } from '../grammar/fields.ts';
import { FOR_COPIES, FOR_MANY_TOPICS } from '../grammar/options.ts';
import { settings } from '../grammar/setting-field.ts';
import { planCreation, type Shape } from '../planning/creation.ts';
import { observe } from '../reading/observe.ts';

export const create = change({
  name: 'create',
  summary: 'creates a topic, placed where the cluster has room',
  example: 'orders partitions=12 replicas=3 retention.ms=14d',
  fields: {
    topic: positional(newTopic),
    partitions: whole('the partition count', 1, LIMITS.partitionsInTopic),
    replicas: whole('the replication factor', 1, 32_767),
    settings: optional(settings),
  },
  ignores: [...FOR_COPIES, ...FOR_MANY_TOPICS],

  async gather(args, terms, sources) {
    const shape = { ...args, settings: pickBy(args.settings ?? {}, (value) => value !== null) as Shape['settings'] };
    const focus = ({ topics }: Pick<Seen, 'topics'>) => (topics.has(args.topic) ? [args.topic] : []);
    const seen = await observe(sources.kafka, { focus, everySetting: true, movesOptional: true });
    return {
      seen,
      shape,
      creation: isThere(seen, shape) ? undefined : await planCreation(sources, seen, shape, terms),
    };
  },

  plan: ({ shape, creation }, args) => ({
    title: `Create ${args.topic} with ${count(args.partitions, 'partition')} of ${count(args.replicas, 'replica')}`,
    ...(creation ?? { findings: [], tasks: [], unchanged: [args.topic] }),
    table: [
      ['Setting', 'value'],
      ...Object.entries(shape.settings).map(([key, value]) => [key, showValue(key, value)]),
    ],
  }),
});

function isThere(seen: Seen, { topic, partitions, replicas, settings: wanted }: Shape): boolean {
  const today = replicasOf(seen, topic);
  const own = topicSettings(seen, topic) ?? {};
  return (
    today.length === partitions &&
    today.every(({ length }) => length === replicas) &&
    Object.entries(wanted).every(([key, value]) => sameValue(ownValue(own, key), value))
  );
}
