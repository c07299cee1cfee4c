import type { KafkaAccess } from '../../domain/kafka.ts';
import type { RecordReader } from '../../domain/records.ts';
import { createRouter } from '../router.ts';
import { FETCH_BYTES, fetchBatches, pageOf } from './fetch.ts';
import { createRoutes } from './routes.ts';

/** It has connections of its own, so that records never hold up the reconciler's requests. */
export function connectRecords(access: KafkaAccess): RecordReader & { close(): void } {
  const router = createRouter(access);
  const routes = createRoutes(router);
  return {
    read: async (partition, from) => pageOf(await fetchBatches(routes, partition, from, FETCH_BYTES), from),
    close: () => router.close(),
  };
}
