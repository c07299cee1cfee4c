import { maxBy } from 'es-toolkit';
import { Refusal } from '../../domain/errors.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import { LIMITS } from '../../domain/limits.ts';
import { isProtected } from '../../domain/policy.ts';
import { topicSettings } from '../../domain/seen.ts';
import { hasPolicy } from '../../domain/settings.ts';
import { parseRate } from '../../domain/units.ts';
import { adviceCard } from '../../views/advice.ts';
import { look } from '../command.ts';
import { cluster, type Field, optional, rate, whole } from '../grammar/fields.ts';
import { glanceAtTopic, lookAt, oneTopic, silentDisks } from '../reading/glance.ts';
import { attempt } from '../reading/observe.ts';
import { measureThroughput } from '../reading/throughput.ts';

/** A rule of thumb, in bytes a second. */
const EACH_PARTITION = 10_000_000;

const flow = (help: string): Field<number> => ({
  ...rate(help),
  parse(text) {
    const amount = parseRate(text);
    if (amount === null) throw new Refusal('expected a rate with its unit, such as 50MB/s');
    return amount;
  },
});

export const advise = look({
  name: 'advise',
  summary: 'recommends a partition count, and shows the sum',
  example: 'biz-orders peak=50MB/s consumers=8',
  fields: {
    topic: oneTopic,
    peak: optional(flow('the most that is written to it; measured unless given')),
    consumers: optional(whole('the most in one group; counted unless given', 1, LIMITS.partitionsInTopic)),
    each: optional(flow('what one partition, and its consumer, can take; 10MB/s unless given')),
    cluster,
  },
  async report(args, looking) {
    const { topic, each = EACH_PARTITION } = args;
    const { kafka, policy, audience } = await lookAt(args, looking);
    const { seen } = await glanceAtTopic(kafka, topic, policy.name);
    const [measured, group] = await Promise.all([
      args.peak === undefined ? measureThroughput({ kafka, wait: looking.wait }, seen, topic, looking.now) : undefined,
      args.consumers === undefined ? attempt(() => largestGroup(kafka, topic)) : undefined,
    ]);
    const largest = group?.ok ? group.value : undefined;
    // Rounded as the card shows it, so that the sum can be checked.
    const peak = args.peak ?? Number(Math.max(measured?.now ?? 0, measured?.busiestHour ?? 0).toPrecision(3));
    const consumers = args.consumers ?? largest?.consumers ?? 0;
    const forThroughput = Math.ceil(peak / each);
    const needed = Math.min(LIMITS.partitionsInTopic, Math.max(1, forThroughput, consumers));
    return adviceCard(audience, {
      topic,
      partitions: seen.topics.get(topic)?.partitions.length ?? 0,
      peak,
      each,
      measured,
      consumers,
      group: largest?.id,
      forThroughput,
      needed,
      withRoom: Math.min(LIMITS.partitionsInTopic, needed * 2),
      sizes: seen.sizes.get(topic) ?? [],
      compacted: hasPolicy(topicSettings(seen, topic)?.['cleanup.policy']?.value, 'compact'),
      protected: isProtected(policy, topic),
      unread: [
        ...(group?.ok === false ? [`its groups: ${group.failure.message}`] : []),
        ...(measured ? silentDisks(seen) : []),
        ...(measured?.silent ? [`the writes to ${measured.silent} of its partitions, for want of a leader`] : []),
      ],
    });
  },
});

/** A share group's members take turns on a partition, so they need none of their own. */
async function largestGroup(kafka: KafkaReader, topic: string) {
  const sizes = (await kafka.groups())
    .filter(({ protocol }) => protocol !== 'share')
    .map(({ id, members }) => ({ id, consumers: members.filter((member) => member.has(topic)).length }));
  const reading = sizes.filter(({ consumers }) => consumers > 0);
  return maxBy(reading, ({ consumers }) => consumers);
}
