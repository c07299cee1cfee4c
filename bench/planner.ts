import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { countBy, median, partition, range } from 'es-toolkit';
import { execa } from 'execa';
import { PROGRAM } from '../sandbox/steward.ts';
import { openWorkspace } from '../sandbox/workspace.ts';
import { bytes } from '../src/domain/wording.ts';
import { rebalance } from '../src/placement/rebalance/rebalance.ts';
import { type Cluster, clusterOf, fileOf, grownCluster } from './clusters.ts';
import { printTable, printTarget, seconds, timed } from './report.ts';
import { type Verdict, verdictOn } from './rules.ts';

const TOLERANCE = 0.05;
const CLUSTERS = 100;
const RUNS = 5;
const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

const verdictFor = (cluster: Cluster) =>
  verdictOn(cluster, rebalance(cluster.sites, [], cluster.pieces, TOLERANCE), TOLERANCE);

/** How often a rebalance misses each of its rules, on generated clusters of 6 to 300 brokers. */
export function rules(seed: number): void {
  const all = range(seed, seed + CLUSTERS).map((own) => ({ seed: own, ...verdictFor(clusterOf(own)) }));
  const [fine, coarse] = partition(all, (verdict) => verdict.fine);
  const tally = (broken: string[]) =>
    Object.entries(countBy(broken, (rule) => rule))
      .map(([rule, times]) => `${rule} ${times}`)
      .join(', ') || 'none';
  const row = (name: string, verdicts: Verdict[]) => {
    const ratios = verdicts.flatMap(({ copied, bound }) => (bound > 0 ? copied / bound : []));
    return [
      name,
      verdicts.length,
      verdicts.filter((verdict) => verdict.inBands).length,
      median(ratios).toFixed(3),
      Math.max(...ratios).toFixed(3),
      tally(verdicts.flatMap((verdict) => verdict.outOfReach)),
      tally(verdicts.flatMap((verdict) => verdict.missed)),
    ];
  };
  printTable('Generated clusters', [
    [
      'partitions',
      'clusters',
      'in their bands',
      'copied over the bound: median',
      'worst',
      'proved out of reach',
      'missed',
    ],
    row('all within 5% of a share', fine),
    row('some larger', coarse),
  ]);
  for (const { seed: own, missed } of all)
    if (missed.length > 0) console.log(`Cluster ${own} misses ${missed.join()}.`);
  const missing = (verdicts: Verdict[]) => verdicts.filter(({ missed }) => missed.length > 0).length;
  printTarget('fine-grained clusters that miss a rule', missing(fine), 'at most', 0);
  printTarget('coarse clusters that miss a rule', missing(coarse), 'at most', 0);
}

/** The whole program, from a file of 100 brokers and 10 new ones to a written plan. */
export async function fromFile(seed: number): Promise<void> {
  const [small, large] = [await planFile(seed, 20_000), await planFile(seed, 200_000)];
  printTable('rebalance --from, 100 brokers and 10 new ones', [
    ['partitions', 'Node parsing the file', 'Steward', 'memory', 'copied over the bound', 'rules missed'],
    ...[small, large].map(({ partitions, parseMs, ms, memory, verdict }) => [
      partitions,
      seconds(parseMs),
      seconds(ms),
      bytes(memory),
      (verdict.copied / verdict.bound).toFixed(3),
      verdict.missed.join(', ') || 'none',
    ]),
  ]);
  printTarget('times Node parsing the file', large.ms / large.parseMs, 'at most', 10);
  printTarget('times the smaller cluster', large.ms / small.ms, 'at most', 15);
  printTarget('GB resident', large.memory / 1e9, 'at most', 1);
  printTarget('rules missed', large.verdict.missed.length, 'at most', 0);
}

async function planFile(seed: number, partitions: number) {
  const cluster = grownCluster(seed, partitions);
  const workspace = openWorkspace('bench');
  await writeFile(join(workspace.dir, 'cluster.json'), fileOf(cluster));

  const node = (...args: string[]) => execa(process.execPath, args, { cwd: workspace.dir, env: {}, extendEnv: false });
  const plan = [PROGRAM, 'rebalance', '--from', 'cluster.json', '--out', 'plan.json'];
  const times = { parse: [] as number[], plan: [] as number[] };
  for (let run = 0; run < RUNS; run++) {
    times.parse.push(await timed(() => node('-e', 'JSON.parse(fs.readFileSync("cluster.json", "utf8"))')));
    times.plan.push(await timed(() => node(...plan)));
  }
  const memory = 1024 * Number((await node('--import', REPORT_MEMORY, ...plan)).stderr);
  await workspace.close();
  return { partitions, parseMs: median(times.parse), ms: median(times.plan), memory, verdict: verdictFor(cluster) };
}
