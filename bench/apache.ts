import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Stage } from './stage.ts';

const TOOL = 'org.apache.kafka.tools.reassign.ReassignPartitionsCommand';

const reassign = ({ cluster }: Stage, ...args: string[]) =>
  cluster.tool(TOOL, ['--bootstrap-server', cluster.bootstrap.join(), ...args]);

/** Returns the path of the plan that `kafka-reassign-partitions` proposes. */
export async function generate(stage: Stage, topics: readonly string[]): Promise<string> {
  const [asked, proposed] = [join(stage.steward.dir, 'topics.json'), join(stage.steward.dir, 'proposed.json')];
  await writeFile(asked, JSON.stringify({ version: 1, topics: topics.map((topic) => ({ topic })) }));
  const brokers = stage.cluster.brokerIds.join();
  const printed = await reassign(stage, '--generate', '--topics-to-move-json-file', asked, '--broker-list', brokers);
  await writeFile(proposed, printed.trim().split('\n').at(-1) ?? '');
  return proposed;
}

export const execute = (stage: Stage, plan: string, ...flags: string[]) =>
  reassign(stage, '--execute', '--reassignment-json-file', plan, ...flags);
