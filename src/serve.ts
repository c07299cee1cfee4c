import { type Config, checkServable } from './config/config.ts';
import type { Connections } from './connections.ts';
import { auditTo } from './engine/audit.ts';
import { runBackground } from './engine/background.ts';
import { NOTIFY_QUEUE, passQueue } from './engine/ports.ts';
import { createService } from './engine/service.ts';
import { openPlanningPool } from './planning-pool.ts';
import { startSlack } from './slack/app.ts';
import { openChat } from './slack/chat.ts';

/** Runs the Slack bot and the worker until SIGTERM or SIGINT. */
export async function serve(config: Config, connections: Connections): Promise<void> {
  const { log, clusters } = connections;
  const access = checkServable(config);
  const store = await connections.store();
  for (const doubt of await store.checkDurability()) log.warn(doubt);
  const queues = await connections.queues();

  const planner = openPlanningPool(config);
  const chat = openChat(access, log);
  const service = createService({
    ...connections,
    directory: chat,
    audit: auditTo(log),
    probes: async () => (await import('./probes.ts')).probesFor(config, connections),
    propose: planner.propose,
    onChange(job) {
      queues.wake(NOTIFY_QUEUE);
      if (job.approvedAt !== undefined) queues.wake(passQueue(job.clusterId));
    },
  });

  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort());
  // Kafka work does not wait for Slack to be reachable.
  const background = runBackground({ ...connections, store, queues }, clusters, chat, stopping.signal);
  const slack = startSlack({ access, service, chat, log }, stopping.signal);
  try {
    await Promise.race([background, slack.then(() => background)]);
  } finally {
    stopping.abort();
    await Promise.all([background, planner.close()]);
    log.info('stopped');
  }
}
