import type { BrokerId, TopicPartition } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { FindCoordinator } from '../apis/offsets.ts';
import { NotReady } from '../failure.ts';
import { type Router, required } from '../router.ts';
import type { Send } from '../session.ts';
import { check } from './errors.ts';

const KEY_TYPES = { group: 0, transaction: 1 };

export type Routes = ReturnType<typeof createRoutes>;

/** Remembers who leads and who coordinates, until something fails. */
export function createRoutes(router: Router) {
  const known = new Map<string, unknown>();

  async function recall<T>(name: string, find: () => Promise<T>): Promise<T> {
    const value = (known.get(name) as T | undefined) ?? (await find());
    known.set(name, value);
    return value;
  }

  async function leaders(name: string) {
    const topic = present((await router.metadata([name])).topics[0]);
    check(topic, `describe topic ${name}`);
    return new Map(topic.partitions.map((partition) => [partition.partitionIndex, partition]));
  }

  return {
    async leader({ topic, partition }: TopicPartition): Promise<{ leaderId: BrokerId; leaderEpoch: number }> {
      const leader = (await recall(`topic ${topic}`, () => leaders(topic))).get(partition);
      if (leader && leader.leaderId >= 0) return leader;
      known.clear();
      throw new NotReady(`Partition ${partition} of ${topic} has no leader`);
    },

    coordinator: (kind: keyof typeof KEY_TYPES, key: string): Promise<BrokerId> =>
      recall(`${kind} ${key}`, async () => {
        const { coordinators } = await router.send(FindCoordinator, {
          keyType: KEY_TYPES[kind],
          coordinatorKeys: [key],
        });
        const found = present(coordinators[0]);
        check(found, `find the coordinator of ${kind} ${key}`);
        return found.nodeId;
      }),

    async ask<T>(broker: BrokerId, work: (send: Send) => Promise<T>): Promise<T> {
      try {
        return required(await (await recall('brokers', () => router.brokers())).ask(broker, work));
      } catch (error) {
        known.clear();
        throw error;
      }
    },
  };
}
