import { noop } from 'es-toolkit';
import { type Config, checkServable } from './config/config.ts';
import type { Connections } from './connections.ts';
import { auditTo } from './engine/audit.ts';
import { runBackground } from './engine/background.ts';
import { NOTIFY_QUEUE, passQueue } from './engine/ports.ts';
import { createService } from './engine/service.ts';
import { openPlanningPool } from './planning-pool.ts';
import { discreetly, discreetProbe, withoutSecrets } from './secrets.ts';
import { startSlack } from './slack/app.ts';
import { openChat } from './slack/chat.ts';
import { slackCheck } from './slack/reach.ts';
import { prepareToStop } from './stopping.ts';

/** Runs the Slack bot and the worker until SIGTERM or SIGINT. */
export async function serve(config: Config, connections: Connections): Promise<void> {
  const { log, clusters } = connections;
  const { http, secrets } = config;
  const access = checkServable(config);
  const stopping = prepareToStop();
  const { signal } = stopping;
  const store = await connections.store();
  for (const doubt of await store.checkDurability()) log.warn(doubt);
  const queues = await connections.queues();

  const planner = openPlanningPool(config);
  const chat = stopping.awaited(discreetly(secrets, openChat(access, log)));
  const service = createService({
    ...connections,
    directory: chat,
    audit: auditTo(log),
    probes: async () => (await import('./probes.ts')).probesFor(config, connections).map(discreetProbe(secrets)),
    propose: (words, asker) => stopping.interruptible(planner.propose(words, asker)),
    report: (...args) => stopping.interruptible(planner.report(...args)),
    onChange(job) {
      queues.wake(NOTIFY_QUEUE);
      if (job.approvedAt !== undefined) queues.wake(passQueue(job.clusterId));
    },
  });

  let onConnected: (value: unknown) => void = noop;
  const connected = new Promise((resolve) => (onConnected = resolve));
  const reachSlack = slackCheck(access, log);
  const checkSlack = () => connected.then(reachSlack);
  const monitored = { ...connections, store, secrets, checkSlack };
  const monitor = http && (await (await import('./monitoring/monitor.ts')).startMonitor(monitored, http, signal));

  // Kafka work does not wait for Slack to be reachable.
  const background = runBackground({ ...connections, store, queues, onPass: monitor?.onPass }, clusters, chat, signal);
  const slack = startSlack({ access, service: stopping.awaited(service), chat, log }, signal).then(onConnected);
  try {
    await Promise.race([stopping.asked, background, slack.then(() => background)]);
  } catch (error) {
    throw withoutSecrets(secrets, error);
  } finally {
    if (!(await stopping.stop(background))) log.warn('stopping without waiting for what does not answer');
    await planner.close();
    monitor?.close();
    log.info('stopped');
  }
}
