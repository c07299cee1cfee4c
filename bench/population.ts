import { chunk, range } from 'es-toolkit';
import pWaitFor from 'p-wait-for';
import { createTopics, deleteTopics, fillTopics } from '../sandbox/kafka/data.ts';
import { diceOf } from '../src/placement/dice.ts';
import type { Stage } from './stage.ts';

export const PARTITIONS_EACH = 10;
export const [FEW, MANY] = [50, 500];

export const topicName = (n: number) => `shop-${n}`;

/** Topics of one replica on brokers drawn by lot, each with a few records and a stopped group. */
export async function populate({ cluster, kafka }: Stage, numbers: readonly number[], seed: number): Promise<void> {
  const { bootstrap, brokerIds } = cluster;
  const { pick } = diceOf(seed + numbers.length);
  for (const some of chunk(numbers, 50)) {
    const specs = some.map((n) => ({
      name: topicName(n),
      assignment: range(PARTITIONS_EACH).map(() => [pick(brokerIds)]),
    }));
    await createTopics(bootstrap, specs);
    await fillTopics(
      bootstrap,
      specs.map(({ name }) => ({ name, bytes: 100 })),
    );
    const offsets = specs.flatMap(({ name }) =>
      range(PARTITIONS_EACH).map((partition) => ({ group: `reads-${name}`, topic: name, partition, offset: '1' })),
    );
    // On a new cluster, the first commit finds its coordinator still loading.
    await pWaitFor(async () => (await kafka.commit(offsets)).length === 0, { interval: 500, timeout: 60_000 });
  }
}

export const depopulate = ({ cluster }: Stage) => deleteTopics(cluster.bootstrap, range(MANY).map(topicName));
