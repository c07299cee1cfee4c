import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { type Daemon, openWorkspace } from './workspace.ts';

export const PROGRAM = fileURLToPath(new URL('../dist/main.js', import.meta.url));

type Options = {
  brokers: readonly string[];
  redisUrl: string;
  /** Keeps one use of a shared Redis apart from the next. */
  prefix?: string;
  /** More of the cluster's entry in steward.yaml. */
  cluster?: Record<string, unknown>;
  env?: Record<string, string>;
};

/** The built program, set up for a cluster named `demo`. It sees none of the caller's own Kafka or Slack variables. */
export function openSteward({ brokers, redisUrl, prefix, cluster, env: extra }: Options) {
  const workspace = openWorkspace('program');
  const configFile = join(workspace.dir, 'steward.yaml');
  const demo = { brokers, approvers: ['UAPPROVER', 'UAPPROVER2'], alertChannel: 'CALERTS', ...cluster };
  writeFileSync(configFile, stringify({ redis: { url: redisUrl, prefix }, clusters: { demo } }));
  const env = { PATH: process.env.PATH, ...extra };
  const start = (...args: string[]): Daemon => workspace.start(process.execPath, [PROGRAM, ...args], env);

  return {
    dir: workspace.dir,
    configFile,
    start,
    run: (...args: string[]) =>
      execa(process.execPath, [PROGRAM, ...args], {
        cwd: workspace.dir,
        env,
        extendEnv: false,
        reject: false,
        stdin: 'ignore',
      }),
    async serve(): Promise<Daemon> {
      const daemon = start('serve');
      await daemon.until(() => daemon.output().includes('connected to Slack'));
      return daemon;
    },
    close: () => workspace.close(),
  };
}
