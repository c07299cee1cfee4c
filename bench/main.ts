import { randomInt } from 'node:crypto';
import { cpus } from 'node:os';
import { ensureTools } from '../sandbox/tools.ts';
import { changes } from './changes.ts';
import { commands } from './commands.ts';
import { forward, manyServes } from './forward.ts';
import { idle } from './idle.ts';
import { largePlan } from './large-plan.ts';
import { longJob } from './long-job.ts';
import { fromFile, rules } from './planner.ts';
import { rebalance } from './rebalance.ts';
import { scale } from './scale.ts';
import { openStage } from './stage.ts';
import { throttled } from './throttled.ts';
import { watch } from './watch.ts';

const ALONE = { rules, 'from-file': fromFile };
const ON_KAFKA = {
  scale,
  throttled,
  rebalance,
  'large-plan': largePlan,
  commands,
  changes,
  idle,
  'long-job': longJob,
  watch,
  forward,
  'many-serves': manyServes,
};

const known = Object.keys({ ...ALONE, ...ON_KAFKA });
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". They are ${known.join(', ')}.`);
const chosen = <Run>(benchmarks: Record<string, Run>) => names.flatMap((name) => benchmarks[name] ?? []);

const seed = Number(process.env.SEED ?? randomInt(1e6));
console.log(`SEED=${seed}, Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model ?? ''}`);
for (const run of chosen(ALONE)) await run(seed);
if (chosen(ON_KAFKA).length > 0) {
  await ensureTools(['java', 'maven', 'redis']);
  const stage = await openStage();
  for (const run of chosen(ON_KAFKA)) await run(stage, seed);
  await stage.close();
}
