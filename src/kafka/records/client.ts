import { memoize } from 'es-toolkit';
import type { KafkaAccess } from '../../domain/kafka.ts';
import { ownGroup } from '../../domain/migration.ts';
import type { Copier, Course, Records } from '../../domain/records.ts';
import { createRouter, type Router } from '../router.ts';
import { copy } from './copy.ts';
import { FETCH_BYTES, fetchBatches, pageOf } from './fetch.ts';
import { BATCH_BYTES, type Limit, Outbox } from './outbox.ts';
import { createWriter } from './produce.ts';
import { rightsLacking } from './rights.ts';
import { createRoutes, type Routes } from './routes.ts';
import { openTransactions } from './transaction.ts';

/** It has connections of its own, so that records never hold up the reconciler's requests. */
export function connectRecords(access: KafkaAccess): Records & { close(): void } {
  const routers: Router[] = [];
  let closed = false;
  function connect(): Router {
    const router = createRouter(access);
    routers.push(router);
    if (closed) router.close();
    return router;
  }
  const asking = connect();
  const reading = createRoutes(asking);
  // A broker serves a connection one request at a time, so lanes that run at once each have their own.
  const idle: Routes[] = [];
  const limitOf = memoize<(topicId: string) => Limit>(() => ({ bytes: BATCH_BYTES }));

  return {
    async read(partition, from, most) {
      const maxBytes = most === undefined ? FETCH_BYTES : FETCH_BYTES / 8;
      return pageOf(await fetchBatches(reading, partition, from, maxBytes), from, most);
    },

    rightsLacking: (target) => rightsLacking(asking, target),

    async copying(course, partition, work) {
      const routes = idle.pop() ?? createRoutes(connect());
      try {
        const { copier, abandon } = await openCopier(routes, course, partition, limitOf(course.target.id));
        // If this fails too, the next stint or the timeout ends the transaction.
        return await work(copier).finally(() => abandon().catch(() => undefined));
      } finally {
        idle.push(routes);
      }
    },

    close() {
      closed = true;
      for (const router of routers) router.close();
    },
  };
}

async function openCopier(routes: Routes, course: Course, partition: number, limit: Limit) {
  const source = { topic: course.source.topic, partition };
  const group = ownGroup(course.target.id);
  const transactions = await openTransactions(routes, `${group}-${partition}`, group, source);
  const writer = createWriter(routes, transactions, course.target.topic);
  const copier: Copier = {
    producer: String(transactions.identity.producerId),
    committed: () => transactions.committed(),
    async fetch(from, maxBytes) {
      const fetched = await fetchBatches(routes, source, from, Math.min(maxBytes, FETCH_BYTES));
      return {
        stable: fetched.stable,
        write: (before = fetched.next) => copy(fetched, { course, partition, from, before }, new Outbox(writer, limit)),
      };
    },
    async commit(position, note) {
      await transactions.commit(position, note);
      return writer.drain();
    },
  };
  return { copier, abandon: () => transactions.abandon() };
}
