import { range } from 'es-toolkit';
import type { TopicSpec } from './kafka/data.ts';

const MB = 1_000_000;

export const DEMO_COMMAND = '/kafka scale biz-* replicas=3 throttle=5MB/s';

/** The waits are cut short, so that each ends while someone is watching. */
export const DEMO_HINTS = [
  DEMO_COMMAND,
  '/kafka shrink app-logs partitions=2 soak=15s throttle=5MB/s',
  '/kafka delete tmp-* grace=15s',
  '/kafka health',
  '/kafka help',
];

/** Neighbouring brokers of the six are in different racks. */
const topic = (name: string, partitions: number, replicas: number, bytes: number, first: number): TopicSpec => ({
  name,
  bytes,
  assignment: range(partitions).map((partition) => range(replicas).map((n) => ((first + partition + n) % 6) + 1)),
});

export const DEMO_TOPICS = [
  topic('biz-orders', 6, 2, 240 * MB, 0),
  topic('biz-payments', 4, 2, 90 * MB, 0),
  topic('biz-shipments', 3, 2, 45 * MB, 1),
  topic('biz-invoices', 3, 2, 20 * MB, 3),
  topic('biz-refunds', 2, 1, 6 * MB, 4),
  topic('biz-audit', 3, 3, 15 * MB, 2),
  topic('app-logs', 4, 2, 40 * MB, 0),
  topic('tmp-import', 2, 2, 0, 4),
  topic('tmp-load-test', 2, 2, 2 * MB, 4),
];
