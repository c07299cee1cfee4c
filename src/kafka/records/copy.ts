import { routeOf } from '../../domain/migration.ts';
import type { Copied, Course } from '../../domain/records.ts';
import { codecOf, isPortable } from './batch.ts';
import { type Entry, entriesOf, keyOf } from './entries.ts';
import type { Fetched } from './fetch.ts';
import type { Outbox } from './outbox.ts';

/** Each request waits for the replicas, so smaller batches go faster when they are opened and joined. */
const WORTH_A_REQUEST = 128 * 1024;
/** Sending makes several copies, so a batch that is larger than Kafka's usual limit goes in parts. */
const LARGEST_PASSED = 1024 * 1024 + 12;
/** However much a fetch unpacks to, the transaction must end in time. */
const MOST_UNPACKED = 32 * 1024 * 1024;

export type Stretch = { course: Course; partition: number; from: bigint; before: bigint };

/** Writes the records of a fetch that lie within the stretch. */
export async function copy(
  { batches, next }: Omit<Fetched, 'stable'>,
  stretch: Stretch,
  outbox: Outbox,
): Promise<Copied> {
  const { course, partition, from, before } = stretch;
  const merged = routeOf(course, partition, null);
  const route = course.partitioner ? (entry: Entry) => routeOf(course, partition, keyOf(entry)) : () => merged;
  const copied: Copied = { position: next < before ? next : before, records: 0, bytes: 0 };
  let unpacked = 0;

  for (const batch of batches) {
    if (batch.base >= copied.position) break;
    const whole = batch.base >= from && batch.next <= before;
    const { length } = batch.bytes;
    const worthwhile = length <= LARGEST_PASSED && (length >= WORTH_A_REQUEST || batches.length === 1);
    const count = (records: number, readTo: bigint) => {
      copied.records += records;
      copied.bytes += Math.round((length * records) / batch.count);
      copied.readTo = readTo;
    };
    if (whole && worthwhile && !course.partitioner && isPortable(batch)) {
      await outbox.pass(batch, merged);
      count(batch.count, batch.next);
      continue;
    }
    for await (const all of entriesOf(batch)) {
      const entries = whole ? all : all.filter(({ offset }) => offset >= from && offset < before);
      const last = entries.at(-1);
      if (!last) continue;
      await outbox.add(entries, codecOf(batch), route);
      count(entries.length, last.offset + 1n);
      for (const { body } of entries) unpacked += body.length;
      if (unpacked < MOST_UNPACKED) continue;
      copied.position = last.offset + 1n;
      break;
    }
  }
  await outbox.flush();
  return copied;
}
