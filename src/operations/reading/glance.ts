// Looking is for the bad days too, so it goes on without whatever it cannot read, and says what that was.
import type { Layout } from '../../domain/cluster.ts';
import { Refusal } from '../../domain/errors.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import { didYouMean, isGlob } from '../../domain/names.ts';
import { atTerminal } from '../../domain/policy.ts';
import type { Seen } from '../../domain/seen.ts';
import { clip, count, named } from '../../domain/wording.ts';
import type { Audience } from '../../views/look.ts';
import type { Looking } from '../command.ts';
import { positional, word } from '../grammar/fields.ts';
import { attempt, observe } from './observe.ts';

const OFFSETS_TOPIC = '__consumer_offsets';

export const oneTopic = positional(word('<topic>', "the topic's name"));

export async function lookAt(args: { cluster: string | undefined }, { cluster, actor }: Looking) {
  const { kafka, policy } = await cluster();
  const audience: Audience = {
    cluster: policy.name,
    named: args.cluster !== undefined,
    terminal: atTerminal(actor),
    zone: policy.zone,
  };
  return { kafka, policy, audience };
}

/** Only the controller lists moves, and the brokers can tell the rest without it. */
export async function glance(kafka: KafkaReader, scope: Parameters<typeof observe>[1]) {
  const moves = attempt(() => kafka.moves());
  const listed = async () => moves.then((answer) => (answer.ok ? answer.value : []));
  const [seen, answer] = await Promise.all([observe({ ...kafka, moves: listed }, scope), moves]);
  return { seen, unread: answer.ok ? [] : [`partitions that are moving: ${answer.failure.message}`] };
}

export async function glanceAtTopic(kafka: KafkaReader, topic: string, cluster: string) {
  if (isGlob(topic)) throw new Refusal(`Name one topic. To list those that match: topics ${clip(topic, 249)}`);
  const { seen, unread } = await glance(kafka, { topics: [topic], focus: onlyIfThere(topic), everySetting: true });
  if (seen.topics.has(topic)) return { seen, unread };
  const near = didYouMean(topic, (await kafka.layout()).topics.keys());
  throw new Refusal(`There is no topic "${clip(topic, 249)}" on ${cluster}, or none that Steward may see.${near}`);
}

const onlyIfThere = (topic: string) => (layout: Layout) => (layout.topics.has(topic) ? [topic] : []);

export function silentDisks({ logDirs }: Pick<Seen, 'logDirs'>): string[] {
  const silent = [...logDirs].flatMap(([id, answer]) => (answer.ok ? [] : { id, ...answer.failure }));
  const ids = silent.map(({ id }) => id);
  return silent[0] ? [`sizes on ${named('broker', ids)}: ${silent[0].message}`] : [];
}

/** A group whose coordinator has no broker is simply not listed. */
export async function hiddenGroups(kafka: KafkaReader): Promise<string[]> {
  const partitions = (await kafka.layout([OFFSETS_TOPIC])).topics.get(OFFSETS_TOPIC)?.partitions ?? [];
  const offline = partitions.filter(({ leader }) => leader === undefined).length;
  return offline > 0
    ? [`any groups that are kept on the ${count(offline, 'offline partition')} of ${OFFSETS_TOPIC}`]
    : [];
}
