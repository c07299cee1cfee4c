import { median } from 'es-toolkit';
import { execa } from 'execa';

const ROUNDS = 21;
/** New brokers are slow until their JVMs have compiled what a command asks of them. */
const WARM_UPS = 20;

// Run in a small process of its own, since forking the benchmark's would add its time to both sides of a ratio.
const TIMER = `
  const time = (args) => {
    const start = performance.now();
    require('node:child_process').execFileSync(process.execPath, args, { env: {} });
    return performance.now() - start;
  };
  const commands = JSON.parse(process.argv[1]);
  console.log(JSON.stringify(Array.from({ length: ${WARM_UPS + ROUNDS} }, () => commands.map(time))));`;

/** The median time of Node with each list of arguments. They take turns, so that a busy moment slows them alike. */
export async function timeStarts(cwd: string, ...commands: readonly string[][]): Promise<number[]> {
  const { stdout } = await execa(process.execPath, ['-e', TIMER, JSON.stringify(commands)], { cwd });
  const rounds = (JSON.parse(stdout) as number[][]).slice(WARM_UPS);
  return commands.map((_, at) => median(rounds.map((times) => times[at] ?? NaN)));
}
