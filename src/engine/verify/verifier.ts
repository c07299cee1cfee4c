import type { Job } from '../../domain/job.ts';
import type { RecordReader } from '../../domain/records.ts';
import type { Queues, Store } from '../ports.ts';
import type { Comparing } from './contents.ts';
import { isDue, verifyRound } from './round.ts';

/** About 70 MB of hashes. */
const MOST_KEYS = 400_000;

type Verifying = Pick<Comparing, 'kafka' | 'now' | 'wait'> & {
  clusterId: string;
  store: Store;
  queues: Queues;
  records: () => Promise<RecordReader>;
  isAttended: (job: Job) => Promise<boolean>;
};

const verifyQueue = (clusterId: string) => `verify-${clusterId}`;

/** Checks what shrinks have copied, on a queue of its own that is opened only once there is one. */
export function startVerifier(deps: Verifying) {
  const { store, queues, clusterId, now } = deps;
  let consumer: { close(): Promise<void> } | undefined;

  async function due() {
    const running = (await store.open(clusterId)).filter(({ state }) => state === 'running');
    const wanted = running.flatMap((job) =>
      job.work.runs.flatMap(({ forwarding: plan }) => (plan ? { job, plan } : [])),
    );
    const found = wanted.map(async ({ job, plan }) => {
      const last = await store.verification(job.id);
      return isDue(plan, last, now()) && (await deps.isAttended(job)) ? { id: job.id, plan, last } : [];
    });
    return (await Promise.all(found)).flat();
  }

  async function run(stop: AbortSignal): Promise<void> {
    for (const { id, plan, last } of await due()) {
      const comparing = {
        ...deps,
        records: await deps.records(),
        stop,
        most: MOST_KEYS,
      };
      const lanes = {
        lanes: () => store.lanes(id),
        checkpoints: (partition: number) => store.checkpoints(id, partition),
      };
      await store.saveVerification(id, await verifyRound(comparing, lanes, plan, last));
    }
  }

  return {
    async tick(): Promise<void> {
      if ((await due()).length === 0) return;
      consumer ??= queues.consume(verifyQueue(clusterId), (stop) =>
        run(stop).catch((error: unknown) => (stop.aborted ? undefined : Promise.reject(error as Error))),
      );
      queues.wake(verifyQueue(clusterId), 'routine');
    },
    close: async () => consumer?.close(),
  };
}
