import { report } from './cli/exit.ts';
import { readDocument } from './cli/files.ts';
import type { Flags } from './cli/flags.ts';
import { runCommand } from './cli/run.ts';
import { type Config, defaultPolicy, loadConfig, NO_CONFIG } from './config/config.ts';
import { connectLazily } from './connections.ts';
import { parseClusterFile } from './domain/cluster-file.ts';
import { Refusal } from './domain/errors.ts';
import type { Job } from './domain/job.ts';
import { clusterOf } from './engine/clusters.ts';
import type { Cluster } from './engine/ports.ts';
import { createService } from './engine/service.ts';
import { createLog } from './log.ts';
import { clusterInFile, NOT_CHECKED_IN_A_FILE } from './operations/reading/file-cluster.ts';
import { COMMANDS } from './operations/registry.ts';
import { discreetProbe } from './secrets.ts';

/** The file stands in for each configured cluster, whose rules still apply. */
async function clustersInFile(path: string, config: Config): Promise<Cluster[]> {
  const kafka = clusterInFile(path, parseClusterFile(path, await readDocument(path)));
  const policies = config.clusters.length > 0 ? config.clusters.map(({ policy }) => policy) : [defaultPolicy(path)];
  const file = {
    kafka: () => Promise.resolve(kafka),
    records: () => Promise.reject(new Refusal(`${path} holds no records.`)),
    id: () => Promise.resolve(path),
    caveat: NOT_CHECKED_IN_A_FILE,
  };
  return policies.map((policy) => ({ ...file, policy }));
}

const changes = (words: string) =>
  COMMANDS.some(({ name, type }) => type !== 'look' && name === words.split(' ')[0]?.toLowerCase());

/** It is bundled apart from `main.ts`, which would not know its errors by their classes. */
export const runProgram = (words: string, flags: Flags): Promise<number> =>
  run(words, flags).catch((error: unknown) => report(error, flags.json === true));

/** Wires the adapters to the service, and runs one command. */
async function run(words: string, flags: Flags): Promise<number> {
  const serving = /^serve$/i.test(words);
  // Help must work however broken the configuration is.
  const config = /^help\b/i.test(words)
    ? NO_CONFIG
    : loadConfig({ ...flags, bootstrapServer: flags['bootstrap-server'], commandConfig: flags['command-config'] });
  const connections = connectLazily(config, createLog(config.logLevel ?? (serving ? 'info' : 'error'), config.secrets));

  async function attend(job: Job, stop: AbortSignal): Promise<void> {
    const [engine, cluster, store, queues] = await Promise.all([
      import('./engine/attend.ts'),
      clusterOf(connections.clusters, job),
      connections.store(),
      connections.queues(),
    ]);
    await engine.attend({ ...connections, store, queues }, cluster, job, stop);
  }

  try {
    if (serving) return await (await import('./serve.ts')).serve(config, connections).then(() => 0);
    const clusters = flags.from === undefined ? connections.clusters : await clustersInFile(flags.from, config);
    const service = createService({
      ...connections,
      clusters,
      readFile: readDocument,
      probes: async () =>
        (await import('./probes.ts')).probesFor(config, connections).map(discreetProbe(config.secrets)),
      // Looking needs no Redis, and a line that cannot be left must not hide the answer.
      audit: (lines) =>
        changes(words) && !flags['dry-run']
          ? connections
              .store()
              .then((store) => store.leaveAudit(lines))
              .catch(() => undefined)
          : undefined,
    });
    return await runCommand({ service, store: connections.store, attend }, words, flags);
  } finally {
    await connections.close();
  }
}
