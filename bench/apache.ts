import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { REASSIGN_TOOL } from '../sandbox/kafka/cluster.ts';
import { kafkaJars } from '../sandbox/kafka/jars.ts';
import { javaPath } from '../sandbox/tools.ts';
import type { Stage } from './stage.ts';

type Runner = Stage['cluster']['tool'];

/** With the heap and collector that Apache's scripts choose. The sandbox's own flags make a JVM start sooner. */
export const asShipped: Runner = async (className, args) => {
  const jvm = ['-Xmx256M', '-XX:+UseG1GC', '-XX:MaxGCPauseMillis=20', '-XX:-UsePerfData'];
  const quiet = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';
  return (await execa(javaPath(), [...jvm, quiet, '-cp', join(await kafkaJars(), '*'), className, ...args])).stdout;
};

const reassign = ({ cluster }: Stage, args: readonly string[], run = cluster.tool) =>
  run(REASSIGN_TOOL, ['--bootstrap-server', cluster.bootstrap.join(), ...args]);

/** Returns the path of the plan that `kafka-reassign-partitions` proposes. */
export async function generate(stage: Stage, topics: readonly string[], run?: Runner): Promise<string> {
  const [asked, proposed] = [join(stage.steward.dir, 'topics.json'), join(stage.steward.dir, 'proposed.json')];
  await writeFile(asked, JSON.stringify({ version: 1, topics: topics.map((topic) => ({ topic })) }));
  const brokers = stage.cluster.brokerIds.join();
  const flags = ['--generate', '--topics-to-move-json-file', asked, '--broker-list', brokers];
  await writeFile(proposed, (await reassign(stage, flags, run)).trim().split('\n').at(-1) ?? '');
  return proposed;
}

export const execute = (stage: Stage, plan: string, ...flags: string[]) =>
  reassign(stage, ['--execute', '--reassignment-json-file', plan, ...flags]);
