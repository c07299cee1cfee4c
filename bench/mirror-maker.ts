import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { mirrorJars } from '../sandbox/kafka/jars.ts';
import { javaPath } from '../sandbox/tools.ts';
import { openWorkspace } from '../sandbox/workspace.ts';
import type { Orders } from './orders.ts';

/** Copies the topic to `copy`, within one cluster. It has a JVM with every optimisation, and no chores but the copy. */
export async function startMirrorMaker(bootstrap: readonly string[], { name, codec }: Orders) {
  const [from, to] = [`from-${name}`, `to-${name}`];
  const properties = {
    clusters: `${from},${to}`,
    [`${from}.bootstrap.servers`]: bootstrap.join(),
    [`${to}.bootstrap.servers`]: bootstrap.join(),
    [`${to}.producer.compression.type`]: codec,
    [`${to}.offset.storage.partitions`]: 1,
    [`${to}.status.storage.partitions`]: 1,
    [`${from}->${to}.enabled`]: true,
    [`${from}->${to}.topics`]: name,
    'tasks.max': 4,
    'replication.factor': 2,
    'emit.heartbeats.enabled': false,
    'emit.checkpoints.enabled': false,
    'sync.topic.acls.enabled': false,
  };
  const jars = await mirrorJars();
  const workspace = openWorkspace('mirror');
  const lines = Object.entries(properties).map(([key, value]) => `${key}=${String(value)}\n`);
  await writeFile(join(workspace.dir, 'mm2.properties'), lines);
  const jvm = ['-Xmx1g', '-XX:-UsePerfData', '-Dorg.slf4j.simpleLogger.defaultLogLevel=error', '-cp', join(jars, '*')];
  const daemon = workspace.start(javaPath(), [...jvm, 'org.apache.kafka.connect.mirror.MirrorMaker', 'mm2.properties']);
  return { daemon, copy: `${from}.${name}`, close: () => workspace.close() };
}
