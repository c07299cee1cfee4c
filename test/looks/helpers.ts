import { pino } from 'pino';
import { defaultPolicy } from '../../src/config/config.ts';
import { Unreachable } from '../../src/domain/errors.ts';
import { createService } from '../../src/engine/service.ts';
import { textOf } from '../engine/chat.ts';

export const at = (topic, ...offsets) =>
  offsets.flatMap((offset, partition) => (offset === undefined ? [] : { topic, partition, offset: String(offset) }));

export const member = (topic, ...partitions) => new Map([[topic, partitions]]);

/** Looks from a terminal that cannot reach Redis. */
export async function withoutRedis({ kafka, cluster }, words) {
  const service = createService({
    clusters: [{ policy: defaultPolicy('prod'), kafka: async () => kafka, id: async () => 'model' }],
    store: () => Promise.reject(new Unreachable('Redis is away.')),
    now: () => cluster.now,
    wait: async (ms) => cluster.advance(ms),
    log: pino({ level: 'silent' }),
  });
  const { view } = await service.ask(words, { actor: 'cli:ops' });
  return { view, text: textOf(view), data: JSON.parse(JSON.stringify(view.data)) };
}
