// Runs the `versions` tests on each supported Kafka and Node. Arguments, such as 3.5.1, choose among the runs.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { CACHE, kafkaJars } from './kafka/jars.ts';
import { ensureTools } from './tools.ts';

const RUNS = [
  { kafka: '3.5.1', node: 20 },
  { kafka: '3.9.2', node: 20 },
  { kafka: '4.4.0', node: 24 },
];

/** From the packages behind npm's `node`, which hold nothing but the official builds. */
async function nodeBinary(major: number): Promise<string> {
  const home = join(CACHE, `node-${major}`);
  const binary = join(home, 'bin', 'node');
  if (existsSync(binary)) return binary;
  const { platform, arch } = process;
  const name = `${platform === 'darwin' && arch === 'arm64' ? 'node-bin' : 'node'}-${platform}-${arch}@${major}`;
  console.log(`Fetching ${name} with npm into ${home}`);
  await mkdir(CACHE, { recursive: true });
  const cwd = await mkdtemp(join(CACHE, 'fetch-'));
  try {
    const { stdout: archive } = await execa('npm', ['pack', '--silent', name], { cwd });
    await execa('tar', ['-xzf', archive], { cwd });
    await rename(join(cwd, 'package'), home);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
  return binary;
}

const wanted = process.argv.slice(2);
const unknown = wanted.find((version) => !RUNS.some(({ kafka }) => kafka === version));
if (unknown)
  throw new Error(`There is no run on Kafka ${unknown}. Choose from ${RUNS.map(({ kafka }) => kafka).join(', ')}.`);

await ensureTools(['java', 'maven', 'redis', 'openssl', 'kcat']);
const results: string[] = [];
for (const { kafka, node } of RUNS.filter((run) => wanted.length === 0 || wanted.includes(run.kafka))) {
  const [binary] = await Promise.all([nodeBinary(node), kafkaJars(kafka)]);
  const { stdout: version } = await execa(binary, ['--version']);
  // The tests start the built program with whichever Node runs them.
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--project', 'versions'];
  const { failed } = await execa(binary, args, { env: { KAFKA_VERSION: kafka }, stdio: 'inherit', reject: false });
  results.push(`Kafka ${kafka}, Node ${version}: ${failed ? 'FAILED' : 'passed'}`);
  if (failed) process.exitCode = 1;
}
console.log(results.join('\n'));
