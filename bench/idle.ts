import { setTimeout as sleep } from 'node:timers/promises';
import pidusage from 'pidusage';
import { present } from '../src/domain/errors.ts';
import { printTable, printTarget } from './report.ts';
import { businessTopics, converse, type Stage } from './stage.ts';

const SETTLING_MS = 15_000;
const MEASURED_MS = 60_000;

/** `serve` with nothing to do, just after a job, so that its planning thread and every connection are still open. */
export async function idle(stage: Stage, seed: number): Promise<void> {
  const serve = await stage.steward.serve();
  await stage.trial(businessTopics(seed, 1e6), () =>
    Promise.resolve(() => converse(stage.slack, 'scale biz-* replicas=3')),
  );
  await sleep(SETTLING_MS);
  const before = await pidusage(present(serve.pid));
  await sleep(MEASURED_MS);
  const { ctime, memory } = await pidusage(present(serve.pid));
  pidusage.clear();
  await serve.end('SIGTERM');

  printTable('An idle serve, over a minute', []);
  printTarget('percent of a core', (100 * (ctime - before.ctime)) / MEASURED_MS, 'at most', 1);
  printTarget('MB resident', memory / 1e6, 'at most', 200);
}
