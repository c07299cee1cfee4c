import { belowMinIsr } from '../../alerts/watch/below-min-isr.ts';
import { offline } from '../../alerts/watch/offline.ts';
import { partitionKey } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { lagOfGroup } from '../../domain/lag.ts';
import type { Logs } from '../../domain/log.ts';
import { isProtected } from '../../domain/policy.ts';
import {
  moveEnds,
  partitionBytes,
  reads,
  replicaBytes,
  resourceKey,
  type Seen,
  topicResource,
} from '../../domain/seen.ts';
import { type PartitionFacts, topicCard } from '../../views/topic.ts';
import { look } from '../command.ts';
import { cluster } from '../grammar/fields.ts';
import { glanceAtTopic, hiddenGroups, lookAt, oneTopic, silentDisks } from '../reading/glance.ts';
import { attempt, observeLogs, observeReaders, partitionsOf } from '../reading/observe.ts';

export const describe = look({
  name: 'describe',
  summary: "shows a topic's partitions, settings and readers",
  example: 'biz-orders',
  fields: { topic: oneTopic, cluster },
  async report(args, looking) {
    const { topic } = args;
    const { kafka, policy, audience } = await lookAt(args, looking);
    const { seen, unread } = await glanceAtTopic(kafka, topic, policy.name);
    const partitions = partitionsOf(seen, [topic]);
    const [readers, newest, hidden] = await Promise.all([
      attempt(() => observeReaders(kafka)),
      kafka.findRecords(partitions, 'newest'),
      hiddenGroups(kafka),
    ]);
    const logs = await observeLogs(kafka, partitions);

    const settings = present(seen.settings.get(resourceKey(topicResource(topic))));
    const moves = [...(seen.moves.get(topic)?.values() ?? [])];
    const scene = { ...seen, moves, bounds: logs, ledger: [] };
    const times = newest.flatMap(({ record }) => record?.time ?? []);
    const reading = readers.ok ? readers.value.filter((reader) => reads(reader, topic)) : undefined;
    return topicCard(audience, {
      name: topic,
      id: present(seen.topics.get(topic)).id,
      protected: isProtected(policy, topic),
      newestAt: times.length > 0 ? Math.max(...times) : undefined,
      settings: settings.ok ? settings.value : {},
      problems: [offline, belowMinIsr].flatMap((rule) => rule.find(scene).map(({ text }) => text)),
      partitions: partitionFacts(seen, topic, logs),
      groups: reading?.map((reader) => lagOfGroup(reader, seen, logs, [topic])),
      unread: [
        ...unread,
        ...silentDisks(seen),
        ...(settings.ok ? [] : [`its settings: ${settings.failure.message}`]),
        ...(readers.ok ? hidden : [`its groups: ${readers.failure.message}`]),
      ],
    });
  },
});

const partitionFacts = (seen: Seen, topic: string, logs: Logs): PartitionFacts[] =>
  present(seen.topics.get(topic)).partitions.map(({ leader, replicas, isr }, partition) => {
    const move = seen.moves.get(topic)?.get(partition);
    const ends = move && moveEnds(move);
    const log = logs.get(partitionKey({ topic, partition }));
    const measured = replicas.some((broker) => replicaBytes(seen, broker, topic, partition) !== undefined);
    return {
      partition,
      leader: leader ?? null,
      replicas: ends?.from ?? replicas,
      isr,
      movingTo: ends?.to,
      bytes: measured ? partitionBytes(seen, topic, partition) : null,
      ...(log && { start: String(log.start), end: String(log.end), records: Number(log.end - log.start) }),
    };
  });
