import { range, shuffle, sumBy } from 'es-toolkit';
import type { Job } from '../domain/job.ts';
import type { Forwarding } from '../domain/migration.ts';
import type { Forwarder, Stint, StintQueue } from './forward/ports.ts';
import { runStint } from './forward/stint.ts';
import { copyingOf, mayPass, needsCare, strayed } from './forward/wanted.ts';

/** Copies records for a cluster's running shrinks. It keeps nothing between ticks but its queue, and that only while needed. */
export function startForwarder(deps: Forwarder): { tick(): Promise<void>; close(): Promise<void> } {
  let queue: StintQueue | undefined;

  async function close(): Promise<void> {
    const closing = queue;
    queue = undefined;
    await closing?.close();
  }

  return {
    async tick() {
      const wanted = [];
      for (const job of await deps.store.open(deps.clusterId)) {
        const plan = copyingOf(job);
        if (plan && (await deps.isAttended(job))) wanted.push({ job, plan });
      }
      if (wanted.length === 0) return close();
      queue ??= await deps.openStints(deps.clusterId, (stint, stop) => runStint(deps, stint, stop));
      const due = await Promise.all(wanted.map(({ job, plan }) => stintsDue(deps, job, plan)));
      // Under a throttle the first few use up the allowance, so they must not always be the same.
      queue.add(shuffle(due.flat()));
    },
    close,
  };
}

/** One request to each leader tells which lanes are behind, so a quiet lane costs no stint. */
async function stintsDue(deps: Forwarder, job: Job, plan: Forwarding): Promise<Stint[]> {
  const { store, kafka } = deps;
  const { source, target } = plan;
  const partitions = range(source.partitions);
  const lanes = new Map((await store.lanes(job.id)).map((lane) => [lane.partition, lane]));
  const [layout, ends] = await Promise.all([
    kafka.layout([source.topic, target.topic]),
    kafka.offsets(
      partitions.map((partition) => ({ topic: source.topic, partition })),
      'stable',
    ),
  ]);
  const total = ends.length === partitions.length ? sumBy(ends, ({ offset }) => Number(offset)) : undefined;
  const mayCopy = job.throttle === null || (await store.earn(job.id, job.throttle, total)) > 0;
  const stable = new Map(ends.map(({ partition, offset }) => [partition, offset]));

  function isDue(partition: number): boolean {
    const lane = lanes.get(partition);
    if (lane?.fault !== undefined) return false;
    if (!lane || needsCare(lane, deps.now()) || strayed(plan, layout)) return true;
    const { position } = lane.latest;
    return mayCopy && mayPass(plan, partition, BigInt(position)) && (stable.get(partition) ?? position) !== position;
  }
  return partitions.filter(isDue).map((partition) => ({ job: job.id, partition }));
}
