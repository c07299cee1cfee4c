import type { Layout, Right } from '../../domain/cluster.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import type { Seen } from '../../domain/seen.ts';
import { observe, type Scope, unlessDenied } from './observe.ts';
import { type Choice, selectTopics } from './select.ts';

/** Where Kafka will not tell the rights on the cluster, there are none, and `rightsUnknown` says why. */
export type MoveFacts = { seen: Seen; rights: ReadonlySet<Right>; rightsUnknown?: string };

export async function gatherFacts(kafka: KafkaReader, scope: Scope) {
  const [seen, rights] = await Promise.all([
    observe(kafka, scope),
    unlessDenied(kafka.clusterRights(), scope.movesOptional),
  ]);
  return { seen, rights: rights.value ?? new Set<Right>(), rightsUnknown: rights.denied };
}

export function gatherTopics(
  kafka: KafkaReader,
  patterns: readonly string[],
  terms: Choice,
  scope: Pick<Scope, 'everySetting' | 'movesOptional'> = {},
) {
  const focus = (layout: Layout) => selectTopics(patterns, layout.topics.keys(), terms);
  return gatherFacts(kafka, { focus, ...scope });
}
