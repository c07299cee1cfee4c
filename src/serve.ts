import { Piscina } from 'piscina';
import { type Config, checkServable } from './config/config.ts';
import type { Connections } from './connections.ts';
import { Refusal, Unreachable } from './domain/errors.ts';
import { runBackground } from './engine/background.ts';
import { NOTIFY_QUEUE, passQueue } from './engine/ports.ts';
import { createService, type Serving } from './engine/service.ts';
import type { Planned } from './planning-thread.ts';
import { startSlack } from './slack/app.ts';
import { openChat } from './slack/chat.ts';

const THREAD_IDLE_MS = 10 * 60_000;

/** Runs the Slack bot and the worker until SIGTERM or SIGINT. */
export async function serve(config: Config, connections: Connections): Promise<void> {
  const { log, clusters } = connections;
  const access = checkServable(config);
  const store = await connections.store();
  for (const doubt of await store.checkDurability()) log.warn(doubt);
  const queues = await connections.queues();

  // A thread that has idled goes, and takes the memory of its largest plan with it.
  const planner = new Piscina<unknown, Planned>({
    filename: new URL('./planning-thread.js', import.meta.url).href,
    workerData: config,
    minThreads: 0,
    maxThreads: 1,
    concurrentTasksPerWorker: 100,
    idleTimeout: THREAD_IDLE_MS,
    atomics: 'disabled',
  });
  const propose: Serving['propose'] = async (words, asker) => {
    const planned = await planner.run({ words, asker });
    if ('proposal' in planned) return planned.proposal;
    throw 'refusal' in planned ? new Refusal(planned.refusal) : new Unreachable(planned.unreachable);
  };
  const service = createService({
    ...connections,
    propose,
    onChange(job) {
      queues.wake(NOTIFY_QUEUE);
      if (job.approvedAt !== undefined) queues.wake(passQueue(job.clusterId));
    },
  });

  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort());
  const chat = openChat(access, log);
  // Kafka work does not wait for Slack to be reachable.
  const background = runBackground({ ...connections, store, queues }, clusters, chat, stopping.signal);
  const slack = startSlack({ access, service, chat, log }, stopping.signal);
  try {
    await Promise.race([background, slack.then(() => background)]);
  } finally {
    stopping.abort();
    await Promise.all([background, planner.destroy()]);
    log.info('stopped');
  }
}
